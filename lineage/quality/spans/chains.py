"""Forward-backward and Viterbi for many Markov chains at once, one step of all at a time."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lineage.quality.arrays import Codes, Floats, Mask

_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class Smoothed:
    """By token, each state's probability; and how often each transition is expected in all.

    The states s[a..b] have the probability posteriors[a, s[a]] times, for each later token t,
    transitions[s[t-1], s[t]] * ahead[t, s[t]] / behind[t-1, s[t-1]].
    """

    posteriors: Floats
    transitions: Floats
    ahead: Floats
    behind: Floats


class Chains:
    """Tokens laid end to end, where each of `is_first` begins a chain that comes from state 0.

    `evidence` is by token and state, and is a likelihood up to a factor for each token.
    """

    def __init__(self, is_first: Mask) -> None:
        firsts = np.flatnonzero(is_first)
        lengths = np.diff(firsts, append=len(is_first))
        step = np.arange(len(is_first)) - np.repeat(firsts, lengths)
        # By step, and the longest chains first: those still running are then always at the front.
        self._order = np.lexsort((-np.repeat(lengths, lengths), step))
        self._back = np.argsort(self._order)
        bounds = np.append(0, np.cumsum(np.bincount(step))).tolist()
        self._start = slice(0, len(firsts))
        self._steps = [
            (slice(before, before + stop - start), slice(start, stop))
            for (before, start), stop in zip(pairwise(bounds), bounds[2:], strict=False)
        ]

    def smoothed(self, evidence: Floats, transitions: Floats) -> Smoothed:
        ahead = evidence[self._order]
        forward, behind = np.empty_like(ahead), np.ones_like(ahead)

        def advance(now: slice, expected: Floats) -> None:
            ahead[now] /= (expected * ahead[now]).sum(axis=1, keepdims=True)
            forward[now] = expected * ahead[now]

        advance(self._start, transitions[0])
        for before, now in self._steps:
            advance(now, forward[before] @ transitions)
        pairs = np.zeros_like(transitions)
        for before, now in reversed(self._steps):
            ahead[now] *= behind[now]
            behind[before] = ahead[now] @ transitions.T
            pairs += forward[before].T @ ahead[now]
        posteriors, pairs = forward * behind, pairs * transitions
        pairs[0] += posteriors[self._start].sum(axis=0)
        return Smoothed(posteriors[self._back], pairs, ahead[self._back], behind[self._back])

    def likeliest(self, evidence: Floats, transitions: Floats) -> Codes:
        best = evidence[self._order]
        best[self._start] *= transitions[0]
        size = max(1, _CELLS_AT_ONCE // transitions.size)
        for before, now in self._steps:
            earlier, later = best[before], best[now]
            for at in range(0, len(later), size):
                later[at : at + size] *= (earlier[at : at + size, :, None] * transitions).max(
                    axis=1
                )
            later /= later.max(axis=1, keepdims=True)
        states = best.argmax(axis=1)
        for before, now in reversed(self._steps):
            states[before] = (best[before] * transitions.T[states[now]]).argmax(axis=1)
        return np.asarray(states[self._back])
