"""Levenshtein distances, for chosen pairs or for all."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist, cpdist

from lineage.leakage.arrays import Array, run_starts
from lineage.leakage.search.comparing.sieve import Sieve
from lineage.leakage.search.comparing.texts import Texts

Pairs = tuple[Array, Array, Array]

_CELLS_AT_ONCE = 2_000_000
# Texts are compared in groups of about one length, because a call takes one limit on edits.
_LENGTH_STEP, _SIEVE_STEP = 1.1, 1.25
_PIECE = 192
_WORTH_THREADS = 200_000
# Beyond these a sieve lets most pairs through, or takes longer to make than it saves.
_LONGEST_SIFTED, _LOOSEST_SIFTED, _FEWEST_SIFTED = 150, 0.4, 100
_SIEVE_WIDTH, _SIFTED_AT_ONCE = 4096, 2_000_000
# Aligning one pair by itself costs as much as aligning this many in a matrix.
_DEARER_ALONE = 8


def most_edits(threshold: float, longer: Array) -> Array:
    """Decided in integers: in floats, 3 edits in 10 may fall on either side of 0.3."""
    limit = Fraction(threshold).limit_denominator(1_000_000_000)
    most: Array = (longer.astype(np.int64) * limit.numerator - 1) // limit.denominator
    return most


def is_below(threshold: float, edits: Array, longer: Array) -> Array:
    below: Array = edits <= most_edits(threshold, longer)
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
            workers=-1 if len(pairs) * most > _WORTH_THREADS else 1,
        )
        edits[pairs] = np.where(found > most, longer[pairs], found)
    return edits


def edits_and_lengths(first: pl.Series, second: pl.Series) -> tuple[Array, Array]:
    """The edits between aligned texts, and the length of the longer of each two."""
    lengths = (texts.str.len_chars().to_numpy().astype(np.int64) for texts in (first, second))
    longer = np.maximum(*lengths)
    return edits_between(first.to_numpy(), second.to_numpy(), longer), longer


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


def all_within(reach: float, texts: Texts, others: Texts) -> Iterator[Pairs]:
    """Every pair nearer than `reach`, and a few just beyond: its place in each, and its edits."""
    if not len(texts):
        return
    first, last = others.span(reach, texts)
    sifted = first
    if reach <= _LOOSEST_SIFTED and len(texts) >= _FEWEST_SIFTED:
        sifted = int(np.clip(others.lengths.searchsorted(_LONGEST_SIFTED, "right"), first, last))
    for group in _of_one_length(others.lengths[first:sifted], _SIEVE_STEP):
        for start in range(first + group.start, first + group.stop, _SIEVE_WIDTH):
            tile = others[start : min(start + _SIEVE_WIDTH, first + group.stop)]
            yield from _moved(_sifted(reach, texts, tile), 0, start)
    yield from _moved(_aligned(reach, texts, others[sifted:last]), 0, sifted)


def _sifted(reach: float, texts: Texts, tile: Texts) -> Iterator[Pairs]:
    first, last = texts.span(reach, tile)
    if last - first < _FEWEST_SIFTED:
        yield from _moved(_aligned(reach, texts[first:last], tile), first, 0)
        return
    longest = max(texts.lengths[last - 1], tile.lengths[-1])
    sieve = Sieve(tile, most_edits(reach, np.arange(longest + 1)).clip(0))
    height = _SIFTED_AT_ONCE // max(len(tile), 512)
    for start in range(first, last, height):
        some = slice(start, min(start + height, last))
        places, other_places = sieve.passing(texts, some)
        if len(places) * _DEARER_ALONE > (some.stop - start) * len(tile):
            yield from _moved(_aligned(reach, texts[some], tile), start, 0)
        elif len(places):
            longer = np.maximum(texts.lengths[places], tile.lengths[other_places])
            edits = edits_between(texts.strings[places], tile.strings[other_places], longer, reach)
            near = edits < longer
            yield places[near], other_places[near], edits[near]


def _moved(pairs: Iterator[Pairs], first: int, other_first: int) -> Iterator[Pairs]:
    return ((places + first, others + other_first, edits) for places, others, edits in pairs)


def _aligned(reach: float, texts: Texts, others: Texts) -> Iterator[Pairs]:
    firsts, lasts = others.window(texts.lengths, reach)
    for group in _of_one_length(texts.lengths):
        first, last = firsts[group.start], lasts[group.stop - 1]
        if first == last:
            continue
        most = int(max(texts.lengths[group.stop - 1], others.lengths[last - 1]) * reach) + 1
        for start, edits in _matrices(texts.strings[group], others.strings[first:last], most):
            places, other_places = np.divmod(np.flatnonzero(edits <= most), edits.shape[1])
            yield places + group.start + start, other_places + first, edits[places, other_places]


def nearest_distances(texts: Texts, others: Texts) -> Array:
    """Each text's distance from the nearest other text; infinite if all share its partition."""
    nearest = []
    for start, edits in _matrices(texts.strings, others.strings, None):
        some = texts[start : start + len(edits)]
        distances = edits / np.maximum(some.lengths[:, None], others.lengths)
        distances[some.partition[:, None] == others.partition] = np.inf
        nearest.append(distances.min(axis=1))
    return np.concatenate(nearest)


def _matrices(texts: Array, others: Array, most: int | None) -> Iterator[tuple[int, Array]]:
    choices = others.tolist()
    # Short texts are compared many at a time, in the lanes of one vector.
    height = max(32, _CELLS_AT_ONCE // len(choices))
    for start in range(0, len(texts), height):
        yield (
            start,
            cdist(
                texts[start : start + height].tolist(),
                choices,
                scorer=Levenshtein.distance,
                score_cutoff=most,
                dtype=np.int32,
                workers=-1,
            ),
        )


def _of_one_length(lengths: Array, step: float = _LENGTH_STEP) -> Iterator[slice]:
    starts = run_starts(np.log(lengths) // np.log(step)).tolist()
    return map(slice, starts, [*starts[1:], len(lengths)])
