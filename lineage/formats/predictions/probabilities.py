"""A model's probabilities: `id`, then a column for each class, by any of `prediction_names`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from lineage.errors import InputError, listed, quoted
from lineage.formats.columns.claims import Claims
from lineage.formats.columns.known import Known
from lineage.formats.options import ReadOptions
from lineage.formats.tables import usual_names
from lineage.formats.tables.cells import joined_ids, trimmed
from lineage.formats.tables.table import Table
from lineage.model.columns import LINE

# How far from 1 a row may sum. Each cell may also have been rounded to two places.
_SLACK, _ROUNDING, _MOST_SLACK = 0.01, 0.005, 0.1
# What single-precision arithmetic leaves beyond 0 and 1.
_NOISE = 1e-6


@dataclass(frozen=True)
class Probabilities:
    """`values` has a Float64 column named after each class, aligned with the distinct `ids`.

    `sha256` is None for a table.
    """

    name: str
    ids: pl.Series
    values: pl.DataFrame
    sha256: str | None = None
    warnings: tuple[str, ...] = ()


def as_remapped(
    scores: pl.DataFrame,
    former: Mapping[str, str],
    merged: Callable[[list[pl.Series]], pl.Expr] = pl.sum_horizontal,
) -> pl.DataFrame:
    """Scores by class, under the names that the classes have now."""
    parts: dict[str, list[pl.Series]] = {}
    for column in scores:
        parts.setdefault(former.get(column.name, column.name), []).append(column)
    return pl.select(merged(own).alias(name) for name, own in parts.items()) if former else scores


def id_keys(table: Table, options: ReadOptions, known: Known | None = None) -> list[str]:
    """The columns that make the id: those named, else `id`, the store's own, or a usual one."""
    claims = Claims(table, Known(column_names=known.column_names if known else {}))
    keys = (
        claims.given(options.get("id"))
        or claims.take([usual_names.EXPORTED_ID])
        or claims.take(["id"])
        or claims.remembered("id")
        or claims.usual(usual_names.IDS, "id")
    )
    if not keys:
        raise InputError(
            f"{table.name} has no id column, and rows are never matched by position",
            f"Its columns are {listed(table.columns.values(), most=20)}. Name one with --id.",
        )
    return keys


def probabilities_in(
    table: Table, cells: pl.DataFrame, ids: Sequence[str], keys: dict[str, str]
) -> pl.DataFrame:
    """A column for each class in `keys`, from some of a table's lines."""
    values = pl.DataFrame({name: _shares(table, cells, key) for name, key in keys.items()})
    _require_sums(table, cells[LINE], values, [*ids, *keys.values()])
    return values


def ids_in(table: Table, batch: pl.DataFrame, keys: Sequence[str]) -> pl.Series:
    ids = joined_ids(batch, list(keys)).alias("id")
    if ids.has_nulls():
        line = batch[LINE].filter(ids.is_null())[0]
        raise InputError(f"{table.place(line)}: the id is empty", "Give every row its id.")
    return ids


def numbers_in(table: Table, batch: pl.DataFrame, key: str) -> pl.Series:
    """A column's finite numbers, also as a spreadsheet saves them: `0,25` and `25%`."""
    numbers = batch[key].cast(pl.Float64, strict=False)
    if numbers.has_nulls():
        cells = trimmed(batch[key])
        plain = cells.str.strip_suffix("%").str.strip_chars().str.replace(",", ".", literal=True)
        numbers = plain.cast(pl.Float64, strict=False)
        numbers = (numbers / 100).zip_with(cells.str.ends_with("%").fill_null(False), numbers)
    if len(bad := (~numbers.is_finite().fill_null(False)).arg_true()):
        cell = batch[key][bad[0]]
        found = "empty" if cell is None else f"{quoted(cell)}, which is not a finite number"
        raise InputError(
            f"{table.place(batch[LINE][bad[0]])}: {quoted(table.columns[key])} is {found}",
            "Every row needs a number in this column.",
        )
    return numbers


def _shares(table: Table, batch: pl.DataFrame, key: str) -> pl.Series:
    numbers = numbers_in(table, batch, key)
    if len(bad := (~numbers.is_between(-_NOISE, 1 + _NOISE)).arg_true()):
        raise InputError(
            f"{table.place(batch[LINE][bad[0]])}: {quoted(table.columns[key])} is "
            f"{quoted(batch[key][bad[0]])}, and a probability lies between 0 and 1",
            "Turn logits or log-probabilities into probabilities with a softmax.",
        )
    return numbers.clip(0, 1)


def _require_sums(table: Table, lines: pl.Series, values: pl.DataFrame, used: list[str]) -> None:
    sums = values.sum_horizontal()
    slack = min(_SLACK + _ROUNDING * values.width, _MOST_SLACK)
    if len(bad := ((sums - 1).abs() > slack).arg_true()):
        unused = [name for key, name in table.columns.items() if key not in used and name]
        hint = "Each row needs one distribution over all the classes, as a softmax gives."
        if unused and sums[bad[0]] < 1:
            hint += f" No label is named like {listed(unused)}; name a class's column p_CLASS."
        raise InputError(
            f"{table.place(lines[bad[0]])}: the probabilities sum to {sums[bad[0]]:.4g}, not 1",
            hint,
        )
