"""The Parquet tables of a store. `schemas/v1/tables.json` explains each column."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import polars as pl

TableName = Literal["rows", "texts", "attributes", "events", "labels"]

# Types are DuckDB's. `texts` and `attributes` also hold a VARCHAR for each of the user's columns.
TABLES: dict[TableName, dict[str, str]] = {
    "rows": {
        "id": "VARCHAR",
        "change": "VARCHAR",
        "position": "BIGINT",
        "text_hash": "BLOB",
        "content_hash": "BLOB",
        "text_edited": "BOOLEAN",
        "attributes_edited": "BOOLEAN",
        "annotator": "VARCHAR",
        "guideline": "VARCHAR",
        "reason": "VARCHAR",
    },
    "texts": {"id": "VARCHAR"},
    "attributes": {"id": "VARCHAR"},
    "events": {
        "seq": "BIGINT",
        "id": "VARCHAR",
        "task": "VARCHAR",
        "kind": "VARCHAR",
        "label": "VARCHAR",
        "annotator": "VARCHAR",
        "annotator_kind": "VARCHAR",
        "guideline": "VARCHAR",
        "reason": "VARCHAR",
        "labelled_at": "TIMESTAMP",
        "text_hash": "BLOB",
        "old_text": "BOOLEAN",
        "snapshot": "BOOLEAN",
        "target_commit": "VARCHAR",
        "target_seq": "BIGINT",
        "withdrawn": "BOOLEAN",
        "basis": "BLOB",
        "origin_commit": "VARCHAR",
        "origin_seq": "BIGINT",
        "predates": "VARCHAR",
        "erasable": "BOOLEAN",
        "sheet": "VARCHAR",
        "shown_first": "VARCHAR",
    },
    "labels": {
        "id": "VARCHAR",
        "task": "VARCHAR",
        "label": "VARCHAR",
        "old_label": "VARCHAR",
        "status": "VARCHAR",
        "stale": "BOOLEAN",
        "confirmed": "BOOLEAN",
        "votes": "BIGINT",
        "agreeing": "BIGINT",
        "annotators": "VARCHAR[]",
        "guideline": "VARCHAR",
        "reason": "VARCHAR",
        "labelled_at": "TIMESTAMP",
        "retraction_reason": "VARCHAR",
        "rules": "BIGINT",
        "erasable": "BOOLEAN",
    },
}


def column_types(table: TableName, keys: Iterable[str] = ()) -> dict[str, str]:
    return TABLES[table] | dict.fromkeys(keys, "VARCHAR")


def frame_schema(table: TableName, keys: Iterable[str] = ()) -> dict[str, pl.DataType]:
    import polars as pl

    types: dict[str, pl.DataType] = {
        "VARCHAR": pl.String(),
        "VARCHAR[]": pl.List(pl.String),
        "BIGINT": pl.Int64(),
        "BLOB": pl.Binary(),
        "BOOLEAN": pl.Boolean(),
        "TIMESTAMP": pl.Datetime("us"),
    }
    return {name: types[kind] for name, kind in column_types(table, keys).items()}


def conform(frame: pl.DataFrame, table: TableName, keys: Iterable[str] = ()) -> pl.DataFrame:
    """`frame` with exactly the table's columns; those it lacks are null."""
    import polars as pl

    schema = frame_schema(table, keys)
    if not frame.height:
        return pl.DataFrame(schema=schema)
    has = dict(zip(frame.columns, frame.dtypes, strict=True))
    return frame.with_columns(
        (pl.col(name) if name in has else pl.lit(None)).cast(kind).alias(name)
        for name, kind in schema.items()
        if name not in has or has[name] != kind
    ).select(list(schema))
