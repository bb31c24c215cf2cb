"""Writing JSON and JSON Lines."""

import json
from collections.abc import Collection, Iterable
from typing import BinaryIO

import polars as pl

from lineage.formats.tables.writing import Details, dumps


def _json_lines(batch: pl.DataFrame, json_columns: Collection[str]) -> list[str]:
    simple = all(kind == pl.String or kind.is_integer() for kind in batch.dtypes)
    if simple and not json_columns:
        return batch.write_ndjson().split("\n")[:-1]
    return [
        dumps(row | {name: json.loads(row[name] or "null") for name in json_columns})
        for row in json_rows(batch)
    ]


def json_rows(batch: pl.DataFrame) -> list[dict[str, str | None]]:
    """Rows as dictionaries, with null for the numbers that JSON lacks."""
    finite = (c.set(~c.is_finite().fill_null(True), None) for c in batch if c.dtype.is_float())
    return batch.with_columns(finite).to_dicts()


def write_jsonl(batches: Iterable[pl.DataFrame], file: BinaryIO, details: Details) -> None:
    for batch in batches:
        lines = _json_lines(batch, details.json_columns)
        file.write("".join(f"{line}\n" for line in lines).encode())


def write_json(batches: Iterable[pl.DataFrame], file: BinaryIO, details: Details) -> None:
    file.write(b"[")
    separator = "\n"
    for batch in batches:
        if batch.height:
            lines = _json_lines(batch, details.json_columns)
            file.write((separator + ",\n".join(lines)).encode())
            separator = ",\n"
    file.write(b"\n]\n")
