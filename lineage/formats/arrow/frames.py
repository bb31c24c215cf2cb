"""Tables that have types of their own: polars, pandas and Arrow."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from lineage.errors import InputError, quoted
from lineage.formats.arrow.json_columns import cells_in, is_structured
from lineage.formats.tables.table import BATCH_ROWS, Table, keyed, tidy, too_deep
from lineage.model.columns import LINE


def read_frame(data: Any) -> Table:
    name = "the table"
    try:
        frame = _as_polars(data)
    except (ValueError, TypeError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{name} cannot be read: {error}",
            "Give a path, or a polars, pandas, Arrow or Hugging Face table "
            "whose columns each have one type.",
        ) from None
    return typed_table(name, frame.columns, lambda: frame.iter_slices(BATCH_ROWS))


def _as_polars(data: Any) -> pl.DataFrame:
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(data, pandas.DataFrame):
        # polars would give every dictionary the keys of all, and refuse a list beside a string.
        values = {name: column for name, column in data.items() if _holds_values(column)}
        data = data.drop(columns=list(values)).reindex(columns=data.columns) if values else data
        try:
            frame = pl.from_pandas(data, include_index=index_is_a_column(data))
        except (ValueError, TypeError) as error:
            raise ValueError(f"{_mixed_column(data)} ({error})") from None
        frame = frame.with_columns(
            pl.Series(str(name), column.where(column.notna(), None).tolist(), pl.Object)
            for name, column in values.items()
        )
        return frame.with_columns(c.cast(pl.Int64) for c in frame if were_integers([c]))
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"it is a {type(data).__name__}")
    return pl.DataFrame(data)


def _holds_values(column: Any) -> bool:
    return column.dtype == object and not {list, dict}.isdisjoint(map(type, column))


def _mixed_column(data: Any) -> str:
    for name, column in data.items():
        try:
            pl.from_pandas(column)
        except (ValueError, TypeError):
            return f"the column {quoted(name)} mixes types of value"
    return "its columns cannot be converted"


def were_integers(parts: Iterable[pl.Series]) -> bool:
    """pandas turns a column of integers into floats as soon as one is missing."""
    has_gaps = False
    for part in parts:
        if not (part.dtype.is_float() and ((part % 1 == 0) & (part.abs() < 2**53)).all()):
            return False
        has_gaps |= part.has_nulls()
    return has_gaps


def index_is_a_column(data: Any) -> bool:
    names = [name for name in data.index.names if name is not None]
    return bool(names) and not any(name in data.columns for name in names)


def typed_table(
    name: str,
    header: list[str],
    frames: Callable[[], Iterable[pl.DataFrame]],
    notes: tuple[str, ...] = (),
    classes: Mapping[str, Sequence[str]] | None = None,
) -> Table:
    """`classes` are as in `Table`, but by the columns' names."""
    columns = keyed(header, name)
    keys = dict(zip(header, columns, strict=True))
    numbered = {keys[column]: names for column, names in (classes or {}).items() if column in keys}

    def batches() -> Iterator[pl.DataFrame]:
        done = 0
        for frame in frames():
            cells = (_as_text(column, name) for column in frame)
            batch = pl.DataFrame(dict(zip(columns, cells, strict=True)))
            lines = pl.int_range(done + 1, done + 1 + frame.height, eager=True)
            yield tidy(batch.with_columns(lines.alias(LINE)))
            done += frame.height

    first = next(iter(frames()), pl.DataFrame())
    types = first.schema
    # A table's null may stand for a key that a record lacked, so it says nothing.
    filled = [cells for cells in first if not cells.has_nulls()]
    structured = frozenset(keys[n] for n, t in types.items() if is_structured(t))
    return Table(
        name,
        columns,
        batches,
        "row",
        notes=notes,
        classes=numbered,
        structured=structured,
        numbers=frozenset(keys[n] for n, t in types.items() if t.is_numeric()),
        strings=frozenset(keys[n] for n, t in types.items() if t == pl.String),
        blanks=frozenset(keys[cells.name] for cells in filled),
        nulls=frozenset(keys[c.name] for c in filled if c.dtype != pl.String or "" not in c),
    )


def _as_text(column: pl.Series, source: str) -> pl.Series:
    try:
        if is_structured(column.dtype):
            return cells_in(column)
        if column.dtype.is_float():
            return column.fill_nan(None).cast(pl.String)
        if column.dtype.is_temporal():
            return column.dt.to_string("iso:strict")
        return column.cast(pl.String)
    except RecursionError:
        raise too_deep(f"{source}, column {quoted(column.name)}") from None
    except (pl.exceptions.PolarsError, TypeError, ValueError):
        raise InputError(
            f"{source}: the column {quoted(column.name)} holds {column.dtype}, which is not text",
            "Convert the column, or drop it.",
        ) from None
