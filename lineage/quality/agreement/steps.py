"""Whether the classes of some votes are the steps of a scale."""

import numpy as np
import polars as pl

from lineage.errors import InputError
from lineage.model.columns import Task
from lineage.model.kinds.base import kind_of
from lineage.quality.agreement.scale import scale_of
from lineage.quality.arrays import Codes
from lineage.quality.methods.ballots import Ballots

INFERRED = (
    "The labels are numbered and the votes mostly differ by little, so they are taken for a scale. "
    "Settle it with `lineage init --kind ordinal`, or `lineage init --labels A,B,C` for classes."
)
_LONGEST_INFERRED = 101
_STANDARD_ERRORS = 3


def steps_of(task: Task, ballots: Ballots, ordinal: bool = False) -> Codes | None:
    """Each class's place on its scale, from 0. None if there is no order, or it adds nothing.

    Ratings often come without a declaration, and so do classes that are merely numbered. The votes
    tell the two apart.
    """
    kind, classes = kind_of(task), len(ballots.classes)
    is_stated = ordinal or kind.is_ordered
    is_open = kind.is_one_class and not task.labels and classes <= _LONGEST_INFERRED
    if classes < 3 or not (is_stated or is_open):
        return None
    try:
        scale = scale_of(task, ballots.classes, True)
    except InputError:
        return None
    assert scale is not None
    places = range(len(scale.labels))
    steps = ballots.classes.replace_strict(scale.labels, places, return_dtype=pl.Int64).to_numpy()
    return steps if is_stated or _neighbours_are_confused(ballots, np.argsort(steps)) else None


def _neighbours_are_confused(ballots: Ballots, order: Codes) -> bool:
    """Wherever the scale is cut, votes on a row that fall on both sides must surely be the two
    nearest labels more often than those labels' shares explain."""
    counts = ballots.counts()[:, order]
    met = (counts.T @ counts.multiply(1 / ballots.votes_a_row[:, None])).toarray()
    totals = met.sum(axis=0).clip(1)
    for cut in range(1, len(order)):
        across = met[:cut, cut:].sum()
        share = totals[cut - 1] / totals[:cut].sum() * totals[cut] / totals[cut:].sum()
        error = np.sqrt(across * share * (1 - share))
        if met[cut - 1, cut] <= across * share + _STANDARD_ERRORS * error:
            return False
    return True
