"""Roles in a labelling tool's export, where only the answers can be labels."""

import re
from typing import TYPE_CHECKING

from lineage.errors import InputError, listed
from lineage.formats import usual_names as usual
from lineage.formats.claims import Claims
from lineage.formats.layout import Layout
from lineage.model.columns import column_key

if TYPE_CHECKING:
    from lineage.formats.roles import Roles


def assign(
    claims: Claims, roles: "Roles", layout: Layout, labels: list[str], task: str | None
) -> None:
    """`roles` holds what options gave, and `labels` the columns that they named."""
    for detail, key in (("annotator", layout.annotator), ("time", layout.time)):
        if claims.take([key]) and key and roles.details.setdefault(detail, key) != key:
            roles.ignored.append(key)
    for detail in ("guideline", "reason"):
        if detail not in roles.details and (found := claims.unknown(usual.DETAILS[detail])):
            (roles.details[detail],) = claims.take(found[:1])
    roles.ignored += claims.take(layout.comments)

    questions, tool_id = claims.take(layout.questions), claims.take([layout.tool_id])
    roles.id = roles.id or _own_id(claims, roles)
    if not roles.id:
        roles.id, roles.has_tool_ids = tool_id, bool(tool_id)
    if not claims.has("text"):
        claims.place(_texts(claims, layout), "text")

    if not labels:
        questions += _likely_questions(claims, layout, found_some=bool(questions))
        labels = _of_task(claims, questions, task) if task else questions
    if not claims.has("text") and len(rest := claims.unknown(claims.free)) == 1:
        claims.place(claims.take(rest), "text")
    roles.ignored += [key for key in questions if key not in labels]
    if task:
        claims.placed |= dict.fromkeys(labels, claims.known.column(task, "label"))
    else:
        _place(claims, layout, labels)
    # Data that is named as a task is the label as it stood before, and not anyone's answer.
    roles.ignored += claims.take(column.key for column in claims.known.with_role("label"))


def _own_id(claims: Claims, roles: "Roles") -> list[str]:
    if exported := claims.take([usual.EXPORTED_ID]):
        roles.ignored += claims.take(["id"])
        return exported
    if "id" in claims.free and not claims.known.set_aside("id"):
        return claims.take(["id"])
    numbered = [key for key in claims.free if re.fullmatch("id[._-](num|no|number|str)", key)]
    return claims.remembered("id") or claims.usual((*usual.IDS, numbered), "id")


def _texts(claims: Claims, layout: Layout) -> list[str]:
    has_texts = bool(claims.known.with_role("text"))
    pair = next((pair for pair in usual.PAIRS if len(claims.unknown(pair)) == 2), None)
    if pair and not has_texts:
        return claims.take(pair)
    shown = claims.unknown(layout.texts)
    if len(shown) == 1 and "spans" in layout.questions.values():  # offsets count in that very text
        return claims.take(shown)
    if sure := claims.usual(usual.TEXTS[:2], "text"):
        return sure
    if len(shown) == 1 or (shown and not has_texts):
        return claims.take(shown)
    return claims.usual(usual.TEXTS, "text")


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
    likely = tasks + [key for key in new if key in usual.QUESTIONS]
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
            "Say which answers this task with --label.",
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
