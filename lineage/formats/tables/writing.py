"""What the writers of tables share."""

import json
from collections.abc import Collection
from typing import NamedTuple

import polars as pl

from lineage.model.plain import plain
from lineage.model.structured import text_cells

# Arrow's type for JSON text, which Parquet has too, and which Hugging Face calls `Json`.
JSON = pl.Extension("arrow.json", pl.String)


class Details(NamedTuple):
    """`json_columns` have text that is JSON already. `origin` names the version of an export.

    With `omits_nulls`, a JSON record has no key for an empty cell.
    """

    json_columns: Collection[str] = ()
    origin: str | None = None
    omits_nulls: bool = False


def flat(column: pl.Series) -> pl.Series:
    """Lists, objects and bytes as text, for a format that has none."""
    if column.dtype == JSON:
        return text_cells(column.ext.storage())
    if not (column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration)):
        return column
    values = column.to_list()
    dump = dumps if column.dtype.is_nested() else plain
    return pl.Series(column.name, [v if v is None else dump(v) for v in values], dtype=pl.String)


def json_text(column: pl.Series) -> pl.Series:
    """Each value as JSON, where there is one."""
    wrapped = column.to_frame("v").select(pl.struct("v").struct.json_encode()).to_series()
    inner = wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")
    return inner.set(column.is_null(), None).alias(column.name)


def dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=plain)
