"""Judge annotators on a scale, where a near miss is no wrong answer.

Each rating is held against its row's gold, or else the mean of the other ratings. Whether someone
puts the rows in the same order (a correlation) is kept apart from whether they rate higher or lower
throughout (a bias). Only the first can raise a flag.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtrit

from lineage.model.intervals import Z
from lineage.quality.agreement.estimate import MISS, TINY
from lineage.quality.annotators.accuracy import accuracies, confusion_tables
from lineage.quality.annotators.flags import ENOUGH_VOTES, LEAD_ON_GOLD, NEARLY_ALWAYS
from lineage.quality.annotators.results import Annotator, Bias, Flag
from lineage.quality.arrays import Codes, Floats, Mask, sums
from lineage.quality.methods.ballots import Ballots

# Half of a colleague's correlation explains a quarter as much, which is the bar for classes too.
_NEXT_TO_NOTHING = 0.5
# Where a colleague would correlate less than this, the rows cannot tell anyone from a guesser.
_LEAST_USUAL = 0.25
_LEAST_BIAS = 0.25
_LEVELLING_ROUNDS = 10
_NEARLY_ONE = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class _Trial:
    """By annotator. `usual` is the correlation that a colleague would reach on the same rows."""

    rows: Floats
    correlation: Floats
    usual: Floats

    def bound(self, errors: float) -> Floats:
        """The correlation, moved by so many standard errors on Fisher's z scale."""
        centre = np.arctanh(self.correlation.clip(-_NEARLY_ONE, _NEARLY_ONE))
        return np.asarray(np.tanh(centre + errors / np.sqrt((self.rows - 3).clip(TINY))))

    @property
    def best_case(self) -> Floats:
        """The bar rises with the crowd, so a large one raises no more false alarms than a team."""
        return self.bound(float(ndtri(1 - MISS / 2 / len(self.rows))))

    @property
    def fails(self) -> Mask:
        return (self.usual > _LEAST_USUAL) & (self.best_case < _NEXT_TO_NOTHING * self.usual)


def rated(
    annotators: list[Annotator], ballots: Ballots, steps: Codes, heard: Mask, known: Codes
) -> tuple[list[Annotator], list[str]]:
    """With their ability, bias, consensus, confusion and flag; and the names of the undecided.

    Only the `heard` votes speak for the others. `known` is each vote's gold class, or -1.
    """
    who, said = ballots.annotator, steps[ballots.label].astype(np.float64)
    gold = np.where(known >= 0, steps[known], np.nan)
    # A suspect spoils their partners' figures, so everyone is tried again without the suspects.
    first = _trial(ballots, said, heard, gold)
    witnesses = heard & ~first.fails[who]
    second = _trial(ballots, said, witnesses, gold)
    others = _mean_of_others(ballots, said, witnesses)
    # The crowd is no judge of someone who beats it on the gold rows.
    lead = sums(who, np.nan_to_num(np.sign(np.abs(others - gold) - np.abs(said - gold))))
    flagged = first.fails & second.fails & (lead < LEAD_ON_GOLD)

    flags: dict[int, Flag] = {}
    is_reversed = second.best_case < -_NEXT_TO_NOTHING * second.usual
    for n in np.flatnonzero(flagged).tolist():
        habits = np.bincount(ballots.label[who == n])
        is_constant = habits.max() >= NEARLY_ALWAYS * habits.sum()
        flags[n] = "constant" if is_constant else "contrary" if is_reversed[n] else "random"
    consensus = _nearest(ballots, steps, others)
    scores = accuracies(ballots, consensus)
    tables = confusion_tables(ballots, np.where(known >= 0, known, consensus))
    biases = _biases(who, said - np.where(known >= 0, gold, others))
    low, high = second.bound(-Z).tolist(), second.bound(Z).tolist()
    judged = [
        replace(
            each,
            ability=float(second.correlation[n]) if second.rows[n] > 3 else None,
            interval=(low[n], high[n]) if second.rows[n] > 3 else None,
            bias=biases[n],
            consensus=scores[n],
            confusion=tables[n],
            flag=flags.get(n),
        )
        for n, each in enumerate(annotators)
    ]
    unbacked = (second.rows >= ENOUGH_VOTES) & (second.correlation < _LEAST_USUAL / 2)
    return judged, [annotators[n].annotator for n in np.flatnonzero(unbacked & ~flagged)]


