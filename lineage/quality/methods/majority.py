"""Majority vote: a row's label is the class with the most votes, and P(k) is k's share of them.

On a scale it is the median, as the row's everyday label is.
"""

import numpy as np

from lineage.quality.arrays import Codes, Floats
from lineage.quality.methods.ballots import Ballots


def winners(ballots: Ballots, steps: Codes | None = None) -> tuple[Codes, Floats]:
    """Each row's class, or -1 for a tie, and its share. No table of rows by classes is made."""
    winner, votes = _pluralities(ballots) if steps is None else _medians(ballots, steps)
    shares = votes / ballots.votes_a_row
    winner[ballots.anchored], shares[ballots.anchored] = ballots.anchor[ballots.anchored], 1
    return winner, shares


def _medians(ballots: Ballots, steps: Codes) -> tuple[Codes, Codes]:
    ascending = ballots.label[np.lexsort((steps[ballots.label], ballots.row))]
    sizes = ballots.votes_a_row
    starts = np.cumsum(sizes) - sizes
    low, high = ascending[starts + (sizes - 1) // 2], ascending[starts + sizes // 2]
    votes = (np.bincount(ballots.row[ballots.label == each[ballots.row]]) for each in (low, high))
    return np.where(low == high, low, -1), np.maximum(*votes)


def _pluralities(ballots: Ballots) -> tuple[Codes, Codes]:
    rows, _, classes = ballots.shape
    cells, counts = np.unique(ballots.cell, return_counts=True)
    row, label = np.divmod(cells, classes)
    most = np.zeros(rows, counts.dtype)
    np.maximum.at(most, row, counts)
    leading = counts == most[row]
    winner = np.empty(rows, np.intp)
    winner[row[leading]] = label[leading]
    winner[np.bincount(row[leading], minlength=rows) > 1] = -1
    return winner, most
