"""Levenshtein distances, for chosen pairs or for all."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist, cpdist

from lineage.leakage.arrays import Array, run_starts
from lineage.leakage.texts import Texts

_CELLS_AT_ONCE = 2_000_000
# Texts are compared in groups of about one length, because a call takes one limit on edits.
_LENGTH_STEP = 1.1
_PIECE = 192


def is_below(threshold: float, edits: Array, longer: Array) -> Array:
    """Decided in integers: in floats, 3 edits in 10 may fall on either side of 0.3."""
    limit = Fraction(threshold).limit_denominator(1_000_000_000)
    below: Array = edits.astype(np.int64) * limit.denominator < longer * limit.numerator
    return below


def edits_between(first: Array, second: Array, longer: Array, reach: float = 1) -> Array:
    """The edits between aligned strings; `longer`, the most there can be, if beyond `reach`."""
    edits = np.empty(len(longer), np.int64)
    order = np.argsort(longer, kind="stable")
    for group in _of_one_length(longer[order]):
        pairs = order[group]
        most = int(longer[pairs[-1]] * reach) + 1
        found = cpdist(
            first[pairs].tolist(),
            second[pairs].tolist(),
            scorer=Levenshtein.distance,
            score_cutoff=most,
            dtype=np.int32,
            workers=-1,
        )
        edits[pairs] = np.where(found > most, longer[pairs], found)
    return edits


def edits_at_most(first: Array, second: Array, longer: Array) -> Array:
    """An upper bound in linear time: the edits between corresponding pieces of the strings."""
    counts = -(-longer // _PIECE)
    pieces = _pieces(first, counts), _pieces(second, counts)
    edits = cpdist(*pieces, scorer=Levenshtein.distance, dtype=np.int32, workers=-1)
    return np.minimum(np.add.reduceat(edits, np.cumsum(counts) - counts), longer)


def _pieces(strings: Array, counts: Array) -> list[str]:
    sizes = (
        -(-len(string) // count) for string, count in zip(strings, counts.tolist(), strict=True)
    )
    return [
        string[start : start + size]
        for string, count, size in zip(strings, counts.tolist(), sizes, strict=True)
        for start in range(0, count * size, size)
    ]


def all_within(reach: float, texts: Texts, others: Texts) -> Iterator[tuple[Array, Array, Array]]:
    """Every pair within `reach`, and a few just beyond: its place in each, and its edits."""
    firsts, lasts = others.window(texts.lengths, reach)
    for group in _of_one_length(texts.lengths):
        first, last = firsts[group.start], lasts[group.stop - 1]
        if first == last:
            continue
        most = int(max(texts.lengths[group.stop - 1], others.lengths[last - 1]) * reach) + 1
        for start, edits in _matrices(texts[group], others[first:last], most):
            places, other_places = np.divmod(np.flatnonzero(edits <= most), edits.shape[1])
            yield places + group.start + start, other_places + first, edits[places, other_places]


def nearest_distances(texts: Texts, others: Texts) -> Array:
    """Each text's distance from the nearest of all the others; infinite if they are all its kin."""
    nearest = []
    for start, edits in _matrices(texts, others, None):
        some = texts[start : start + len(edits)]
        distances = edits / np.maximum(some.lengths[:, None], others.lengths)
        distances[some.kin[:, None] == others.kin] = np.inf
        nearest.append(distances.min(axis=1))
    return np.concatenate(nearest)


def _matrices(texts: Texts, others: Texts, most: int | None) -> Iterator[tuple[int, Array]]:
    choices = others.strings.tolist()
    # Short texts are compared many at a time, in the lanes of one vector.
    height = max(32, _CELLS_AT_ONCE // len(choices))
    for start in range(0, len(texts), height):
        yield (
            start,
            cdist(
                texts.strings[start : start + height].tolist(),
                choices,
                scorer=Levenshtein.distance,
                score_cutoff=most,
                dtype=np.int32,
                workers=-1,
            ),
        )


def _of_one_length(lengths: Array) -> Iterator[slice]:
    starts = run_starts(np.log(lengths) // np.log(_LENGTH_STEP)).tolist()
    return map(slice, starts, [*starts[1:], len(lengths)])
