"""The exported file that a datasheet points to."""

import hashlib
from pathlib import Path

import polars as pl

from lineage.errors import InputError, UsageError, listed
from lineage.formats.readers import open_table
from lineage.history.query.preview import hash_file
from lineage.history.records.details import ColumnInfo
from lineage.model.columns import ValueType, column_key
from lineage.release.card.results import DataFile
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_FORMATS = ("parquet", "jsonl", "csv", "tsv")


def data_file(catalog: Catalog, commit: Commit, path: Path) -> DataFile:
    format = path.suffix[1:].lower()
    if format not in _FORMATS:
        raise UsageError(
            f"a datasheet cannot point to {path.name}",
            f"Export one of: {', '.join(_FORMATS)}. Parquet keeps every cell exactly.",
        )
    header = list(open_table(path, {})[0].columns.values())
    known = {column.key: column for column in commit.body.columns}
    keys = {column_key(name) for name in header}
    if "id" not in keys or not keys & known.keys():
        raise InputError(
            f"{path} is not an export of {commit.version}: its columns are {listed(header)}",
            f"`lineage export {commit.version} -o {path.name}` writes one.",
        )
    types = _types(path, format)
    columns = []
    for name in header:
        column = known.get(column_key(name))
        stored = "text" if column is None else column.value_type
        role = "attribute" if column is None else column.role
        columns.append(ColumnInfo(name, role, types.get(name, stored)))
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    whole = (
        keys == {"id", *known}
        and hash_file(catalog, path, {}).dataset_hash == commit.body.dataset_hash
    )
    return DataFile(path.name, format, digest, path.stat().st_size, tuple(columns), whole, path)


def _types(path: Path, format: str) -> dict[str, ValueType]:
    """What the file itself says. A masked export holds numbers as text."""
    schema = pl.Schema()
    if format == "parquet":
        schema = pl.scan_parquet(path, glob=False, hive_partitioning=False).collect_schema()
    elif format == "jsonl":
        with path.open("rb") as file:
            schema = pl.read_ndjson(file, infer_schema_length=None).schema
    return {
        name: "integer" if kind.is_integer() else "float" if kind.is_float() else "text"
        for name, kind in schema.items()
    }
