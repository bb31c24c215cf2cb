"""Confusion matrices that borrow strength from each other.

Annotator j says l of a row of class k with probability softmax over l of

    crowd[k, l] + ability[j] * [k = l] + sharpness[j] * crowd[k, l] + lean[j, l] + quirk[j, k, l]

Each of an annotator's four kinds of term is normal around 0, with a variance that is estimated from
the crowd. So a newcomer is taken for an average annotator, and a busy one gets their own matrix.

Each update is one Newton step of a generalized linear mixed model, with the variances moved to
(sum of squares) / (effective number of parameters):

Schall (1991), Estimation in generalized linear models with random effects. Biometrika 78(4).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lineage.quality.arrays import Floats
from lineage.quality.methods.posteriors import shares_of

# What is believed of each variance beforehand, and how many parameters that is worth.
_VARIANCE = 0.3
_VARIANCE_WEIGHT = 4


class Hierarchy:
    """`rates` is annotators by true classes by labels. `accuracy` is a guess at the crowd's."""

    def __init__(self, annotators: int, classes: int, votes: int, accuracy: float) -> None:
        self._diagonal = np.eye(classes) - 1 / classes
        self._usual_skill = np.log((classes - 1) * accuracy / (1 - accuracy))
        self._crowd = self._usual_skill * self._diagonal
        self._own = np.zeros((annotators, classes, classes))
        # A term with far less than a vote to go on would only let a row confirm its own class.
        lean_ceiling, quirk_ceiling = votes / annotators / np.array([classes, classes**2])
        self._crowd_ceiling = votes / classes**2
        # Unbounded, ability and sharpness could cancel out and leave the crowd's cells magnified.
        skill_ceiling = max(1, (self._usual_skill / 2) ** 2)
        self._ceilings = np.array([skill_ceiling, skill_ceiling, lean_ceiling, quirk_ceiling])
        self._variances = np.minimum(_VARIANCE, self._ceilings)
        self._crowd_variance = min(_VARIANCE, self._crowd_ceiling)
        self.rates = shares_of(self._crowd + self._own)

    def update(self, counts: Floats) -> None:
        """Move towards the rates that these expected counts, shaped like `rates`, call for."""
        classes = counts.shape[1]
        quirk_variance = self._variances[3]
        expected = (_total(counts) + 1e-9) * self.rates
        # The quirks are integrated out, which leaves the other terms less to go on.
        damping = 1 + quirk_variance * expected
        information = _Information.of(expected / damping)
        score = (counts - expected * (1 - self._own + _total(self.rates * self._own))) / damping
        score -= information.shares * _total(score)

        patterns = self._patterns()
        variances = self._variances[[0, 1, *[2] * classes]]
        covariance = np.linalg.inv(information.about(patterns) + np.diag(1 / variances))
        terms = np.einsum("jab,jb->ja", covariance, _projected(score, patterns))
        explained = np.tensordot(terms[:, :2], patterns, 1) + terms[:, None, 2:]
        score -= information.times(explained)
        quirks = quirk_variance * score
        step = explained + quirks - self._own
        self._own += step / np.maximum(1, np.abs(step).max(axis=(1, 2), keepdims=True))

        shift = self._move_crowd(score.sum(axis=0), information.weights.sum(axis=0))
        self._own -= quirk_variance * information.times(shift)
        self.rates = shares_of(self._crowd + self._own)

        learnt = 1 - np.einsum("jaa->ja", covariance) / variances
        left_to_quirks = 1 - learnt.sum(axis=1) / (classes * (classes - 1))
        learnt_quirks = quirk_variance * information.traces() @ left_to_quirks
        squares = np.append(_by_kind(terms**2), np.sum(quirks**2))
        parameters = np.append(_by_kind(learnt), learnt_quirks)
        self._variances = _variance(squares, parameters, self._ceilings)

    def _patterns(self) -> Floats:
        """What ability and sharpness multiply, at one size. The crowd's own lean is left out."""
        confusions = self._crowd - self._crowd.mean(axis=0)
        size = np.linalg.norm(self._diagonal) / (np.linalg.norm(confusions) + 1e-9)
        return np.stack([self._diagonal, size * confusions])

    def _move_crowd(self, score: Floats, information: Floats) -> Floats:
        """Its cells are normal around even errors, at a skill that is normal(the guess, 1)."""
        diagonal, variance = self._diagonal, self._crowd_variance
        skill = (np.sum(self._crowd * diagonal) + variance * self._usual_skill) / (
            np.sum(diagonal**2) + variance
        )
        uncertainty = 1 / (information + 1 / variance)
        departures = self._crowd - skill * diagonal
        shift: Floats = np.clip((score - departures / variance) * uncertainty, -1, 1)
        self._crowd += shift - shift.mean(axis=1, keepdims=True)
        learnt = np.sum(1 - uncertainty / variance) * (1 - 1 / len(diagonal))
        squares = np.sum((departures + shift) ** 2)
        self._crowd_variance = float(_variance(squares, learnt, self._crowd_ceiling))
        return shift


def _variance(squares: ArrayLike, parameters: ArrayLike, ceiling: ArrayLike) -> Floats:
    believed = _VARIANCE_WEIGHT * _VARIANCE
    estimate = np.add(squares, believed) / np.add(parameters, _VARIANCE_WEIGHT)
    return np.asarray(np.minimum(estimate, ceiling))


@dataclass(frozen=True)
class _Information:
    """For each annotator and true class, the matrix diag(weights) - weights * shares'."""

    weights: Floats
    shares: Floats

    @classmethod
    def of(cls, weights: Floats) -> "_Information":
        return cls(weights, weights / _total(weights))

    def times(self, values: Floats) -> Floats:
        return self.weights * (values - _total(self.shares * values))

    def traces(self) -> Floats:
        traces: Floats = np.einsum("jkl,jkl->j", self.weights, 1 - self.shares)
        return traces

    def about(self, patterns: Floats) -> Floats:
        """For each annotator, the information about their ability, sharpness and leans."""
        annotators, classes, _ = self.weights.shape
        matrix = np.empty((annotators, classes + 2, classes + 2))
        for n, pattern in enumerate(patterns):
            matrix[:, n] = matrix[:, :, n] = _projected(self.times(pattern), patterns)
        matrix[:, 2:, 2:] = -self.weights.transpose(0, 2, 1) @ self.shares
        leans = np.arange(2, classes + 2)
        matrix[:, leans, leans] += np.einsum("jkl->jl", self.weights)
        return matrix


def _projected(values: Floats, patterns: Floats) -> Floats:
    """Each annotator's table, summed along the two patterns and then for each label."""
    return np.hstack(
        [np.tensordot(values, patterns, ((1, 2), (1, 2))), np.einsum("jkl->jl", values)]
    )


def _by_kind(terms: Floats) -> Floats:
    return np.add.reduceat(terms.sum(axis=0), [0, 1, 2])


def _total(values: Floats) -> Floats:
    totals: Floats = np.einsum("jkl->jk", values)
    return totals[:, :, None]
