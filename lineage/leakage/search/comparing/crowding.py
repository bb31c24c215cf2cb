"""Keeping the list of pairs bounded, when thousands of rows all match thousands of texts."""

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array


def most_per_row(counts: Array, weights: Array, max_pairs: int) -> int:
    """The most pairs that any row may keep, and at least one, for all to fit in `max_pairs`.

    A text that `weights` rows share has `counts` pairs. More pairs never raise the answer, so
    trimming along the way gives what trimming once at the end would.
    """
    low, high = 1, int(counts.max(initial=1))
    while low < high:
        middle = (low + high + 1) // 2
        fits = np.minimum(counts, middle) @ weights <= max_pairs
        low, high = (middle, high) if fits else (low, middle - 1)
    return low


def nearest_pairs(pairs: pl.DataFrame, weights: Array, max_pairs: int) -> pl.DataFrame:
    """`pairs` of `row` and `other`, without the farthest of the rows that have too many."""
    counts = np.bincount(pairs["row"].to_numpy(), minlength=len(weights))
    if counts @ weights <= max_pairs:
        return pairs
    most = most_per_row(counts, weights, max_pairs)
    return pairs.sort("row", "distance", "other").filter(pl.int_range(pl.len()).over("row") < most)
