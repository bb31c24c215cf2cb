"""Copying records out of a JSON or JSON Lines file."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import polars as pl
import pyarrow
import pyarrow.parquet

from lineage.formats.files.source import Source
from lineage.formats.files.targets import opened_target
from lineage.formats.json.keyed import read_keyed
from lineage.formats.json.records import wrapped_records
from lineage.formats.json.values import JsonFile, dump
from lineage.formats.tables.table import Table


def copy(
    source: Source,
    table: Table,
    lines: pl.Series,
    target: str | os.PathLike[str] | BinaryIO,
    format: str,
) -> None:
    """A file keyed by id or split keeps that shape in JSON. Elsewhere its keys are a column."""
    numbers, keyed = set(lines), read_keyed(JsonFile(source))
    records = _records(source, table, numbers)
    if keyed:
        records = (dump(each) for n, each in enumerate(keyed.records, 1) if n in numbers)
    with opened_target(target) as file:
        if keyed and format == "json":
            file.write(f"{dump(keyed.only(numbers))}\n".encode())
        elif format == "jsonl":
            file.writelines(f"{record}\n".encode() for record in records)
        elif format == "json":
            file.write(b"[")
            file.writelines(f"{',' * bool(n)}\n{r}".encode() for n, r in enumerate(records))
            file.write(b"\n]\n")
        else:
            pyarrow.parquet.write_table(_typed(records, table), file, compression="zstd")


def _records(source: Source, table: Table, lines: set[int]) -> Iterator[str]:
    """Each as a line of JSON. One that was a line is copied letter for letter."""
    if table.unit == "line":
        with source.text(newline=None) as text:
            yield from (line.rstrip("\n") for n, line in enumerate(text, 1) if n in lines)
        return
    objects = JsonFile(source).objects()
    _, first = next(objects)
    second = next(objects, None)
    inner = wrapped_records(first, source.name) if second is None else None
    numbered = JsonFile(source).objects() if inner is None else enumerate(inner, 1)
    yield from (dump(record) for n, record in numbered if n in lines)


def _typed(records: Iterator[str], table: Table) -> Any:
    objects = [json.loads(record) for record in records]
    names = dict.fromkeys(name for each in objects for name in each) or table.columns.values()
    return pyarrow.table({name: _column([each.get(name) for each in objects]) for name in names})


def _column(values: list[Any]) -> Any:
    """Of one Arrow type if that holds every value unchanged, and otherwise as text."""
    with suppress(pyarrow.ArrowException, OverflowError):
        column = pyarrow.array(values)
        # A struct fills in missing keys, and Parquet has no struct without fields.
        is_same = not pyarrow.types.is_nested(column.type) or column.to_pylist() == values
        if is_same and "struct<>" not in str(column.type):
            return column
    cells = [each if each is None or isinstance(each, str) else dump(each) for each in values]
    return pyarrow.array(cells, pyarrow.string())
