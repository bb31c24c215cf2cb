"""Confusion matrices that borrow strength from each other.

Annotator j says l of a row of class k with probability softmax over l of

    ability[j] * [k = l] + lean[j, l] + crowd[k, l] + quirk[j, k, l]

On a scale the order takes the quirks' place, as - care[j] * |k - l|, so that a near miss still
speaks for a class, and a reversed scale is read backwards.

Ability and care are normal around the annotators' mean, and the rest around 0. So a newcomer is
taken for an average annotator, and a busy one gets their own matrix. The variances are fixed: votes
without answers say too little about them.
"""

from dataclasses import dataclass

import numpy as np

from lineage.quality.arrays import Floats
from lineage.quality.methods.posteriors import shares_of

# Of what belongs to an annotator as a whole, and of one cell of a matrix.
_OWN_VARIANCE, _CELL_VARIANCE = 0.5, 0.2
_FIRST_ODDS = 3


@dataclass(eq=False)
class _Term:
    """`values` is annotators by classes by labels, of length 1 along what it does not vary by.

    If there is a `pattern` of classes by labels, the term is each annotator's multiple of it.
    """

    values: Floats
    variance: float
    pattern: Floats | None = None

    @property
    def scores(self) -> Floats:
        return self.values if self.pattern is None else self.values * self.pattern

    def update(self, counts: Floats, rates: Floats) -> None:
        """One Newton step for each value, of bounded length."""
        expected = _total(counts) * rates
        slope, curvature, centre = counts - expected, expected, 0.0
        if self.pattern is not None:
            centred = self.pattern - _total(rates * self.pattern)
            slope, curvature = slope * centred, curvature * centred**2
            centre = float(self.values.mean())
        shared = tuple(axis for axis, size in enumerate(self.values.shape) if size == 1)
        slope = slope.sum(shared, keepdims=True) - (self.values - centre) / self.variance
        curvature = curvature.sum(shared, keepdims=True) + 1 / self.variance
        self.values += np.clip(slope / curvature, -1, 1)


class Hierarchy:
    """`rates` is annotators by true classes by labels. `distances` are those of a scale's steps."""

    def __init__(self, annotators: int, classes: int, distances: Floats | None) -> None:
        skill = float(np.log(_FIRST_ODDS * (classes - 1)))
        skills, variance = np.full((annotators, 1, 1), skill), skill * _OWN_VARIANCE
        lean = _Term(np.zeros((annotators, 1, classes)), _OWN_VARIANCE)
        crowd = _Term(np.zeros((1, classes, classes)), _CELL_VARIANCE)
        # The broad terms move first, and leave the cells only what they cannot explain.
        if distances is None:
            quirks = _Term(np.zeros((annotators, classes, classes)), _CELL_VARIANCE)
            self._terms = [_Term(skills, variance, np.eye(classes)), lean, crowd, quirks]
        else:
            care = _Term(skills, _OWN_VARIANCE, -distances / distances.mean())
            self._terms = [care, _Term(0 * skills, variance, np.eye(classes)), lean, crowd]
        self._scores = self._terms[0].scores
        self.rates = shares_of(self._scores)

    def update(self, counts: Floats) -> None:
        """Move towards the rates that these expected counts, shaped like `rates`, call for."""
        for term in self._terms:
            self._scores -= term.scores
            term.update(counts, self.rates)
            self._scores += term.scores
            self.rates = shares_of(self._scores)


def _total(values: Floats) -> Floats:
    totals: Floats = np.einsum("jkl->jk", values)
    return totals[:, :, None]
