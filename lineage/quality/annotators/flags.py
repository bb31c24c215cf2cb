"""Flag annotators who seem to answer without regard to the text.

Suppose that an annotator knows the answer on a share of the rows, and guesses on the rest in any
way that they like. The share is the slope of their answers on the reference's probabilities.
They are suspected when it is below a quarter of their colleagues', and pure guessing explains
their answers far better than being a weak colleague does. How far grows with the number of
annotators, so that a large crowd raises no more false alarms than a small team.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from lineage.quality.agreement.estimate import MISS, TINY
from lineage.quality.annotators.others import Reference, reference
from lineage.quality.annotators.results import Flag
from lineage.quality.arrays import Codes, Floats, Mask, sums
from lineage.quality.methods.ballots import Ballots
from lineage.quality.methods.dawid_skene import DawidSkene

# As parts of what colleagues know, which is taken to be at least half of the rows.
_WEAK, _NEXT_TO_NOTHING, _LEAST_USUAL = 0.6, 0.25, 0.5
NEARLY_ALWAYS = 0.95
_LEAST_KAPPA, ENOUGH_VOTES = 0.1, 100
LEAD_ON_GOLD = 2
_GUESS_STEPS = 30
_PATTERN_CHANCE, _PATTERN_STRENGTH = 1e-4, 0.1


@dataclass(frozen=True, eq=False)
class _Trial:
    """By annotator. The `unbacked` hardly agree with the reference, whoever is at fault."""

    votes: Floats
    guessing: Mask
    constant: Mask
    unbacked: Mask


def flags_of(
    fit: DawidSkene, heard: Mask, gold: Codes, others: Reference
) -> tuple[dict[int, Flag], list[int]]:
    """By annotator's number; and the undecided, who agree with nobody, and nor do their partners.

    Of two who only disagree, a fit believes either. So a suspect is tried again, on the word of
    those whom somebody agrees with.
    """
    ballots = fit.ballots
    first = _trial(ballots, others)
    doubted = first.guessing | (first.unbacked & (first.votes >= ENOUGH_VOTES))
    if not doubted.any():
        return {}, []
    witnesses = reference(fit, heard & ~(first.guessing | first.unbacked)[ballots.annotator], gold)
    second = _trial(ballots, witnesses)
    # The crowd is no judge of someone who beats it on the gold rows.
    tested = (gold >= 0) & (others.consensus >= 0)
    lead = np.bincount(ballots.annotator, tested & (ballots.label == gold))
    lead -= np.bincount(ballots.annotator, tested & (others.consensus == gold))
    flagged = first.guessing & (second.guessing | first.constant) & (lead < LEAD_ON_GOLD)
    expected = np.where(gold >= 0, gold, witnesses.consensus)
    flags: dict[int, Flag] = {}
    for number in np.flatnonzero(flagged).tolist():
        own = (ballots.annotator == number) & (expected >= 0)
        flags[number] = (
            "constant" if first.constant[number] else _kind(ballots.label[own], expected[own])
        )
    # Whoever has only flagged partners is not in doubt.
    has_partner = ballots.others(heard & ~flagged[ballots.annotator]) > 0
    unsettled = np.bincount(ballots.annotator, has_partner & ~witnesses.judged) > first.votes / 2
    return flags, np.flatnonzero(doubted & ~flagged & unsettled).tolist()


def _trial(ballots: Ballots, against: Reference) -> _Trial:
    _, annotators, classes = ballots.shape
    who, answer = ballots.annotator[against.judged], against.answer[against.judged]
    cell = who * classes + ballots.label[against.judged]

    def by_label(weights: Floats) -> Floats:
        return sums(cell, weights, annotators * classes).reshape(annotators, classes)

    def as_shares(table: Floats) -> Floats:
        return np.asarray(table / table.sum(axis=1, keepdims=True).clip(TINY))

    given = by_label(np.ones(len(who)))
    votes, habits = given.sum(axis=1), as_shares(given)
    together = sums(who, answer, annotators) - np.sum(habits * against.totals, axis=1)
    spread = sums(ballots.annotator, against.squares)
    spread -= np.sum(against.totals**2, axis=1) / votes.clip(1)
    colleagues = (together.sum() - together) / (spread.sum() - spread).clip(1)
    usual = colleagues.clip(_LEAST_USUAL, 1)

    # The weak colleague's way of guessing is fitted by EM, so that no habit tells against them.
    knows, guesses = _WEAK * usual[who], habits
    for _ in range(_GUESS_STEPS):
        guessed = (1 - knows) * guesses.ravel()[cell]
        chance = knows * answer + guessed
        guesses = as_shares(by_label(guessed / chance))
    evidence = sums(who, np.log(habits.ravel()[cell] / chance), annotators)
    is_sure = evidence > math.log(max(1, int(np.count_nonzero(votes))) / MISS)
    return _Trial(
        votes,
        guessing=is_sure & (together < _NEXT_TO_NOTHING * usual * spread),
        constant=habits.max(axis=1) >= NEARLY_ALWAYS,
        unbacked=together < _LEAST_KAPPA * votes * (1 - np.sum(habits**2, axis=1)),
    )


def _kind(said: Codes, expected: Codes) -> Flag:
    """Answers that depend on the row, and yet are wrong, come from labels mixed up."""
    if not len(said):
        return "random"
    down, across = (np.unique(each, return_inverse=True)[1] for each in (expected, said))
    table = np.zeros((down.max() + 1, across.max() + 1))
    np.add.at(table, (down, across), 1)
    independent = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(down)
    statistic = np.sum((table - independent) ** 2 / independent)
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    is_strong = statistic - freedom > _PATTERN_STRENGTH * len(down) * (min(table.shape) - 1)
    is_sure = freedom > 0 and chdtrc(freedom, statistic) < _PATTERN_CHANCE
    return "contrary" if is_strong and is_sure else "random"
