"""Group duplicates so that every two texts of a group match, not just a chain of them."""

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array, run_starts
from lineage.leakage.pairs.lines import comparable_labels


def row_groups(
    rows: pl.DataFrame, members: pl.DataFrame, near: pl.DataFrame, matched: pl.Series
) -> pl.DataFrame:
    """The matched rows that share a group with another, numbered from 1 in the rows' order."""
    numbers = members["number"].to_numpy()
    grouped = (
        members.select(
            "place", group=pl.Series(_unchained_groups(numbers.max() + 1, near)[numbers])
        )
        .filter(pl.col("place").is_in(matched.implode()))
        .filter(pl.len().over("group") > 1)
        .with_columns(pl.col("group").rank("dense").cast(pl.Int64))
        .sort("group", "place")
    )
    own = rows[grouped["place"]]
    return grouped.with_columns(
        own["id"], own["label"], conflict=comparable_labels(own["label"])
    ).with_columns(pl.col("conflict").drop_nulls().n_unique().over("group") > 1)


def _unchained_groups(count: int, pairs: pl.DataFrame) -> Array:
    """Each text's group, named by its first text. In `pairs`, `other` comes before `row`.

    A text joins the group of its nearest earlier match, of those groups that it matches all of.
    """
    groups, sizes = np.arange(count), np.ones(count, np.int64)
    pairs = pairs.sort("row", "distance", "other")
    rows, others = pairs["row"].to_numpy(), pairs["other"].to_numpy()
    starts = run_starts(rows).tolist()
    matched = np.zeros(count, np.int64)
    # Each choice depends on those before it, so this cannot be done on whole columns.
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        theirs = groups[others[start:end]]
        np.add.at(matched, theirs, 1)
        open_groups = theirs[matched[theirs] == sizes[theirs]]
        matched[theirs] = 0
        if len(open_groups):
            groups[rows[start]] = open_groups[0]
            sizes[open_groups[0]] += 1
    return groups
