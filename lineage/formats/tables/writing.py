"""What the writers of tables share."""

import json
from collections.abc import Collection
from typing import NamedTuple

import polars as pl

from lineage.model.plain import plain


class Details(NamedTuple):
    """`json_columns` have text that is JSON already. `origin` names the version of an export."""

    json_columns: Collection[str] = ()
    origin: str | None = None


def flat(column: pl.Series) -> pl.Series:
    """Lists, objects and bytes as text, for a format that has none."""
    if not (column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration)):
        return column
    values = column.to_list()
    dump = dumps if column.dtype.is_nested() else plain
    return pl.Series(column.name, [v if v is None else dump(v) for v in values], dtype=pl.String)


def dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=plain)
