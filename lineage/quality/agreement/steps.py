"""Whether the classes of some votes are the steps of a scale."""

import numpy as np
import polars as pl

from lineage.errors import InputError
from lineage.model.columns import Task
from lineage.model.kinds.base import kind_of
from lineage.quality.agreement.scale import scale_of
from lineage.quality.agreement.voters import BY_PERSON, answers, people_suffice
from lineage.quality.arrays import Codes
from lineage.quality.methods.ballots import Ballots

INFERRED = (
    "The labels are numbered and the votes mostly differ by little, so they are taken for a scale. "
    "Settle it with `lineage init --kind ordinal`, or `lineage init --labels A,B,C` for classes."
)
_LONGEST_INFERRED = 101
_STANDARD_ERRORS = 3


def shows_scale(task: Task, latest: pl.DataFrame) -> bool:
    """Whether the undeclared labels of these votes are ratings. Every command asks this, of all of
    a version's rows, so that they read a task alike.

    Ratings often come without a declaration, and so do classes that are merely numbered. The votes
    tell the two apart.
    """
    kind = kind_of(task)
    if kind.is_ordered or not kind.is_one_class or task.labels:
        return False
    labels = latest["label"].drop_nulls().unique()
    labels = labels.filter(labels.ne_missing(task.abstain))
    if len(labels) > _LONGEST_INFERRED or steps_of(task, labels) is None:
        return False
    votes = answers(latest, task)
    ballots = Ballots.of(votes.filter(BY_PERSON) if people_suffice(votes) else votes)
    steps = steps_of(task, ballots.classes)
    return steps is not None and _neighbours_are_confused(ballots, np.argsort(steps))


def steps_of(task: Task, classes: pl.Series) -> Codes | None:
    """Each class's place on its scale, from 0. None if there is no order, or it adds nothing."""
    if len(classes) < 3:
        return None
    try:
        scale = scale_of(task, classes, True)
    except InputError:
        return None
    assert scale is not None
    places = range(len(scale.labels))
    return classes.replace_strict(scale.labels, places, return_dtype=pl.Int64).to_numpy()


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
