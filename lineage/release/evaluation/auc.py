"""The area under the ROC curve, overall and for subgroups, on rows that may be weighted.

It is the chance that a positive row scores above a negative one, a tie counting half. Scores are
ranked once, so each weighting costs only a few sums.

The subgroup, BPSN and BNSP AUCs are those of Borkan et al. 2019, "Nuanced metrics for measuring
unintended bias with real data for text classification".
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array

BIAS_AUCS = ("subgroup_auc", "bpsn_auc", "bnsp_auc")
_POWER = -5


def dense_ranks(values: pl.Series) -> Array:
    return values.rank("dense").to_numpy().astype(np.int64) - 1


def below(weights: Array) -> Array:
    """The weight under each rank, with half of its own."""
    under: Array = np.cumsum(weights) - weights / 2
    return under


class Ranking:
    """`groups` has each subgroup's rows. An AUC that has no pairs of rows is NaN."""

    def __init__(self, scores: pl.Series, positive: Array, groups: Sequence[Array] = ()) -> None:
        ranks = dense_ranks(scores)
        self._ranks, self._groups = int(ranks.max(initial=0)) + 1, len(groups)
        self._cells = ranks + self._ranks * positive
        if groups:
            self._members = np.concatenate(groups)
            group = np.repeat(np.arange(len(groups)), [len(rows) for rows in groups])
            # A step is a score within one subgroup.
            keys = group * self._ranks + ranks[self._members]
            steps = dense_ranks(pl.Series(keys))
            of_step = np.zeros(int(steps.max(initial=-1)) + 1, np.int64)
            of_step[steps] = keys
            self._step_group, self._step_rank = np.divmod(of_step, self._ranks)
            self._member_cells = steps + len(of_step) * positive[self._members]

    def aucs(self, weights: Array) -> dict[str, Array]:
        """`auc`, and with subgroups each of `BIAS_AUCS` for each of them."""
        negatives, positives = np.bincount(self._cells, weights, 2 * self._ranks).reshape(2, -1)
        beaten, all_negative, all_positive = below(negatives), negatives.sum(), positives.sum()
        auc = {"auc": (positives * beaten).sum() / (all_positive * all_negative)}
        if not self._groups:
            return auc

        def summed(values: Array) -> Array:
            return np.bincount(self._step_group, values, self._groups)

        cells, steps = self._member_cells, len(self._step_group)
        own_negatives, own_positives = np.bincount(
            cells, weights[self._members], 2 * steps
        ).reshape(2, steps)
        negative, positive = summed(own_negatives), summed(own_positives)
        earlier_groups = (np.cumsum(negative) - negative)[self._step_group]
        within = summed(own_positives * (below(own_negatives) - earlier_groups))
        beating = all_positive - below(positives)
        own_negatives_lose = summed(own_negatives * beating[self._step_rank])
        own_positives_win = summed(own_positives * beaten[self._step_rank])
        return auc | {
            "subgroup_auc": within / (positive * negative),
            "bpsn_auc": (own_negatives_lose - within) / (negative * (all_positive - positive)),
            "bnsp_auc": (own_positives_win - within) / (positive * (all_negative - negative)),
        }


def power_mean(aucs: Array) -> float:
    """Of those that are defined. The worst subgroups weigh most."""
    defined = aucs[~np.isnan(aucs)]
    return float(np.mean(defined**_POWER) ** (1 / _POWER)) if len(defined) else np.nan
