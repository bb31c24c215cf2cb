"""Fleiss' kappa, for any number of votes a row.

    kappa = (raw - chance) / (1 - chance)

`raw` is the mean over rows of the share of pairs of votes that agree. `chance` is the sum of the
labels' squared shares, each the mean over rows of its share of the row's votes. Every row weighs
the same, so with equal numbers of votes this is the kappa of Fleiss (1971).
"""

import numpy as np
from scipy.special import betaincinv

from lineage.quality.agreement.estimate import MISS, TINY, Estimate, beyond_chance
from lineage.quality.agreement.results import Interval
from lineage.quality.agreement.tallies import Tallies


def fleiss(tallies: Tallies) -> Estimate:
    """There must be two labels."""
    rows = len(tallies.rows)
    shares = tallies.counts.T @ (1 / tallies.votes) / rows
    return beyond_chance(tallies, tallies.disagreement, 1 - tallies.mean(shares), np.ones(rows))


def raw_agreement(tallies: Tallies) -> tuple[float, Interval]:
    """The interval is Jeffreys', for as many trials as would give the rows' own variance."""
    agreement = 1 - tallies.disagreement
    raw, trials = float(agreement.mean()), float(len(agreement))
    if agreement.var() > TINY:
        trials *= raw * (1 - raw) / agreement.var()
    low, high = betaincinv(raw * trials + 0.5, (1 - raw) * trials + 0.5, [MISS / 2, 1 - MISS / 2])
    return raw, (min(raw, float(low)), max(raw, float(high)))
