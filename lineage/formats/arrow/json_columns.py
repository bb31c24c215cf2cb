"""Structured cells to and from columns that have types: Arrow's, and Python's own values."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import polars as pl

from lineage.formats.tables.writing import JSON, json_text
from lineage.model.structured import (
    canonical_cells,
    cells_of_values,
    json_cells,
    string_cells,
    text_cells,
    value_of,
)

_SAMPLED_ROWS = 500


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


def with_types(batches: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
    """Each `JSON` column as lists, structs or booleans, unless its values are uneven.

    A struct has every key in every row, so it would add nulls to those.
    """
    typed = list(batches)
    for name in json_names(typed[0]):
        cells = [batch[name].ext.storage() for batch in typed]
        # Uneven values mostly show in a few rows.
        if _even([part.head(_SAMPLED_ROWS) for part in cells]) and (parts := _even(cells)):
            typed = [batch.with_columns(part) for batch, part in zip(typed, parts, strict=True)]
    return typed


def with_values(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """As `with_types`, in one frame, where uneven values are Python's lists and dictionaries."""
    rows = pl.concat(with_types(list(batches)))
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


def _even(parts: Sequence[pl.Series]) -> list[pl.Series] | None:
    """The parts in one type, if that gives every cell back as it is."""
    import pyarrow

    kinds = [pyarrow.schema([("v", pyarrow.null())])]
    try:
        for part in parts:
            values = [json.loads(cell) for cell in part.drop_nulls()]
            kinds.append(pyarrow.schema([("v", pyarrow.infer_type(values or [None]))]))
        schema = pyarrow.unify_schemas(kinds)
        if "struct<>" in str(schema.types[0]):  # which Parquet cannot hold
            return None
        kind = pl.DataFrame(schema.empty_table()).dtypes[0]
        typed = [part.str.json_decode(kind) for part in parts]
    except (pyarrow.ArrowException, pl.exceptions.PolarsError, ValueError):
        return None
    for part, back in zip(parts, map(json_text, typed), strict=True):
        if not (back.equals(part) or canonical_cells(back).equals(canonical_cells(part))):
            return None
    return typed
