"""Small operations on arrays that the searches share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Array = NDArray[Any]


def utf8_of(texts: pl.Series) -> tuple[Array, Array]:
    """The texts' bytes end to end, and the edges between them."""
    _, offsets, joined = texts.to_arrow(compat_level=pl.CompatLevel.oldest()).buffers()
    edges = np.frombuffer(offsets, np.int64, len(texts) + 1).copy()
    return np.frombuffer(joined, np.uint8, edges[-1]), edges


def ranges(starts: Array, counts: Array) -> Array:
    """`arange(start, start + count)` for each pair, end to end."""
    places: Array = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    places += np.arange(len(places))
    return places


def run_starts(values: Array) -> Array:
    """Where each run of equal values begins."""
    differs = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return np.flatnonzero(differs)


def distinct(values: Array) -> Array:
    """As `np.unique`, which hashes, and takes many times longer than sorting."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def sums_before(groups: Array, amounts: Array) -> Array:
    """For each line, the sum of the earlier amounts in its run of `groups`."""
    before = np.cumsum(amounts) - amounts
    starts = run_starts(groups)
    within: Array = before - np.repeat(before[starts], np.diff(starts, append=len(groups)))
    return within


def is_among(values: Array, ordered: Array) -> Array:
    if not len(ordered):
        return np.zeros(len(values), bool)
    found: Array = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return found


def portions(sizes: Array, most: float) -> Iterator[slice]:
    """Runs of items whose sizes add up to about `most`; a larger item may end one."""
    starts = run_starts((np.cumsum(sizes) - sizes) // most).tolist()
    return map(slice, starts, [*starts[1:], len(sizes)])
