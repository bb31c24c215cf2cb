"""The common starting state of the rows, which a merge compares both sides with.

After merges in both directions there are several such versions, and the start is their own merge.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lineage.history.read.timeline import Timeline
from lineage.history.write.revision import differs
from lineage.model.columns import Column, Role, keys_of
from lineage.model.frames import aligned, without
from lineage.model.tables import TableName
from lineage.store.commits import Commit, in_order, merge_bases

# Stands where the starting versions conflict. It equals no cell, so both sides have changed it.
DISPUTED = uuid.uuid4().hex
_TABLES: dict[Role, TableName] = {"text": "texts", "attribute": "attributes"}


@dataclass(frozen=True)
class States:
    """Reads rows as frames of id, `present`, and each text and attribute under its `name_of`."""

    columns: Sequence[Column]

    def at(self, timeline: Timeline, ids: pl.Series) -> pl.DataFrame:
        state = ids.to_frame().with_columns(present=ids.is_in(timeline.rows(ids)["id"].implode()))
        for role, table in _TABLES.items():
            keys = list(dict.fromkeys(keys_of(self.columns, role)))
            cells = aligned(ids, timeline.cells(table, ids, keys))
            state = state.with_columns(cells[key].alias(name_of(role, key)) for key in keys)
        return state

    def start(self, bases: Sequence[Commit], ids: pl.Series) -> pl.DataFrame:
        state = self.at(Timeline(bases[0].line if bases else ()), ids)
        for done, base in enumerate(bases[1:], 1):
            other = self.at(Timeline(base.line), ids)
            if (apart := changed(other, state)).any():
                older = self.start(_shared(bases[:done], base), ids.filter(apart))
                merged = _merged(older, state.filter(apart), other.filter(apart))
                state = aligned(ids, pl.concat([without(state, merged["id"]), merged]))
        return state


def name_of(role: Role, key: str) -> str:
    """Name a column by role and key, since the two sides may give one key different roles."""
    return f"{role}:{key}"


def changed(state: pl.DataFrame, start: pl.DataFrame) -> pl.Series:
    """Which rows were added, removed or edited."""
    result = state["present"] != start["present"]
    for name in state.columns[2:] if state.height else ():
        result |= cell_changed(state[name], start[name])
    return result


def cell_changed(cells: pl.Series, start: pl.Series) -> pl.Series:
    return differs(cells, start) | start.eq_missing(DISPUTED)


def _shared(ones: Sequence[Commit], other: Commit) -> list[Commit]:
    bases = in_order(base for one in ones for base in merge_bases(one, other))
    return [base for base in bases if sum(base.id in each.made_of for each in bases) == 1]


def _merged(start: pl.DataFrame, one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """Where one of them lacks a row, the row is merged as a whole."""
    whole = one["present"] != other["present"]
    row_by_one, row_by_other = changed(one, start), changed(other, start)

    def cell(name: str) -> pl.Expr:
        by_one = row_by_one.zip_with(whole, cell_changed(one[name], start[name]))
        by_other = row_by_other.zip_with(whole, cell_changed(other[name], start[name]))
        disputed = by_one & by_other & (whole | differs(one[name], other[name]))
        value = one[name].zip_with(by_one, other[name])
        return pl.when(disputed).then(pl.lit(DISPUTED)).otherwise(value).alias(name)

    present = one["present"].zip_with(row_by_one, other["present"])
    present |= whole & row_by_one & row_by_other
    return one.with_columns(present.alias("present"), *map(cell, one.columns[2:]))
