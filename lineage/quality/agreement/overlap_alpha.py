"""Krippendorff's alpha for labels that can agree in part: sets, rankings and written answers."""

from collections.abc import Iterator

import numpy as np

from lineage.quality.agreement.alpha import alpha
from lineage.quality.agreement.distances import Overlaps
from lineage.quality.agreement.estimate import Estimate
from lineage.quality.agreement.tallies import Tallies
from lineage.quality.arrays import Codes, Floats, sums

_EXACT_LABELS = 3000
_SAMPLED_PAIRS = 2_000_000
_BLOCK = 250


def alphas(tallies: Tallies, overlaps: Overlaps) -> dict[str, Estimate]:
    observed = np.zeros((len(overlaps.levels), len(tallies.rows)))
    cells = tallies.counts.tocoo()
    for first, second in _cells_of_one_row(cells.row):
        pairs = 2 * cells.data[first] * cells.data[second]
        distances = _between(overlaps, cells.col[first], cells.col[second])
        observed += [sums(cells.row[first], pairs * each, len(tallies.rows)) for each in distances]
    is_exact = np.count_nonzero(tallies.totals) <= _EXACT_LABELS
    expected = (_to_all if is_exact else _to_sample)(overlaps, tallies.totals)
    return {
        level: alpha(tallies, within / tallies.pairs, to_all)
        for level, within, to_all in zip(overlaps.levels, observed, expected, strict=True)
        if to_all.any()
    }


def _cells_of_one_row(row: Codes) -> Iterator[tuple[Codes, Codes]]:
    first, gap = np.arange(len(row)), 1
    while True:
        first = first[first + gap < len(row)]
        first = first[row[first] == row[first + gap]]
        if not len(first):
            return
        yield first, first + gap
        gap += 1


def _to_all(overlaps: Overlaps, totals: Floats) -> Floats:
    own = overlaps.parts[0]
    sizes, used = np.diff(own.indptr), np.flatnonzero(totals)
    expected = np.zeros((len(overlaps.levels), len(totals)))
    for block in np.array_split(used, len(used) // _BLOCK + 1):
        shared = [(own[block] @ parts[used].T).toarray() for parts in overlaps.parts]
        distances = overlaps.distances(shared, sizes[block, None], sizes[used]) * (
            block[:, None] != used
        )
        expected[:, block] = np.average(distances, axis=2, weights=totals[used])
    return expected


def _to_sample(overlaps: Overlaps, totals: Floats) -> Floats:
    """Each vote meets a few others, drawn with a fixed seed."""
    votes = np.repeat(np.arange(len(totals)), totals.astype(np.intp))
    first = np.tile(votes, _SAMPLED_PAIRS // len(votes) + 1)
    distances = _between(overlaps, first, np.random.default_rng(0).permutation(first))
    draws = np.bincount(first, minlength=len(totals)).clip(1)
    return np.array([sums(first, each, len(totals)) / draws for each in distances])


def _between(overlaps: Overlaps, first: Codes, second: Codes) -> Floats:
    own = overlaps.parts[0]
    sizes = np.diff(own.indptr)
    shared = [own[first].multiply(parts[second]).sum(axis=1) for parts in overlaps.parts]
    return np.asarray(overlaps.distances(shared, sizes[first], sizes[second]) * (first != second))
