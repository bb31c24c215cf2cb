"""The exported file that a datasheet points to."""

import hashlib
import json
from itertools import chain
from pathlib import Path

import polars as pl

from lineage.errors import InputError, UsageError, listed
from lineage.formats.readers import open_table
from lineage.history.query.preview import hash_file
from lineage.history.records.details import ColumnInfo
from lineage.model.columns import ValueType, column_key
from lineage.release.card.results import DataFile
from lineage.release.card.shapes import Shape, shape_of
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_NUMBERS: tuple[ValueType, ...] = ("integer", "float")
_FORMATS = ("parquet", "jsonl", "csv", "tsv")


def data_file(catalog: Catalog, commit: Commit, path: Path) -> DataFile:
    format = path.suffix[1:].lower()
    if format not in _FORMATS:
        raise UsageError(
            f"a datasheet cannot point to {path.name}",
            f"Export one of: {', '.join(_FORMATS)}. Parquet keeps every cell exactly.",
        )
    read = list(open_table(path, {})[0].columns.values())
    shapes = _shapes(path, format)
    header = list(shapes) or read
    known = {column.key: column for column in commit.body.columns}
    keys = {column_key(name) for name in (*header, *read)}
    # Records for a trainer have the names that they came with, and may lack ids.
    known |= {
        key: known[target.partition(":")[2]]
        for target, names in catalog.column_names.items()
        if target.partition(":")[2] in known
        for key in chain(*names)
        if key not in known
    }
    has_all = {c.key for c in commit.body.columns} <= {known[k].key for k in keys & known.keys()}
    whole = (has_all or "id" not in keys) and _hashes_to(commit, catalog, path)
    if not (whole or ("id" in keys and keys & known.keys())):
        raise InputError(
            f"{path} is not an export of {commit.version}: its columns are {listed(header)}",
            f"`lineage export {commit.version} -o {path.name}` writes one.",
        )
    columns = []
    for name in header:
        column = known.get(column_key(name))
        stored = "text" if column is None else column.value_type
        role = "attribute" if column is None else column.role
        typed: ValueType = next((t for t in _NUMBERS if t == shapes.get(name)), "text")
        columns.append(ColumnInfo(name, role, typed if shapes else stored))
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return DataFile(
        path.name, format, digest, path.stat().st_size, tuple(columns), whole, path, shapes
    )


def _hashes_to(commit: Commit, catalog: Catalog, path: Path) -> bool:
    try:
        return hash_file(catalog, path, {}).dataset_hash == commit.body.dataset_hash
    except InputError:
        return False


def _shapes(path: Path, format: str) -> dict[str, Shape]:
    """What the file itself says of its columns, if it has types. A masked number is text."""
    if format == "jsonl":
        with path.open("rb") as file:
            try:
                found = shape_of(json.loads(line) for line in file if line.strip())
            except (ValueError, RecursionError):
                return {}
        return found if isinstance(found, dict) else {}
    if format != "parquet":
        return {}
    rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    types = rows.collect_schema()
    # One value shows a plain column's type.
    values = {n: pl.nth(at).drop_nulls() for at, n in enumerate(types)}
    values = {n: each if types[n].is_nested() else each.head(1) for n, each in values.items()}
    return {
        n: shape_of(rows.select(each).collect().to_series().to_list()) for n, each in values.items()
    }
