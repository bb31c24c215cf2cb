"""Know the columns that `export --soft-labels` added, which say nothing new."""

import polars as pl

from lineage.formats.columns.claims import Claims
from lineage.model.columns import column_key
from lineage.model.kinds.base import classes_in_order, kind_of


def take(claims: Claims) -> list[str]:
    """Take `p_CLASS` and `p_TASK_CLASS`, where they stand beside their task's labels."""
    known = claims.known
    keys = claims.unknown(key for key in claims.free if key.startswith("p_"))
    if not keys or known.contents is None:
        return []
    added = set[str]()
    for key, task in known.tasks.items():
        if key in claims.table.columns and kind_of(task).classifies:
            labels = known.contents.stored_classes(key)
            classes = classes_in_order(labels.filter(labels.ne_missing(task.abstain)), task)
            prefixes = ("p_", f"p_{task.name}_")
            added |= {column_key(prefix + name) for prefix in prefixes for name in classes}
    return claims.take(key for key in keys if key in added and _are_shares(claims.sample[key]))


def _are_shares(cells: pl.Series) -> bool:
    shares = cells.drop_nulls().str.replace(",", ".").cast(pl.Float64, strict=False)
    return shares.is_between(0, 1).all(ignore_nulls=False) is True
