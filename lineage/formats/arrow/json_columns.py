"""Structured cells to and from columns that have types: Arrow's, and Python's own values."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import polars as pl

from lineage.formats.tables.spool import READER_BYTES, Spool
from lineage.formats.tables.writing import JSON, json_text
from lineage.model.structured import (
    canonical_cells,
    cells_of_values,
    json_cells,
    string_cells,
    text_cells,
    value_of,
)

_ROWS_AT_ONCE = 4096


def is_structured(kind: pl.DataType) -> bool:
    return kind.is_nested() or kind in (pl.Boolean, pl.Object) or _has_json(kind)


def cells_in(column: pl.Series) -> pl.Series:
    """The cells of a column whose type `is_structured`."""
    if column.dtype == pl.Object:
        return cells_of_values(column.to_list())
    if column.dtype == pl.Boolean:
        return column.cast(pl.String)
    if isinstance(column.dtype, pl.Extension):
        cells = column.ext.storage().cast(pl.String).replace("null", None)
        is_string = cells.str.starts_with('"').fill_null(False)
        return string_cells(text_cells(cells)).zip_with(is_string, cells)
    if _has_json(column.dtype):
        values = column.to_arrow().to_pylist()
        return cells_of_values([_opened(value, column.dtype) for value in values])
    return json_text(column)


def _has_json(kind: Any) -> bool:
    if isinstance(kind, pl.Struct):
        return any(_has_json(field.dtype) for field in kind.fields)
    if isinstance(kind, pl.List | pl.Array):
        return _has_json(kind.inner)
    return isinstance(kind, pl.Extension) and kind.ext_name() == JSON.ext_name()


def _opened(value: Any, kind: Any) -> Any:
    """`value` with the JSON text that its type says it holds read as values."""
    if value is None or not _has_json(kind):
        return value
    if isinstance(kind, pl.Struct):
        return {field.name: _opened(value[field.name], field.dtype) for field in kind.fields}
    if isinstance(kind, pl.List | pl.Array):
        return [_opened(item, kind.inner) for item in value]
    return None if value == "null" else value_of(value)


def as_json(rows: pl.DataFrame, names: Collection[str]) -> pl.DataFrame:
    """`rows` with those of these columns that hold structured cells in the type `JSON`."""
    cells = (rows[name] for name in names if rows.schema.get(name) == pl.String)
    return rows.with_columns(json_cells(column).ext.to(JSON) for column in cells)


def with_whole_json(rows: pl.DataFrame) -> pl.DataFrame:
    """Each column that has JSON text at any depth, as one `JSON` column."""
    cells = [cells_in(column).alias(column.name) for column in rows if _has_json(column.dtype)]
    return as_json(rows.with_columns(cells), [column.name for column in cells])


def with_types(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Each `JSON` column as lists, structs or booleans, unless its values are uneven.

    A struct has every key in every row, so it would add nulls to those.
    """
    frames = iter(batches)
    first = next(frames)
    if not (names := json_names(first)):
        return chain([first], frames)
    # Decoding takes several times a batch's memory.
    parts = (part for batch in chain([first], frames) for part in batch.iter_slices(_ROWS_AT_ONCE))
    first = next(parts, first)
    # Uneven values mostly show in the first rows.
    if not (likely := _even_types([first], names)):
        return chain([first], parts)
    # Only the last value shows whether one type holds them all.
    waiting, kinds = Spool(READER_BYTES), likely
    for part in chain([first], parts):
        kinds = {name: kind for name, kind in kinds.items() if _fits(part[name], kind)}
        waiting.append(part)
    if doubtful := likely.keys() - kinds.keys():
        kinds |= _even_types(waiting, doubtful)
    return (
        batch.with_columns(batch[name].ext.storage().str.json_decode(kinds[name]) for name in kinds)
        for batch in waiting
    )


def with_values(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """As `with_types`, in one frame, where uneven values are Python's lists and dictionaries."""
    rows = pl.concat(with_types(batches))
    return rows.with_columns(
        pl.Series(name, [cell and json.loads(cell) for cell in rows[name].ext.storage()], pl.Object)
        for name in json_names(rows)
    )


def arrow_table(rows: pl.DataFrame, level: pl.CompatLevel | None = None) -> Any:
    """With `JSON` over the kind of string that Hugging Face takes for its feature `Json`."""
    import pyarrow

    names = json_names(rows)
    table = rows.with_columns(rows[name].ext.storage() for name in names).to_arrow(
        compat_level=level
    )
    for name in names:
        column = table[name].cast(pyarrow.string()).cast(pyarrow.json_())
        table = table.set_column(rows.get_column_index(name), name, column)
    return table


def json_names(rows: pl.DataFrame) -> list[str]:
    return [name for name, kind in rows.schema.items() if kind == JSON]


def _even_types(batches: Iterable[pl.DataFrame], names: Collection[str]) -> dict[str, pl.DataType]:
    """For those of these columns that have one, the type that gives every cell back as it is."""
    import pyarrow

    faults = (pyarrow.ArrowException, pl.exceptions.PolarsError, ValueError, OverflowError)
    schemas = dict.fromkeys(names, pyarrow.schema([("v", pyarrow.null())]))
    for batch in batches:
        for name in list(schemas):
            try:
                values = [json.loads(cell) for cell in batch[name].ext.storage().drop_nulls()]
                own = pyarrow.schema([("v", pyarrow.infer_type(values or [None]))])
                schemas[name] = pyarrow.unify_schemas([schemas[name], own])
            except faults:
                del schemas[name]
    kinds = {
        name: pl.DataFrame(schema.empty_table()).dtypes[0]
        for name, schema in schemas.items()
        if "struct<>" not in str(schema.types[0])  # which Parquet cannot hold
    }
    for batch in batches if kinds else ():
        kinds = {name: kind for name, kind in kinds.items() if _fits(batch[name], kind)}
    return kinds


def _fits(column: pl.Series, kind: pl.DataType) -> bool:
    cells = column.ext.storage()
    try:
        back = json_text(cells.str.json_decode(kind))
    except pl.exceptions.PolarsError:
        return False
    return back.equals(cells) or canonical_cells(back).equals(canonical_cells(cells))
