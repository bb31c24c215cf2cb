"""A coefficient 1 - observed / expected disagreement, and its interval.

Rows are the sample, and the annotators are fixed. The standard error comes from each row's
influence (the delta method), so nothing is drawn at random. The interval is made on Fisher's z
scale, which keeps it below 1 and lets it reach further down than up.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from lineage.quality.agreement.results import Interval
from lineage.quality.agreement.tallies import Tallies
from lineage.quality.arrays import Floats

# How often an interval may miss.
MISS = 0.05
# Less than this is rounding error.
TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Estimate:
    """`influence` is each row's. `chance` is how often two votes would differ by chance."""

    value: float
    influence: Floats
    chance: float

    def interval(self, miss: float = MISS) -> Interval | None:
        variance = float(np.sum(self.influence**2))
        return interval(self.value, variance, len(self.influence), self.chance, miss)


def beyond_chance(
    tallies: Tallies, observed: Floats, expected: Floats, weights: Floats, shrink: float = 1
) -> Estimate:
    """Each row's votes lie `observed` from each other, and `expected` from all votes."""
    shares = weights / weights.sum()
    mean_observed, mean_expected = np.sum(shares * observed), np.sum(shares * expected)
    ratio = mean_observed / mean_expected
    pull = 2 * ratio * (expected - mean_expected) - (observed - mean_observed)
    influence = shrink * shares * pull / mean_expected
    return Estimate(float(1 - shrink * ratio), influence, tallies.chance_disagreement)


def interval(
    value: float, variance: float, rows: int, chance: float, miss: float = MISS
) -> Interval | None:
    """None where the rows are too few, or too alike, to say how far the value might be off."""
    if rows < 2:
        return None
    if value > 1 - TINY:
        return without_disagreement(rows, chance, miss)
    if variance < TINY**2 or value < TINY - 1:
        return None
    error = math.sqrt(variance * rows / (rows - 1))
    reach = stdtrit(rows - 1, 1 - miss / 2) * error / (1 - value**2)
    return math.tanh(math.atanh(value) - reach), math.tanh(math.atanh(value) + reach)


def without_disagreement(rows: int, chance: float, miss: float = MISS) -> Interval:
    """From the exact binomial bound on how common a row could be that was never seen."""
    return max(-1.0, 1 - (1 - (miss / 2) ** (1 / rows)) / chance), 1.0
