"""How well groups of rows predict a label out of fold, and whether chance could do as well.

Each row's label is predicted from the other rows of its group: their mean, drawn towards the mean
of all by some imaginary rows. A class is a one-hot vector, so the error is Brier's. With y centred,
S and Q a group's sums of y and |y|², n its size and d = n - 1 + imaginary rows, that error is

    (1 + 1/d)² Q - (2 (d + 1) - n) |S|² / d²
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lineage.leakage.arrays import Array, run_starts

_IMAGINARY_ROWS = (1, 8, 64)
_FOLDS = 5
_CELLS_AT_ONCE = 400_000
_ENOUGH_AS_GOOD = 20


@dataclass(frozen=True)
class Target:
    """Class numbers below `classes`; or, if that is 0, numbers."""

    values: Array
    classes: int

    def of(self, rows: Array) -> Self:
        return type(self)(self.values[rows], self.classes)


class GroupingScorer:
    """Scores orderings of one target against the best of several groupings."""

    def __init__(self, groupings: Sequence[Array], target: Target) -> None:
        self._groupings = [_renumbered(groups) for groups in groupings]
        self._sizes = [np.bincount(groups) for groups in self._groupings]
        self._classes = target.classes
        if target.classes:
            self.labels = target.values
            self._shares = np.bincount(self.labels, minlength=target.classes) / len(self.labels)
            self._variance = 1 - self._shares @ self._shares
        else:
            self.labels = target.values - target.values.mean()
            self._variance = self.labels.var()

    def explained(self, labels: Array) -> Array:
        """[grouping, ordering]: the share of the variance explained, for each line of `labels`."""
        errors = []
        for groups, sizes in zip(self._groupings, self._sizes, strict=True):
            squares, sums = self._moments(groups, sizes, labels)
            divisors = sizes[:, None] - 1.0 + _IMAGINARY_ROWS
            of_sums = (2 * (divisors + 1) - sizes[:, None]) / divisors**2
            errors.append((squares @ (1 + 1 / divisors) ** 2 - sums @ of_sums).min(axis=1))
        explained: Array = 1 - np.array(errors) / max(self._variance * labels.shape[1], 1e-12)
        return explained

    def _moments(self, groups: Array, sizes: Array, labels: Array) -> tuple[Array, Array]:
        """Q and |S|², as [ordering, group]."""
        shape = len(labels), len(sizes)
        count, classes = shape[0] * shape[1], self._classes
        places = (np.arange(len(labels))[:, None] * len(sizes) + groups).ravel()
        flat = labels.ravel()
        if not classes:
            sums = np.bincount(places, flat, count).reshape(shape)
            return np.bincount(places, flat**2, count).reshape(shape), sums**2
        cells = places * classes + flat
        if count * classes <= 4 * len(cells):
            table = np.bincount(cells, minlength=count * classes).reshape(count, -1).astype(float)
            expected, agreeing = table @ self._shares, np.einsum("gk,gk->g", table, table)
        else:
            cells.sort()
            firsts = run_starts(cells)
            repeats = np.diff(firsts, append=len(cells))
            expected = np.bincount(places, self._shares[flat], count)
            agreeing = np.bincount(cells[firsts] // classes, repeats**2.0, count)
        expected, agreeing = expected.reshape(shape), agreeing.reshape(shape)
        chance = 1 - self._variance
        squares = sizes * (1 + chance) - 2 * expected
        return squares, agreeing - 2 * sizes * expected + sizes**2 * chance


def p_value(scorer: GroupingScorer, most_shuffles: int, random: np.random.Generator) -> float:
    """The chance of so good a score from shuffled labels, choice of grouping included.

    Shuffling stops once enough have done as well (Besag and Clifford, Biometrika 78(2), 1991).
    """
    labels = scorer.labels
    observed = scorer.explained(labels[None]).max() - 1e-9
    as_good: list[int] = []
    done = 0
    while done < most_shuffles:
        size = min(most_shuffles - done, 100, max(1, _CELLS_AT_ONCE // len(labels)))
        scores = scorer.explained(random.permuted(np.tile(labels, (size, 1)), axis=1)).max(axis=0)
        as_good += (np.flatnonzero(scores >= observed) + done + 1).tolist()
        if len(as_good) >= _ENOUGH_AS_GOOD:
            return _ENOUGH_AS_GOOD / as_good[_ENOUGH_AS_GOOD - 1]
        done += size
    return (len(as_good) + 1) / (most_shuffles + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false alarm among them is at most the level."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted: list[float] = np.minimum(np.maximum.accumulate(scaled), 1)[order.argsort()].tolist()
    return adjusted


def accuracy(groups: Array, target: Target, random: np.random.Generator) -> float:
    """Of guessing the commonest class of a row's group in the other folds, else the commonest."""
    labels, classes = target.values, target.classes
    shares = np.bincount(labels) / (len(labels) + 1)
    cells = _renumbered(groups) * classes + labels
    folds = random.permutation(len(labels)) % _FOLDS
    known, places = np.unique(cells, return_inverse=True)
    held = np.bincount(places * _FOLDS + folds, minlength=len(known) * _FOLDS).reshape(-1, _FOLDS)
    owners, answers = np.divmod(known, classes)
    firsts, commonest = run_starts(owners), answers == shares.argmax()
    # Ties go to the commoner class, and then to the first.
    preference = np.lexsort((-np.arange(len(shares)), shares)).argsort()[answers]
    right = 0
    for tested in held.T:
        support = (held.sum(axis=1) - tested) * classes + preference
        best = np.maximum.reduceat(support, firsts)[owners]
        right += int(tested[np.where(best >= classes, support == best, commonest)].sum())
    return right / len(labels)


def _renumbered(groups: Array) -> Array:
    numbers: Array = (np.cumsum(np.bincount(groups) > 0) - 1)[groups]
    return numbers
