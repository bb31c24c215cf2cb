"""Roles in a labelling tool's export, where only the answers can be labels."""

import re
import shlex
from itertools import chain

from lineage.errors import InputError, advice, listed, passing, quoted
from lineage.formats.columns import written_answers
from lineage.formats.columns.claims import Claims
from lineage.formats.columns.roles import Roles
from lineage.formats.tables import usual_names
from lineage.formats.tables.layout import Layout
from lineage.formats.tools.free_text import is_comment
from lineage.model.columns import column_key
from lineage.model.kind_registry import TaskKind
from lineage.model.kinds.base import kind_of


def assign(
    claims: Claims, roles: Roles, layout: Layout, labels: list[str], task: str | None
) -> None:
    """`roles` holds what options gave, and `labels` the columns that they named."""
    for detail, key in (("annotator", layout.annotator), ("time", layout.time)):
        if claims.take([key]) and key and roles.details.setdefault(detail, key) != key:
            roles.ignored.append(key)
    for detail in ("guideline", "reason"):
        if detail not in roles.details and (found := claims.unknown(usual_names.DETAILS[detail])):
            (roles.details[detail],) = claims.take(found[:1])
    _refuse_unreadable(claims, layout, labels)
    # What looks like free text is still a question if the store has taken it for one.
    tasks = {column.key for column in claims.known.with_role("label")}
    earlier = (claims.known.column_names.get(f"label:{key}", ()) for key in tasks)
    tasks = tasks.union(*chain.from_iterable(earlier))
    questions = claims.take([*layout.questions, *(key for key in layout.comments if key in tasks)])
    if not labels:
        questions += claims.take(_written_answers(claims, layout, task, are_alone=not questions))
    left_out = claims.take([*layout.comments, *layout.unread])
    unnamed, tool_id = claims.take([layout.unnamed]), claims.take([layout.tool_id])
    roles.ignored += left_out
    if typed := [key for key in left_out if key in layout.comments and not is_comment(key)]:
        names = listed(claims.table.columns[key] for key in typed)
        roles.notes.append(
            advice("Free text is left out unless {--label} names it: {it}.", it=names)
        )
    roles.id = roles.id or _own_id(claims, roles)
    if not roles.id:
        roles.id, roles.has_tool_ids = tool_id, bool(tool_id)
    if not claims.has("text"):
        claims.place(_texts(claims, layout), "text")

    is_guessing = not labels
    if is_guessing:
        questions += _likely_questions(claims, layout, found_some=bool(questions))
        labels = _of_task(claims, questions, task) if task else questions
    if not claims.has("text") and len(rest := claims.unknown(claims.free)) == 1:
        claims.place(claims.take(rest), "text")
    roles.ignored += [key for key in questions if key not in labels]
    if task:
        claims.placed |= dict.fromkeys(labels, claims.known.column(task, "label"))
    else:
        _place(claims, layout, labels)
    if is_guessing:
        _refuse_like_answers(claims, layout)
    if unnamed and (meant := _task_of_blanks(claims, layout, task)):
        claims.placed[unnamed[0]] = claims.known.column(meant, "label")
    else:
        roles.ignored += unnamed
    if left_out and not claims.has("label") and not layout.is_fragment:
        raise _losing_all(claims, layout, left_out)
    _settle_blanks(claims, layout)
    # Data that is named as a task is the label as it stood before, and not anyone's answer.
    roles.ignored += claims.take(column.key for column in claims.known.with_role("label"))


def _written_answers(
    claims: Claims, layout: Layout, task: str | None, are_alone: bool
) -> list[str]:
    """The free text that is what annotators were asked for, and no remark on another answer."""
    known = claims.known
    tasks = [each for key, each in known.tasks.items() if not task or key == column_key(task)]
    is_expected = any(kind_of(each).is_written for each in tasks)
    if not is_expected and not all(each.open_kind and not each.labels for each in tasks):
        return []
    typed = [key for key in layout.comments if key in claims.free]
    # In a fragment, or among data that may be answers, the other answers may not show.
    if are_alone and (is_expected or not (layout.is_fragment or layout.unsure)):
        return [key for key in typed if not is_comment(key)] or typed * is_expected
    return [key for key in typed if key in written_answers.ANSWERS]


def _refuse_unreadable(claims: Claims, layout: Layout, labels: list[str]) -> None:
    name, header = claims.table.name, claims.table.columns
    if unread := [header[key] for key in labels if key in layout.unread]:
        raise InputError(
            f"{name}: the answers to {listed(unread)} fit no kind of task",
            advice(
                "Relations, boxes and rankings with level items cannot be labels.",
                "Name another question with {--label}.",
            ),
        )
    if mixed := [header[key] for key in layout.mixed if key in claims.free]:
        raise InputError(
            f"{name}: {quoted(mixed[0])} seems to hold answers, but also stands on tasks that "
            "nobody has labelled, as data does",
            advice(
                "Export as JSON, which keeps the two apart.",
                "Or pass {--label} {name} to record it as answers",
                ", or {--attribute} {name} if it is only data.",
                name=shlex.quote(mixed[0]),
            ),
        )


