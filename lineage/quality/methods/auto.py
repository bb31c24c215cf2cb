"""The default: Dawid-Skene with a hierarchy of annotators, and calibrated confidence.

    P(row's class is k | its votes)  is proportional to  p[k] * prod over its votes of e[j, k, l]

as in Dawid and Skene (1979), but EM takes e from `hierarchy.py`. Nothing is set per dataset.

Left alone, EM explains errors that annotators share by changing what the classes mean, and then
does worse than a count. So what it learns of an annotator is held near to what the plain shares of
the votes say of them, and the more firmly the fewer votes they gave.

`calibration.py` tempers the final posteriors only. Were e learnt from tempered ones, every step
would hand rows of a common class to the rare ones, until these meant the same as it does.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lineage.errors import InputError
from lineage.model import progress
from lineage.quality.arrays import Codes, Floats, Mask, sums
from lineage.quality.methods.ballots import Ballots
from lineage.quality.methods.calibration import calibrated
from lineage.quality.methods.hierarchy import Hierarchy
from lineage.quality.methods.posteriors import log, normalized, vote_shares

_MOST_CLASSES = 1200
# On a longer scale the fit comes to copy one annotator, and the median is nearer the truth.
LONGEST_SCALE = 11
# If the annotators' matrices would have more cells, annotators share them.
_MOST_RATES = 1_000_000
_FEWEST_GROUPS, _MOST_GROUPS = 3, 64
# Where EM still moves after so many steps, it is drifting in directions that the votes hardly fix.
_MOST_STEPS = 200
_MOVE_A_ROW = 5e-4
_FEWEST_STEPS = 5
# An annotator with so many votes is judged half by the fit, and half by the votes' shares.
_HELD_VOTES = 20


@dataclass(frozen=True, eq=False)
class Auto:
    """`confusion` is None where annotators had to share matrices."""

    posteriors: Floats
    priors: Floats
    confusion: Floats | None
    converged: bool


def fit(given: Ballots, steps: Codes | None = None) -> Auto:
    """There must be two classes, and a row with two votes. `steps` places the classes on a scale.

    Votes without a name count as those of one annotator, who may vote often on a row.
    """
    rows, annotators, classes = given.shape
    if classes > _MOST_CLASSES:
        raise InputError(
            f"{classes:,} classes are too many for auto: the limit is {_MOST_CLASSES:,}",
            "Use --method glad or --method majority.",
        )
    is_pooled = annotators > _FEWEST_GROUPS and annotators * classes**2 > _MOST_RATES
    ballots = _pooled(given) if is_pooled else given
    answers = ballots.answers
    distances = None if steps is None else np.abs(steps[:, None] - steps).astype(np.float64)
    posteriors = vote_shares(ballots)
    plain_counts = answers.given.T @ posteriors
    held = 1 / (1 + (np.bincount(ballots.annotator) / _HELD_VOTES) ** 2)[answers.annotator, None]
    outside = None if steps is None else _outside_the_votes(ballots, steps)
    hierarchy = Hierarchy(len(ballots.annotators), classes, distances)
    with progress.step("Weighing the votes") as advance:
        for step in range(1, _MOST_STEPS + 1):
            counts = (1 - held) * (answers.given.T @ posteriors) + held * plain_counts
            hierarchy.update(answers.as_matrices(counts))
            priors = (np.einsum("ik->k", posteriors) + 1) / (rows + classes)
            log_joint = answers.given @ log(answers.picked(hierarchy.rates)) + log(priors)
            if outside is not None:
                log_joint -= outside
            before, (posteriors, _) = posteriors, normalized(ballots, log_joint)
            advance(1)
            converged = bool(np.abs(posteriors - before).sum() < _MOVE_A_ROW * rows)
            if converged and step >= _FEWEST_STEPS:
                break
    posteriors = calibrated(ballots, log_joint, priors, hierarchy.rates)
    return Auto(posteriors, priors, None if is_pooled else hierarchy.rates, converged)


def _outside_the_votes(ballots: Ballots, steps: Codes) -> Mask:
    """Rows by classes: the steps above or below all of a row's votes, if it has three or more.

    They lose 1 in log-odds. Otherwise the whole scale may slide, until three votes of 3 mean 2.
    """
    said, starts = steps[ballots.label], np.cumsum(ballots.votes_a_row) - ballots.votes_a_row
    low, high = (extreme.reduceat(said, starts)[:, None] for extreme in (np.minimum, np.maximum))
    return np.asarray(((steps < low) | (steps > high)) & (ballots.votes_a_row[:, None] >= 3))


def _pooled(ballots: Ballots) -> Ballots:
    """The same votes, credited to groups of annotators who agree with others about as often."""
    agreeing = sums(ballots.annotator, ballots.tallies.ravel()[ballots.cell] - 1)
    others = sums(ballots.annotator, ballots.votes_a_row[ballots.row].astype(np.float64) - 1)
    usual, weight = agreeing.sum() / others.sum(), 3 * others.sum() / len(ballots.row)
    score = (agreeing + weight * usual) / (others + weight)
    groups = np.clip(_MOST_RATES // len(ballots.classes) ** 2, _FEWEST_GROUPS, _MOST_GROUPS)
    bounds = np.quantile(score[ballots.annotator], np.arange(1, groups) / groups)
    used, group = np.unique(np.searchsorted(bounds, score), return_inverse=True)
    return replace(ballots, annotators=pl.Series(used), annotator=group[ballots.annotator])
