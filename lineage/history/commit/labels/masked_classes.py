"""Read the classes that a masked export showed as the ones that they stand for."""

import re
from dataclasses import replace
from functools import cache

import polars as pl

from lineage.errors import InputError, quoted
from lineage.formats.records.reading import Records
from lineage.history.commit.labels.stored_labels import StoredLabels
from lineage.history.read.timeline import Timeline
from lineage.history.records.masked_exports import MARKS, masks_shown
from lineage.model.columns import Task, column_key
from lineage.model.frames import aligned
from lineage.model.kinds.base import class_names, kind_of

_BRACKETED = r"\[[A-Za-z][A-Za-z0-9_]*\]"
# What each built-in mask can have hidden. A user's pattern can have hidden anything.
_DIGITS = r".*\d.*\d.*"
_HIDDEN = {"EMAIL": ".+[@＠].+", "PHONE": _DIGITS, "CARD": _DIGITS, "IP_ADDRESS": ".*[.:].*"}


def unmask_classes(file: Records, key: str, task: Task, timeline: Timeline) -> None:
    """Mend the file's column of labels.

    A masked name stands for the classes that fit it among the row's own, if an export masked those,
    or else for the only one that fits.
    """
    kind, free = kind_of(task), Task(task.name, task.kind)
    cells, listed = file.labels[key], pl.Series(file.table.classes.get(key, ()), dtype=pl.String)
    if not kind.names_classes or kind.marks_text:
        return
    if not (cells.str.contains(_BRACKETED).any() or listed.str.contains(_BRACKETED).any()):
        return
    shown = masks_shown(timeline)
    if not (kinds := shown.searched.get(column_key(task.name))):
        return
    mask = rf"(?i)\[({'|'.join(sorted(kinds))})\]"
    held = StoredLabels(timeline, task).classes["name"]
    if len(listed):
        kept = tuple(listed.filter(~listed.str.contains(mask) | listed.is_in(held.implode())))
        file.table = replace(file.table, classes={**file.table.classes, key: kept})
    known = set(held)

    def fitting(name: str, classes: pl.Series) -> list[str]:
        """Not by Python's `re`, which would try every way to share a text among the masks."""
        parts = re.split(mask, name)
        parts[::2] = map(pl.escape_regex, parts[::2])
        parts[1::2] = (_HIDDEN.get(each.upper(), ".+") for each in parts[1::2])
        return classes.filter(classes.str.contains(f"(?s)^{''.join(parts)}$")).to_list()

    @cache
    def only(name: str) -> list[str]:
        found = fitting(name, held)
        return found if len(found) == 1 else []

    @cache
    def meaning(name: str, *own: str) -> list[str]:
        return fitting(name, pl.Series(own, dtype=pl.String)) or only(name)

    @cache
    def names_in(cell: str) -> list[str]:
        given = pl.Series([cell])
        is_readable = kind.are_readable(given, free).item()
        return class_names(kind.spelled(given, free), task)[0].to_list() if is_readable else []

    def unmasked(place: int, label: str | None, own: list[str]) -> str:
        cell: str = cells[place]
        masked = [n for n in names_in(cell) if n not in known and re.search(mask, n)]
        meant = {name: meaning(name, *own) for name in masked}
        if not masked:
            return cell
        plain = [name for name in names_in(cell) if name not in meant]
        # One mask may stand for several members of a set.
        is_same = all(meant.values()) and set(plain).union(*meant.values()) == set(own)
        if label and is_same and not kind.is_sequence:
            return label
        if unclear := [name for name in masked if len(meant[name]) != 1]:
            raise InputError(
                f"{file.place(place)}: {quoted(unclear[0])} has a mask, and it cannot be told "
                "which class it stands for",
                "Write the class as it is stored, or empty the cell.",
            )
        return str(kind.renamed(pl.Series([cell]), {n: meant[n][0] for n in masked}).item())

    places = cells.str.contains(mask).arg_true()
    marks = pl.concat([MARKS.to_frame(), *(each for _, each in shown.lines)], how="diagonal")
    marked = marks.filter(column=column_key(task.name))["id"].unique()
    stored = timeline.labels(task.name, marked, ["label"])
    stored = stored.filter(pl.col("label").ne_missing(task.abstain))
    labels = aligned(file.lines["id"][places], stored)["label"]
    own = class_names(labels, task).list.drop_nulls().fill_null([]).to_list()
    file.labels[key] = cells.clone().scatter(places, list(map(unmasked, places, labels, own)))