def _losing_all(claims: Claims, layout: Layout, left_out: list[str]) -> InputError:
    """An export with answers, of which none would be stored, must not pass for a round."""
    names = [claims.table.columns[key] for key in left_out]
    is_text = left_out[0] in layout.comments
    return InputError(
        f"{claims.table.name} has answers only to {listed(names)}, and none would be stored: "
        + ("they look like free text" if is_text else "they fit no kind of task"),
        advice(
            "If they are labels, pass {--label} {first}." * is_text,
            "To commit the rows alone, pass {ignoring}.",
            first=shlex.quote(names[0]),
            ignoring=passing(("--ignore", name) for name in names),
        ),
    )


def _refuse_like_answers(claims: Claims, layout: Layout) -> None:
    header = claims.table.columns
    if doubtful := [header[key] for key in claims.unknown(layout.like_answers)]:
        raise InputError(
            f"{claims.table.name} does not tell answers from data, and {listed(doubtful)} may be "
            "either",
            advice(
                "Name every question with {--label}",
                ", or the data with {--attribute}",
                ", or export as JSON.",
            ),
        )


def _task_of_blanks(claims: Claims, layout: Layout, named: str | None) -> str | None:
    """The task of sets or spans that an export answers in which nobody has marked anything."""
    tasks = [t for key, t in claims.known.tasks.items() if not named or key == column_key(named)]
    lists = [task.name for task in tasks if _may_be_empty(task.kind)]
    if lists and len(tasks) > 1 and not layout.is_fragment:
        raise InputError(
            f"nobody has marked anything in {claims.table.name}, so it does not show which task "
            "it answers",
            advice(
                "Say which with {--task}.",
                "In {lists}, an empty answer is the label [].",
                lists=listed(lists),
            ),
        )
    return lists[0] if lists and len(tasks) == 1 else None


def _settle_blanks(claims: Claims, layout: Layout) -> None:
    if layout.blank_is_none is None:
        return
    layout.blank_is_none.clear()
    for key, column in claims.placed.items():
        task = claims.known.tasks.get(column.key)
        kinds = {task.kind if task else None, layout.questions.get(key)}
        if column.role == "label" and any(_may_be_empty(kind) for kind in kinds if kind):
            layout.blank_is_none.add(key)


def _may_be_empty(kind: TaskKind) -> bool:
    """Whether `[]` is a label, which says that none applies."""
    return kind_of(kind).is_list and not kind_of(kind).is_sequence


def _own_id(claims: Claims, roles: Roles) -> list[str]:
    if exported := claims.take([usual_names.EXPORTED_ID]):
        roles.ignored += claims.take(["id"])
        return exported
    if "id" in claims.free and not claims.known.set_aside("id"):
        return claims.take(["id"])
    numbered = [key for key in claims.free if re.fullmatch("id[._-](num|no|number|str)", key)]
    return claims.remembered("id") or claims.usual((*usual_names.IDS, numbered), "id")


def _texts(claims: Claims, layout: Layout) -> list[str]:
    has_texts = bool(claims.known.with_role("text"))
    pair = next((pair for pair in usual_names.PAIRS if len(claims.unknown(pair)) == 2), None)
    if pair and not has_texts:
        return claims.take(pair)
    shown = claims.unknown(layout.texts)
    if len(shown) == 1 and "spans" in layout.questions.values():  # offsets count in that very text
        return claims.take(shown)
    if sure := claims.usual(usual_names.TEXTS[:2], "text"):
        return sure
    if len(shown) == 1 or (shown and not has_texts):
        return claims.take(shown)
    return claims.usual(usual_names.TEXTS, "text")


def _likely_questions(claims: Claims, layout: Layout, found_some: bool) -> list[str]:
    """Among columns that may be answers or data, those that their names show to be answers."""
    known = claims.known
    unsure = [key for key in layout.unsure if key in claims.free]
    targets = [f"label:{column.key}" for column in known.with_role("label")]
    earlier = {key for each in targets for keys in known.column_names.get(each, ()) for key in keys}
    if remembered := [key for key in unsure if key in earlier]:
        return claims.take(remembered)
    tasks = [column.key for column in known.with_role("label") if column.key in unsure]
    new = claims.unknown(unsure)
    likely = tasks + [key for key in new if key in usual_names.QUESTIONS]
    # Data named as a task may be the label that was exported, beside a question of another name.
    if tasks and not found_some:
        claims.refuse_several([*tasks[:1], *new], "label")
    if found_some or tasks:
        return claims.take(key for key in tasks if key != "label" or not found_some)
    claims.refuse_several(likely or new, "label")
    return claims.take(likely or new)


def _of_task(claims: Claims, questions: list[str], task: str) -> list[str]:
    key = column_key(task)
    earlier = [name for keys in claims.known.column_names.get(f"label:{key}", ()) for name in keys]
    found = [name for name in (key, *earlier) if name in questions][:1] or questions
    if len(found) > 1:
        raise InputError(
            f"{claims.table.name} has several questions: {listed(found)}",
            advice("Say which answers this task with {--label}."),
        )
    return found


def _place(claims: Claims, layout: Layout, questions: list[str]) -> None:
    """Each question fills the task of its name, or the one that it filled before."""
    data, claims.free = claims.free, dict.fromkeys(questions, "")
    claims.match_known("label", by_earlier_names=True)
    new = claims.take(claims.free)
    is_own_task = any(key in layout.own_tasks for key in new)
    claims.place(new, "label", keep_names=is_own_task and bool(claims.known.with_role("label")))
    claims.free = data
