"""Writing JSON and JSON Lines."""

import json
from collections.abc import Iterable
from typing import Any, BinaryIO

import polars as pl

from lineage.formats.tables.writing import JSON, Details, dumps, json_text


def _json_lines(batch: pl.DataFrame, details: Details) -> list[str]:
    is_simple = all(kind == pl.String or kind.is_integer() for kind in batch.dtypes)
    if is_simple and not (details.json_columns or details.omits_nulls):
        return batch.write_ndjson().split("\n")[:-1]
    fields = []
    for column in batch:
        values = column if column.name in details.json_columns else _encoded(column)
        values = values if details.omits_nulls else values.fill_null("null")
        fields.append(pl.lit(f"{dumps(column.name)}:") + pl.lit(values))
    joined = pl.concat_str(fields, separator=",", ignore_nulls=True)
    return pl.select("{" + joined + "}").to_series().to_list() if batch.height else []


def _encoded(column: pl.Series) -> pl.Series:
    if column.dtype == JSON:
        # A line break in JSON text is only a space, and would end a line of JSON Lines.
        return column.ext.storage().str.replace_many(["\n", "\r"], [" ", " "])
    if column.dtype == pl.String or column.dtype.is_integer():
        return json_text(column)
    return pl.Series([v if v is None else dumps(v) for v in _values(column)], dtype=pl.String)


def _values(column: pl.Series) -> list[Any]:
    if column.dtype == JSON:
        return [cell and json.loads(cell) for cell in column.ext.storage()]
    if column.dtype.is_float():
        column = column.set(~column.is_finite().fill_null(True), None)
    return column.to_list()


def json_rows(batch: pl.DataFrame) -> list[dict[str, Any]]:
    """Rows as dictionaries, with null for the numbers that JSON lacks."""
    rows = zip(*map(_values, batch), strict=True)
    return [dict(zip(batch.columns, row, strict=True)) for row in rows]


def write_jsonl(batches: Iterable[pl.DataFrame], file: BinaryIO, details: Details) -> None:
    for batch in batches:
        lines = _json_lines(batch, details)
        file.write("".join(f"{line}\n" for line in lines).encode())


def write_json(batches: Iterable[pl.DataFrame], file: BinaryIO, details: Details) -> None:
    file.write(b"[")
    separator = "\n"
    for batch in batches:
        if batch.height:
            lines = _json_lines(batch, details)
            file.write((separator + ",\n".join(lines)).encode())
            separator = ",\n"
    file.write(b"\n]\n")
