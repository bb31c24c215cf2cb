"""Give a task to the columns that hold lists of votes, counts of votes, or a mark for each class.

Options decide first, then what the store remembers, and then the cells.
"""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import get_args

from lineage.errors import Flag, InputError, UsageError, advice, listed, quoted
from lineage.formats.columns import class_columns, final_labels, vote_lists
from lineage.formats.columns.claims import Claims
from lineage.formats.columns.gathered import Gathered, Shape
from lineage.formats.columns.roles import Roles
from lineage.formats.options import ReadOptions, flags
from lineage.formats.tables import usual_names
from lineage.model.columns import Column, Task
from lineage.model.kinds.base import kind_of

SHAPES: tuple[Shape, ...] = get_args(Shape)
# The task of votes that stand beside the label of another question, and that of marks beside one.
_OTHER_VOTES, _OTHER_MARKS = "voted_label", "marks"


def given(claims: Claims, options: ReadOptions) -> Gathered | None:
    """Take the columns that the options name."""
    named = [shape for shape in (*SHAPES, "vote_columns") if options.get(shape)]
    if len(named) > 1:
        raise UsageError(f"--{flags(named[0])[0]} and --{flags(named[1])[0]} exclude each other")
    for shape in SHAPES:
        if keys := claims.given(options.get(shape)):
            if claims.table.layout:
                raise UsageError(
                    f"{claims.table.name} is a labelling tool's export, which says whose its "
                    "answers are",
                    advice("Leave {it} out.", it=Flag(f"--{flags(shape)[0]}")),
                )
            return Gathered(shape, tuple(keys))
    return None


def assign(
    claims: Claims, roles: Roles, labels: list[str], task: str | None, is_one_voice: bool
) -> list[str]:
    """Settle `roles.gathered` and `roles.published`. Returns the `labels` still to place."""
    found, column = roles.gathered, None
    if claims.known.contents is None:  # the file is only being looked at
        roles.ignored += found.keys if found else ()
        roles.gathered = None
        return labels
    names = roles.details.get("annotator")
    if found and found.shape == "votes" and len(found.keys) == 1:
        found = _as_named(claims, found.keys[0], names)
    elif not found and not roles.vote_columns and usual_names.ORIGIN not in claims.free:
        found, column = _remembered(claims, labels, names, is_one_voice)
        found = found or _recognised(claims, labels, names, is_one_voice)
    if found is None:
        return labels
    if found.has_votes and is_one_voice:
        raise UsageError(
            f"{quoted(claims.name(found.keys[0]))} holds the votes of several annotators",
            advice(
                "Leave out {--annotator} and {--adjudicate}", ", or the column with {--ignore}."
            ),
        )
    if found.has_votes and names not in (None, found.names):
        raise InputError(
            f"{claims.table.name}: {quoted(claims.name(names or ''))} does not list an annotator "
            f"for each vote in {quoted(claims.name(found.keys[0]))}",
            advice("Leave {--annotator-column} out, and the votes have no names."),
        )
    claims.take(found.columns)
    labels = [key for key in labels if key not in found.keys]
    if found.has_votes:
        roles.details.pop("annotator", None)
        roles.published = final_labels.best(
            claims, labels or final_labels.candidates(claims), found
        )
        labels = [key for key in labels if key != roles.published]
        claims.take([roles.published])
        if not (labels or roles.published):
            labels = claims.take(k for k in final_labels.candidates(claims)[:1] if _is_label(k))
    column = claims.known.column(task, "label") if task else column
    column = column or _task(claims, found, roles.published, labels)
    if not found.has_votes or task:
        claims.place(labels, "label", keep_names=True)
    else:
        claims.place(labels, "label")
    claims.placed |= dict.fromkeys(filter(None, [found.keys[0], roles.published]), column)
    roles.gathered = found
    roles.notes += _notes(claims, found, column, labels)
    return []


def hints(claims: Claims) -> list[str]:
    """For a file that turned out to give no labels."""
    return list(filter(None, [vote_lists.hint(claims), class_columns.hint(claims)]))


def _as_named(claims: Claims, key: str, names: str | None) -> Gathered:
    if names == key:
        return Gathered("votes", (key,), key)
    found = vote_lists.shape_of(claims, key, names)
    # Lists that differ in length are refused when they are read, with their line.
    return replace(found, names=names) if names and found.shape == "votes" else found


def _remembered(
    claims: Claims, labels: Sequence[str], names: str | None, is_one_voice: bool
) -> tuple[Gathered | None, Column | None]:
    known = claims.known
    for column in known.with_role("label"):
        has_label = bool(labels) or (column.key in claims.free and not known.set_aside(column.key))
        for shape in SHAPES:
            for keys in known.column_names.get(f"{shape}:{column.key}", ()):
                found = Gathered(shape, keys)
                if is_one_voice if found.has_votes else has_label:
                    continue
                if found.shape == "label_columns" or len(keys) > 1:
                    if _has_all(claims, found, known.column_names[f"{shape}:{column.key}"]):
                        return found, column
                elif keys[0] in claims.free and _still_holds_votes(claims, keys[0], column):
                    return _as_before(claims, found, column, names), column
    return None, None


