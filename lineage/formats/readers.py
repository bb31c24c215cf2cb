"""Choosing the reader for a file or table."""

import os
from collections.abc import Callable
from typing import Any

from lineage.errors import InputError, UsageError, quoted
from lineage.formats.delimited import read_csv, read_tsv
from lineage.formats.frames import read_frame
from lineage.formats.json_records import read_json
from lineage.formats.options import ReadOptions
from lineage.formats.parquet import read_parquet
from lineage.formats.source import Source
from lineage.formats.table import Table

READERS: dict[str, Callable[[Source, ReadOptions], Table]] = {
    "csv": read_csv,
    "tsv": read_tsv,
    "json": read_json,
    "jsonl": read_json,
    "parquet": read_parquet,
}
SUFFIXES = {f".{name}": name for name in READERS} | {
    ".ndjson": "jsonl",
    ".pq": "parquet",
    ".tab": "tsv",
    ".txt": "csv",
    "": "csv",
}


def opened(data: Any, options: ReadOptions) -> Any:
    """A path as a `Source`; anything else as it is."""
    return Source(data, options.get("encoding")) if isinstance(data, str | os.PathLike) else data


def open_table(data: Any, options: ReadOptions) -> tuple[Table, Source | None]:
    """A path, or a polars, pandas or Arrow table, ready to be read."""
    source = opened(data, options)
    if not isinstance(source, Source):
        return read_frame(data), None
    name = options.get("format") or SUFFIXES.get(source.suffix)
    choices = f"Pass --format with one of: {', '.join(READERS)}."
    if name is None:
        raise InputError(f"the name {quoted(source.name)} does not tell its format", choices)
    if name.lower() not in READERS:
        raise UsageError(f"there is no format {quoted(name)}", choices)
    return READERS[name.lower()](source, options), source
