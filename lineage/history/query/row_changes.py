"""List the commits, on any branch, that added, edited or removed one row."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from lineage.history.read.timeline import Timeline
from lineage.model.columns import DEPTH
from lineage.model.tables import TableName
from lineage.store.commits import CELL_TABLES, Commit, columns_ever

_EDITS = {"texts": "text_edited", "attributes": "attributes_edited"}
_Cell = tuple[TableName, str]


@dataclass(frozen=True)
class _Row:
    """One that was removed still has its last cells."""

    present: bool
    cells: Mapping[_Cell, str | None]


@dataclass(frozen=True)
class RowRevision:
    """One change to a row. `kind` is as `diff` names it."""

    commit: Commit
    kind: str
    column: str | None
    old: str | None
    new: str | None
    annotator: str
    guideline: str | None = None
    reason: str | None = None


def row_changes(timeline: Timeline, ids: pl.Series) -> Iterator[RowRevision]:
    """Yield the changes to the one row in `ids`, oldest first.

    A merge only repeats its sides' changes. It has one of its own where those, read in order,
    would end in another row than it left: where it settled a conflict for the earlier.
    """
    versions = timeline.commits[-1].versions
    on_line = {commit.id for commit in timeline.commits}
    timelines = timeline, Timeline([commit for commit in versions if commit.id not in on_line])
    rows = dict(_lines(timelines, "rows", ids))
    names: dict[_Cell, str] = {}
    written: dict[str, dict[_Cell, str | None]] = defaultdict(dict)
    for table, role in CELL_TABLES.items():
        keys = columns_ever(versions, role)
        names |= {(table, key): name for key, name in keys.items()}
        for id, cells in _lines(timelines, table, ids, list(keys)):
            written[id] |= {(table, key): cells.get(key) for key in keys}

    states: dict[str, _Row] = {}
    told = blank = _Row(False, dict.fromkeys(names))
    for commit in versions:
        old = new = states[commit.parents[0].id] if commit.parents else blank
        if (line := rows.get(commit.id)) and line["change"] == "removed":
            new = _Row(False, old.cells)
        elif line:
            new = _Row(True, {**(old if old.present else blank).cells, **written[commit.id]})
        states[commit.id] = new
        if len(commit.parents) < 2 and line:
            credit = {name: line[name] for name in ("annotator", "guideline", "reason")}
            yield from (RowRevision(commit, *each, **credit) for each in _between(old, new, names))
            told = _with_changes(told, old, new)
        elif len(commit.parents) > 1 and commit.id in on_line:
            for change in _between(told, new, names):
                yield RowRevision(commit, *change, annotator=commit.record.author)
            told = new


def _lines(
    timelines: Sequence[Timeline], table: TableName, ids: pl.Series, keys: Sequence[str] = ()
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each with the id of its commit."""
    for timeline in (timeline for timeline in timelines if timeline.commits):
        for line in timeline.lines(table, ids, keys).iter_rows(named=True):
            yield timeline.commits[line[DEPTH] - 1].id, line


def _between(
    old: _Row, new: _Row, names: Mapping[_Cell, str]
) -> Iterator[tuple[str, str | None, str | None, str | None]]:
    if old.present != new.present:
        yield "added" if new.present else "removed", None, None, None
    elif new.present:
        for cell in (cell for cell in names if old.cells[cell] != new.cells[cell]):
            yield _EDITS[cell[0]], names[cell], old.cells[cell], new.cells[cell]


def _with_changes(row: _Row, old: _Row, new: _Row) -> _Row:
    edited = {cell: value for cell, value in new.cells.items() if value != old.cells[cell]}
    return _Row(row.present if old.present == new.present else new.present, {**row.cells, **edited})
