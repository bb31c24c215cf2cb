"""Annotators whose answers do not follow the rows.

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
from lineage.quality.annotators.others import Mask, Reference, reference
from lineage.quality.annotators.results import Flag
from lineage.quality.methods.ballots import Ballots, Codes, Floats, sums
from lineage.quality.methods.dawid_skene import DawidSkene

# As parts of what colleagues know, which is taken to be at least half of the rows.
_WEAK, _NEXT_TO_NOTHING, _LEAST_USUAL = 0.6, 0.25, 0.5
_NEARLY_ALWAYS = 0.95
_GUESS_STEPS = 30
_PATTERN_CHANCE, _PATTERN_STRENGTH = 1e-4, 0.1


@dataclass(frozen=True)
class Flags:
    """By annotator's number. The `undecided` disagree only with other suspects."""

    flags: dict[int, Flag]
    undecided: list[int]


def flags_of(fit: DawidSkene, heard: Mask, gold: Codes, first: Reference) -> Flags:
    """Suspects are tried again without each other's votes, since two may accuse each other."""
    ballots = fit.ballots
    suspected = _guessing(ballots, first)
    if not suspected.any():
        return Flags({}, [])
    second = reference(fit, heard & ~suspected[ballots.annotator], gold)
    guessing = suspected & _guessing(ballots, second)
    expected = np.where(gold >= 0, gold, second.consensus)
    flags = {}
    for number in np.flatnonzero(guessing).tolist():
        own = ballots.annotator == number
        flags[number] = _kind(ballots.label[own], expected[own])
    before, after = (np.bincount(ballots.annotator, each.judged) for each in (first, second))
    return Flags(flags, np.flatnonzero(suspected & ~guessing & (after < before / 2)).tolist())


def _guessing(ballots: Ballots, against: Reference) -> Mask:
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
    return np.asarray(is_sure & (together < _NEXT_TO_NOTHING * usual * spread))


def _kind(said: Codes, expected: Codes) -> Flag:
    """Answers that depend on the row, and yet are wrong, come from labels mixed up."""
    judged = expected >= 0
    if np.bincount(said[judged], minlength=1).max() >= _NEARLY_ALWAYS * judged.sum():
        return "constant"
    down, across = (np.unique(each[judged], return_inverse=True)[1] for each in (expected, said))
    table = np.zeros((down.max() + 1, across.max() + 1))
    np.add.at(table, (down, across), 1)
    independent = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(down)
    statistic = np.sum((table - independent) ** 2 / independent)
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    is_strong = statistic - freedom > _PATTERN_STRENGTH * len(down) * (min(table.shape) - 1)
    is_sure = freedom > 0 and chdtrc(freedom, statistic) < _PATTERN_CHANCE
    return "contrary" if is_strong and is_sure else "random"