def _still_holds_votes(claims: Claims, key: str, column: Column) -> bool:
    """An export has plain labels under the task's name, and `aggregate` a number under `votes`."""
    cells, task = claims.sample[key], claims.known.tasks.get(column.key, Task())
    if key == column.key:
        return vote_lists.is_packed(cells) and not kind_of(task).is_list
    is_number = cells.str.contains("^[0-9]+$").all() and column.key in claims.free
    return bool(claims.unknown([key])) and not is_number


def _as_before(claims: Claims, found: Gathered, column: Column, names: str | None) -> Gathered:
    key, earlier = found.keys[0], claims.known.column_names.get(f"voters:{column.key}", ())
    is_object = claims.sample[key].str.starts_with("{").any()
    if is_object and not names and found.shape == "vote_counts":
        return found
    lists = (each for each in chain(*earlier) if each in claims.free and (each == key) == is_object)
    return _as_named(claims, key, names or next(lists, None))


def _has_all(claims: Claims, found: Gathered, earlier: Sequence[tuple[str, ...]]) -> bool:
    """A class that is missing or new would change labels unseen, so the file is refused."""
    present = claims.unknown(found.keys)
    new = []
    if found.shape == "label_columns":
        runs = (run for run in class_columns.flag_runs(claims) if not set(run).isdisjoint(present))
        new = [key for key in chain(*runs) if key not in found.keys]
    if len(present) == len(found.keys) and not new:
        return True
    if len(present) < 2 or found.keys != earlier[-1]:
        return False
    missing = [key for key in found.keys if key not in present]
    fault = f"lacks {listed(missing)}" if missing else f"has the new column {listed(new)}"
    raise InputError(
        f"{claims.table.name} has the columns of the store's classes, but {fault}",
        advice(
            "To read its classes as they are, pass {it} {all}.",
            "If {new} is no class, pass {--attribute} {new}." * bool(new),
            it=Flag(f"--{flags(found.shape)[0]}"),
            all=shlex.quote(",".join(map(claims.name, [*present, *new]))),
            new=shlex.quote(claims.name(new[0])) if new else "",
        ),
    )


def _recognised(
    claims: Claims, labels: list[str], names: str | None, is_one_voice: bool
) -> Gathered | None:
    if not is_one_voice and (found := vote_lists.find(claims, labels, names)):
        finals = labels or final_labels.candidates(claims)
        finals = [key for key in finals if key not in found.keys]
        if vote_lists.is_sure(found) or not finals or final_labels.best(claims, finals, found):
            return found
    is_long = is_one_voice or bool(names or claims.unknown(usual_names.DETAILS["annotator"]))
    if not is_long and (found := class_columns.counts(claims)):
        return found if not labels or final_labels.best(claims, labels, found) else None
    has_label = labels or final_labels.candidates(claims)
    has_voters = claims.known.column_names.get("vote_columns")
    return None if has_label or has_voters else class_columns.marks(claims, is_long)


def _is_label(key: str) -> bool:
    return key in chain(*usual_names.LABELS[:3]) or "label" in usual_names.words_of(key)


def _task(claims: Claims, found: Gathered, published: str | None, labels: list[str]) -> Column:
    known = claims.known
    for key in filter(None, [found.keys[0], published]):
        if (own := known.named(key)) and own.role == "label":
            return own
    if labels and found.has_votes:
        return known.column(_OTHER_VOTES, "label")
    if "label" in labels:
        return known.column(_OTHER_MARKS, "label")
    return known.column("label", "label") if labels else claims.lone(found.keys[0], "label")


def _notes(claims: Claims, found: Gathered, column: Column, labels: list[str]) -> list[str]:
    name, notes = claims.name(found.keys[0]), []
    if claims.known.column_names.get(f"{found.shape}:{column.key}"):
        return []
    if labels and found.has_votes:
        notes.append(
            f"The votes in {quoted(name)} answer another question than "
            f"{quoted(claims.name(labels[0]))}, and fill the task {quoted(column.name)}."
        )
    if found.shape == "vote_counts" and len(found.keys) == 1 and not vote_lists.is_sure(found):
        notes.append(
            advice(
                "The keys in {name} are read as classes, and their numbers as counts of votes.",
                "If they are annotators, pass {--votes} {own} {--annotator-column} {own}.",
                name=quoted(name),
                own=shlex.quote(name),
            )
        )
    return notes
