"""A hidden Markov model of the true spans, and of how each annotator departs from them.

The tokens' true states form a Markov chain. Three things bear witness to each:

- Each annotator's move, given whether they were in a span. So a span that is missed, or made
  up, is one mistake however long it is (Simpson and Gurevych 2019, "A Bayesian approach for
  sequence tagging with crowds"). Some spans are harder for everyone to notice.
- The type that they chose, once for each span.
- What the same word and its neighbours are in other rows, or else words of their shapes (Nguyen
  et al. 2017, "Aggregating and predicting sequence labels from crowd annotations").

It is fitted by EM from the votes' shares. A span can only begin, end and have a type where
somebody said so.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lineage.model import progress
from lineage.quality.arrays import Codes, Floats, Mask, shares
from lineage.quality.spans.chains import Chains
from lineage.quality.spans.habits import Habits, by_state
from lineage.quality.spans.states import (
    AFTER,
    BEFORE,
    BEGINS,
    OUTSIDE,
    REST,
    possible_transitions,
    spans_in,
    state_count,
)
from lineage.quality.spans.tagging import CLOSES, GOES_ON, OPENS, REOPENS, Tagging
from lineage.quality.spans.words import Words

_MOST_STEPS, _SETTLED = 50, 1e-3
# Keeps a large crowd from rounding the only possible path to nothing.
_LEAST_LOG = -100.0
# People share more mistakes than the model knows of, so its odds are raised to this power.
_CAUTION = 1 / 3


class SpanModel:
    """`annotator` has each vote's. It is -1 for a known answer, which its row is held to."""

    def __init__(self, tagging: Tagging, annotator: Codes, types: int) -> None:
        self._tagging, self._chains = tagging, Chains(tagging.is_first)
        self._habits = Habits(tagging, annotator, types)
        tallies = _tallies(tagging, np.ones(len(annotator), bool), types)
        known = _tallies(tagging, annotator < 0, types) > 0
        self._allowed = (known | ~known.any(axis=1, keepdims=True)) & _allowed(tagging, tallies)
        self.converged = self._fit(shares(tallies * self._allowed, axis=1), types)

    def spans(self) -> tuple[pl.DataFrame, Floats]:
        """The likeliest spans, each with its `probability`; and by row, that of just these."""
        evidence = _likelihoods(by_state(self._heard) + self._read, self._allowed)
        states = self._chains.likeliest(evidence, self._transitions)
        seen, each = self._chains.smoothed(evidence, self._transitions), np.arange(len(states))
        before = np.roll(states, 1)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            onward = self._transitions[before] * seen.ahead / seen.behind[each - 1, before][:, None]
        own = seen.posteriors[each, states]
        steps = np.log(np.where(self._tagging.is_first, own, onward[each, states]))
        spans, sums = spans_in(states), np.cumsum(steps)
        first, stop = spans["first"].to_numpy(), spans["stop"].to_numpy()
        ends = 1 - onward[stop, states[first] + 1]
        probability = own[first] * np.exp(sums[stop - 1] - sums[first]) * ends
        return spans.with_columns(probability=_cautious(probability)), self._whole(steps)

    def _whole(self, steps: Floats) -> Floats:
        """By row, the chance that each run is right, and that no span lies where nobody marked."""
        tagging, missed = self._tagging, self._habits.missed_by_all()
        firsts, unmarked = np.flatnonzero(tagging.is_first), tagging.unmarked
        tokens = np.bincount(unmarked["row"], unmarked["tokens"], len(missed))
        chances = np.exp(-tokens * self._transitions[OUTSIDE, BEFORE] * missed)
        runs = _cautious(np.exp(np.add.reduceat(steps, firsts)))
        np.multiply.at(chances, tagging.row[firsts], runs)
        return np.asarray(chances)

    def spans_without_each(self) -> Iterator[pl.DataFrame]:
        """For each `vote`, the likeliest spans of its row if it had not been cast."""
        moves, is_first = self._tagging.moves, self._tagging.is_first
        seat = np.arange(len(moves.token)) - np.searchsorted(moves.token, moves.token)
        for number in range(seat.max() + 1):
            is_out = seat == number
            tokens = moves.token[is_out]
            own = self._habits.evidence(self._habits.testimony(is_out))
            logs = by_state(self._heard[tokens] - own[tokens]) + self._read[tokens]
            evidence = _likelihoods(logs, self._allowed[tokens])
            spans = spans_in(Chains(is_first[tokens]).likeliest(evidence, self._transitions))
            first, stop = spans["first"].to_numpy(), spans["stop"].to_numpy()
            vote = moves.vote[is_out][first]
            yield spans.with_columns(vote=vote, first=tokens[first], stop=tokens[stop])

    def _fit(self, posteriors: Floats, types: int) -> bool:
        words, possible = Words(self._tagging), possible_transitions(types)
        unmarked = self._tagging.unmarked["tokens"].sum()
        pairs = np.roll(posteriors, 1, axis=0).T @ posteriors
        with progress.step("Fitting the spans", _MOST_STEPS) as advance:
            for _ in range(_MOST_STEPS):
                pairs[OUTSIDE, OUTSIDE] += unmarked
                self._transitions = shares(pairs * (possible > 0) + possible, axis=1)
                self._habits.learn(posteriors)
                self._heard = self._habits.evidence(self._habits.everyone)
                self._read = words.evidence(posteriors)
                evidence = _likelihoods(by_state(self._heard) + self._read, self._allowed)
                seen = self._chains.smoothed(evidence, self._transitions)
                moved = np.abs(seen.posteriors - posteriors).sum(axis=1).mean()
                posteriors, pairs = seen.posteriors, seen.transitions
                advance(1)
                if moved < _SETTLED:
                    return True
        return False


def _cautious(probability: Floats) -> Floats:
    yes, no = probability.clip(0, 1) ** _CAUTION, (1 - probability).clip(0, 1) ** _CAUTION
    return np.asarray(yes / (yes + no))


def _likelihoods(logs: Floats, allowed: Mask) -> Floats:
    top = np.max(logs, axis=1, where=allowed, initial=-np.inf, keepdims=True)
    return np.asarray(np.exp((logs - top).clip(_LEAST_LOG, 0)) * allowed)


def _tallies(tagging: Tagging, is_counted: Mask, types: int) -> Floats:
    """By token and state, how many of these votes would be right."""
    moves, tokens, states = tagging.moves, len(tagging.row), state_count(types)
    # A vote's lines at two tokens of a run are as far apart as its row has votes.
    following = np.arange(len(moves.token)) + np.bincount(moves.token)[moves.token]
    said = np.select(
        [moves.type >= 0, moves.move == CLOSES, moves.move.take(following, mode="clip") == OPENS],
        [BEGINS.start + 2 * moves.type + (moves.move == GOES_ON), AFTER, BEFORE],
        OUTSIDE,
    )
    cells = np.bincount(moves.token * states + said, is_counted[moves.vote], tokens * states)
    return cells.reshape(tokens, states).astype(np.float64)


def _allowed(tagging: Tagging, tallies: Floats) -> Mask:
    allowed, moves = np.ones(tallies.shape, bool), tagging.moves
    begins = tallies[:, BEGINS].sum(axis=1) > 0
    allowed[:, BEFORE] = np.roll(begins, -1)
    allowed[:, AFTER] = np.bincount(moves.token, np.isin(moves.move, (CLOSES, REOPENS))) > 0
    allowed[:, REST] = tallies[:, BEGINS] + tallies[:, REST] > 0
    allowed[:, BEGINS] = allowed[:, REST] & begins[:, None]
    return allowed