def _trial(ballots: Ballots, said: Floats, heard: Mask, gold: Floats) -> _Trial:
    level = said - _levels(ballots, said, heard)[ballots.annotator]
    is_gold = ~np.isnan(gold)
    reference = np.where(is_gold, gold, _mean_of_others(ballots, level, heard))
    judged = ~np.isnan(reference)
    who, size = ballots.annotator[judged], len(ballots.annotators)
    rows = sums(who, np.ones(len(who)), size)

    def mean(values: Floats) -> Floats:
        return np.asarray(sums(who, values, size) / rows.clip(1))

    own, theirs = (each[judged] - mean(each[judged])[who] for each in (said, reference))
    spread = mean(theirs**2)
    correlation = mean(own * theirs) / np.sqrt(mean(own**2) * spread + TINY)

    # The reference varies by what the rows are worth, and by its own raters' noise. So a batch of
    # rows that are all alike expects no correlation of anybody.
    noise = _noise_of_colleagues(ballots, level, heard, gold)
    noise = np.where(np.isnan(noise), spread, noise)
    worth = spread - noise * mean(np.where(is_gold, 0, 1 / ballots.others(heard).clip(1))[judged])
    usual = worth.clip(0) / np.sqrt((worth.clip(0) + noise) * spread + TINY)
    return _Trial(rows, correlation, usual)


def _mean_of_others(ballots: Ballots, values: Floats, heard: Mask) -> Floats:
    """By vote. NaN where nobody else is heard."""
    others = ballots.others(heard)
    total = sums(ballots.row, values * heard)[ballots.row] - values * heard
    return np.where(others > 0, total / others.clip(1), np.nan)


def _levels(ballots: Ballots, said: Floats, heard: Mask) -> Floats:
    """How high each annotator rates, so that a harsh partner does not pass for a poor row."""
    who, levels = ballots.annotator, np.zeros(len(ballots.annotators))
    for _ in range(_LEVELLING_ROUNDS):
        gaps = said - _mean_of_others(ballots, said - levels[who], heard)
        wanted = sums(who, np.nan_to_num(gaps)) / (np.bincount(who, ~np.isnan(gaps)) + 1)
        levels = (levels + wanted) / 2  # two partners would swap places at every whole step
    return levels


def _noise_of_colleagues(ballots: Ballots, level: Floats, heard: Mask, gold: Floats) -> Floats:
    """A rating's variance, from how far the annotator's colleagues stand from each other and from
    the gold. NaN if they meet neither."""
    who, others = ballots.annotator, ballots.others(heard) * heard
    first, second = (np.nan_to_num(_mean_of_others(ballots, level**n, heard)) for n in (1, 2))
    apart = sums(who, others * (level**2 - 2 * level * first + second))
    pairs = np.bincount(who, others)
    # A pair stands in both its members' sums, and holds the noise of two ratings.
    squares, ratings = apart.sum() / 2 - apart, pairs.sum() - 2 * pairs
    misses = np.where(heard, level - gold, np.nan)
    tested, misses = np.bincount(who, ~np.isnan(misses)), np.nan_to_num(misses)
    missed = sums(who, misses**2) - sums(who, misses) ** 2 / tested.clip(1)
    freedom = (tested - 1).clip(0)
    squares, ratings = squares + missed.sum() - missed, ratings + freedom.sum() - freedom
    return np.where(ratings > 0, squares.clip(0) / ratings.clip(1), np.nan)


def _nearest(ballots: Ballots, steps: Codes, others: Floats) -> Codes:
    """The class nearest to the others' mean, or -1. Of two as near, that nearer to the vote."""
    order = np.argsort(steps)
    halfway = (steps[order][1:] + steps[order][:-1]) / 2
    nudged = others + 1e-6 * np.sign(steps[ballots.label] - others)
    return np.where(np.isnan(others), -1, order[np.searchsorted(halfway, nudged)])


def _biases(who: Codes, gaps: Floats) -> list[Bias | None]:
    rows, gaps = np.bincount(who, ~np.isnan(gaps)), np.nan_to_num(gaps)
    divisor = rows.clip(1)
    mean = sums(who, gaps) / divisor
    # A made-up row each way keeps a few equal gaps from looking like certainty.
    error = np.sqrt(sums(who, gaps**2) + 2 - (mean * rows) ** 2 / (rows + 2)) / divisor
    bar = np.maximum(stdtrit(divisor, 1 - MISS / 2 / len(rows)) * error, _LEAST_BIAS)
    return [
        Bias(int(n), gap, (gap - reach, gap + reach), abs(gap) >= least) if n else None
        for n, gap, reach, least in np.column_stack([rows, mean, Z * error, bar]).tolist()
    ]
