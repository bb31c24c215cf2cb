"""The rows whose votes disagree enough to be looked at again."""

import polars as pl

from lineage.model.columns import Task
from lineage.model.kinds.base import kind_of

# Votes are divided unless more than this share of them give one label.
_CLEAR_MAJORITY = 0.75
# Two numbers are far apart from one standard deviation on, and their own is then this much of it.
_FAR_APART = 0.5**0.5


def disagreement(votes: pl.DataFrame, task: Task) -> pl.DataFrame:
    """id and disagreement of those rows, from their counted votes. The higher, the worse.

    For numbers it is the standard deviation of the row's votes, as a share of that of all votes.
    For other labels it is the share of votes that differ from the leading one.
    """
    if kind_of(task).is_numeric:
        value = pl.col("label").cast(pl.Float64)
        spread = votes.select(value.std(ddof=0)).item() or 1
        rows = votes.group_by("id").agg(disagreement=(value.std() / spread).round(9))
        return rows.filter(pl.col("disagreement") > _FAR_APART)
    counts = votes.group_by("id", "label").len()
    rows = counts.group_by("id").agg(disagreement=1 - pl.col("len").max() / pl.col("len").sum())
    return rows.filter(pl.col("disagreement") >= 1 - _CLEAR_MAJORITY)
