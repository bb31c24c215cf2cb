"""Cohen's kappa, plain and weighted, for many pairs of annotators at once.

    kappa = 1 - mean distance of the two votes on a row / that of two votes on any rows

The distance is 0 or 1, the difference of the labels' steps (linear), or its square (quadratic).
The interval is the usual symmetric one, on the variance of Fleiss, Cohen and Everitt (1969).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lineage.model.intervals import Z
from lineage.quality.agreement.estimate import TINY, without_disagreement
from lineage.quality.agreement.results import Interval
from lineage.quality.arrays import Codes, Floats, sums


@dataclass(frozen=True, eq=False)
class Tables:
    """The filled cells of pairs' tables: `count` rows got `first` from one and `second` from the
    other. Pairs are numbered from 0, in order."""

    pair: Codes
    first: Codes
    second: Codes
    count: Floats
    classes: int

    @cached_property
    def rows(self) -> Floats:
        return sums(self.pair, self.count)

    def mean(self, by_cell: Floats) -> Floats:
        return sums(self.pair, self.count * by_cell) / self.rows


@dataclass(frozen=True, eq=False)
class Kappas:
    """Each pair's mean distances, and the variance of its kappa."""

    observed: Floats
    expected: Floats
    variance: Floats

    def value(self, pair: int) -> float | None:
        expected = self.expected[pair]
        return float(1 - self.observed[pair] / expected) if expected > TINY else None

    def interval(self, pair: int, rows: int, chance: float) -> Interval | None:
        """`chance` is how often the two would differ by chance."""
        kappa, reach = self.value(pair), Z * float(self.variance[pair]) ** 0.5
        if kappa == 1:
            return without_disagreement(rows, chance)
        if kappa is None or reach < TINY**0.5:
            return None
        return max(-1.0, kappa - reach), min(1.0, kappa + reach)


def plain(tables: Tables) -> Kappas:
    def to_all(own: Codes, other: Codes) -> Floats:
        below, above = _around(tables, own, other, tables.count)
        return (below + above) / tables.rows[tables.pair]

    first, second = tables.first, tables.second
    return _kappas(tables, 1.0 * (first != second), to_all(first, second), to_all(second, first))


def linear(tables: Tables, steps: Floats) -> Kappas:
    def to_all(own: Codes, other: Codes) -> Floats:
        below, above = _around(tables, own, other, tables.count)
        sum_below, sum_above = _around(tables, own, other, tables.count * steps[other])
        return (steps[own] * (below - above) + sum_above - sum_below) / tables.rows[tables.pair]

    first, second = tables.first, tables.second
    distance = np.abs(steps[first] - steps[second])
    return _kappas(tables, distance, to_all(first, second), to_all(second, first))


def quadratic(tables: Tables, steps: Floats) -> Kappas:
    def to_all(own: Floats, other: Floats) -> Floats:
        mean = tables.mean(other)[tables.pair]
        return (own - mean) ** 2 + tables.mean((other - mean) ** 2)[tables.pair]

    first, second = steps[tables.first], steps[tables.second]
    return _kappas(tables, (first - second) ** 2, to_all(first, second), to_all(second, first))


def _kappas(tables: Tables, distance: Floats, first: Floats, second: Floats) -> Kappas:
    """`first` and `second` are the mean distances from a cell's label to the other's votes."""
    observed, expected = tables.mean(distance), tables.mean(first)
    divisor = expected.clip(TINY)
    pull = (observed / divisor)[tables.pair] * (first + second) - distance - observed[tables.pair]
    return Kappas(observed, expected, tables.mean(pull**2) / tables.rows / divisor**2)


def _around(tables: Tables, own: Codes, other: Codes, amounts: Floats) -> tuple[Floats, Floats]:
    """For each cell, its pair's `amounts` where `other` is below its `own` label, and above it."""
    start = tables.pair * tables.classes
    order = np.argsort(start + other, kind="stable")
    keys, running = (start + other)[order], np.concatenate([[0], np.cumsum(amounts[order])])

    def before(key: Codes) -> Floats:
        return running[np.searchsorted(keys, key)]

    below = before(start + own) - before(start)
    return below, before(start + tables.classes) - before(start + own + 1)
