"""Which cells are numbers, and exact arithmetic on those that are."""

from dataclasses import replace
from decimal import Decimal

import polars as pl

from lineage.model.columns import Column

_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?$"
MAX_MAGNITUDE = 1e12
_KEPT_PLACES = 20
_MEAN_PLACES = 12


def tallied(column: Column, old: pl.Series, new: pl.Series, *, by_value: bool = False) -> Column:
    """`column` after its cells `old` were replaced by `new`.

    With `by_value` the column is a number task, in which `1` and `1.0` are the same label.
    """
    if old.equals(new):
        return column
    gone, come = _tally(old, by_value), _tally(new, by_value)
    return replace(
        column,
        filled=column.filled - gone[0] + come[0],
        integers=column.integers - gone[1] + come[1],
        floats=column.floats - gone[2] + come[2],
    )


def _tally(cells: pl.Series, by_value: bool) -> tuple[int, int, int]:
    """Casts and comparisons need no query, whose cost would tell over thousands of columns."""
    as_float = cells.cast(pl.Float64, strict=False)
    if not as_float.count():
        return cells.count(), 0, 0
    printed = as_float.cast(pl.String)
    if by_value:
        is_float = canonical(printed) == cells
    else:
        # Outside this range, programs disagree on when to print an exponent.
        is_small = (as_float > -1e-4) & (as_float < 1e-4) & (as_float != 0)
        is_float = (as_float >= -1e15) & (as_float <= 1e15) & ~is_small & (printed == cells)
    is_integer = cells.cast(pl.Int64, strict=False).cast(pl.String) == cells
    return cells.count(), int(is_integer.sum()), int(is_float.sum())


def _evaluate(expression: pl.Expr, frame: pl.DataFrame) -> pl.Series:
    return frame.select(expression).to_series()


def canonical(cells: pl.Series) -> pl.Series:
    """Numbers in their shortest plain spelling (`+01.50` is `1.5`); null for anything else."""
    cell = pl.col("cell")
    frame = cells.to_frame("cell").select(pl.when(cell.str.contains(_NUMBER)).then(cell))
    scientific = frame.filter(cell.str.contains("[eE]"))["cell"].unique().to_list()
    written_out = cell.replace(scientific, [format(Decimal(text), "f") for text in scientific])
    shortest = (
        (written_out if scientific else cell)
        .str.strip_prefix("+")
        .str.replace(r"^(-?)\.", "${1}0.")
        .str.replace(r"^(-?)0+([0-9])", "${1}${2}")
        .str.replace(r"(\.[0-9]*?)0*$", "${1}")
        .str.strip_suffix(".")
        .replace("-0", "0")
    )
    return _evaluate(shortest, frame).alias(cells.name)


def with_decimal_point(cells: pl.Series) -> pl.Series:
    """`0,25` as `0.25`. `1,250` stays, since its comma may mark the thousands."""
    pointed = cells.str.replace(r"^(-?[0-9]+),([0-9]+)$", "${1}.${2}")
    return cells.zip_with(cells.str.contains(r"^-?[1-9][0-9]{0,2},[0-9]{3}$"), pointed)


def means(values: pl.DataFrame) -> pl.DataFrame:
    """Each id's mean `label`, in integers throughout, rounded half to even."""
    scaled = pl.col("label").cast(pl.Decimal(38, _KEPT_PLACES)).to_physical()
    sums = values.group_by("id").agg(total=scaled.sum(), count=pl.len().cast(pl.Int128))
    divisor = pl.col("count") * 10 ** (_KEPT_PLACES - _MEAN_PLACES)
    whole, twice_rest = pl.col("total").abs() // divisor, pl.col("total").abs() % divisor * 2
    rounds_up = (twice_rest > divisor) | ((twice_rest == divisor) & (whole % 2 == 1))
    digits = (whole + rounds_up.cast(pl.Int128)).cast(pl.String).str.zfill(_MEAN_PLACES + 1)
    sign = pl.when(pl.col("total") < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    text = sign + digits.str.head(-_MEAN_PLACES) + "." + digits.str.tail(_MEAN_PLACES)
    return sums.select("id", label=canonical(_evaluate(text, sums)))
