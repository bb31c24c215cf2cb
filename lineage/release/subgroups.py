"""The subgroups that `--by` names: an attribute's values, or identity columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from lineage.errors import NotFoundError, UsageError, listed, quoted
from lineage.history.query.cells import column_named
from lineage.model.columns import Column
from lineage.model.ordering import in_order
from lineage.model.spellings import TRUTHS
from lineage.release.label_kinds import HALF, as_numbers
from lineage.store.commits import Commit

MOST_SUBGROUPS = 1_000


@dataclass(frozen=True)
class Members:
    """The `rows` with this `value` in `column`, or those that mention it if it is an `identity`."""

    column: str
    value: str | None
    identity: bool
    rows: pl.Series

    @property
    def name(self) -> str:
        if self.identity:
            return self.column
        return f"no {self.column}" if self.value is None else f"{self.column}={self.value}"


def columns_named(commit: Commit, names: Sequence[str]) -> list[Column]:
    """The attributes, or tasks, to group rows by."""
    known, named = [c for c in commit.body.columns if c.role != "text"], dict[str, Column]()
    for name in names:
        if (column := column_named(known, name)) is None:
            attributes = [each.name for each in known if each.role == "attribute"]
            raise NotFoundError(
                f"{commit.version} has no attribute {quoted(name)}",
                f"It has {listed(attributes, most=20)}."
                if attributes
                else "It has none. Commit a file of ids with that column.",
            )
        named[column.key] = column
    return list(named.values())


def groupings(cells: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    """An identity column as whether each row mentions it, and any other as it is.

    Identity columns hold nothing but numbers from 0 to 1, or true and false. A column named alone
    must also have a decimal point somewhere, since 0 and 1 may well be two groups.
    """
    return {name: _grouping(column, alone=len(cells) == 1) for name, column in cells.items()}


def _grouping(cells: pl.Series, alone: bool) -> pl.Series:
    shares = as_numbers(cells)
    if shares.count() < cells.count():
        cells = cells.str.strip_chars().replace("", None)
        shares = as_numbers(cells.str.to_lowercase().replace(TRUTHS))
    if shares.count() < cells.count() or not shares.is_between(0, 1).all():
        return cells
    if alone and not cells.str.contains(".", literal=True).any():
        return cells
    return (shares >= HALF).fill_null(False).rechunk()


def subgroups(grouped: Mapping[str, pl.Series]) -> list[Members]:
    """Of `groupings`. They may overlap, and the rows without a value come last in each column."""
    found = []
    for name, cells in grouped.items():
        if cells.dtype == pl.Boolean:
            found.append(Members(name, None, True, cells.arg_true()))
            continue
        if (values := cells.drop_nulls().n_unique()) > MOST_SUBGROUPS:
            raise UsageError(
                f"{quoted(name)} has {values:,} values, "
                f"and the limit is {MOST_SUBGROUPS:,} subgroups a column",
                "Group by a coarser attribute, or narrow the rows with --where.",
            )
        parts = cells.to_frame("value").with_row_index("row").group_by("value").agg("row")
        rows = dict(zip(parts["value"], parts["row"], strict=True))
        order = [*in_order(parts["value"].drop_nulls()), None]
        found += [Members(name, value, False, rows[value]) for value in order if value in rows]
    return found
