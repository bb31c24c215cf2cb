"""The bucket search: little effort for most texts, and more while a text's matches keep coming.

In each round a text looks in its rarest buckets, ranks what it finds by sketch, and has the best
verified. Rows look among the corpus's texts and those look among the rows, because the edited one
of a pair is best placed to find the other: few of its grams lead anywhere else.
"""

from dataclasses import dataclass

import numpy as np

from lineage.leakage import distances
from lineage.leakage.arrays import Array, distinct, is_among, run_starts, sums_before
from lineage.leakage.findings import Findings
from lineage.leakage.grams import GramIndex
from lineage.leakage.probes import Probes, probes_between

_SECONDS_PER_ENTRY = 40e-9
_GROWTH = 4
# How far beyond the threshold a miss still earns another round, in each round. It narrows, or a
# template that sets every pair just beyond the threshold would have them all compared.
_NEAR_MISS = (0.12, 0.08, 0.04, 0.02)
_ROUNDS_AFTER_A_MATCH = 2


@dataclass(frozen=True)
class Effort:
    """Nominal seconds for the first round's buckets, its verifying, and all later rounds."""

    looking: float
    verifying: float
    widening: float


class _Side:
    """The rows or the corpus's texts, with the rounds that each has still earned."""

    def __init__(self, probes: Probes, is_rows: bool, reach: float, effort: Effort) -> None:
        self.probes, self.is_rows = probes, is_rows
        self.texts, self.others = probes.own.texts, probes.other.texts
        self.rounds_left = np.ones(len(self.texts), np.int8)
        self.finds = np.zeros(len(self.texts), np.int64)
        self.compared_with_all = np.zeros(len(self.texts), bool)
        self.seconds_for_all = distances.seconds_for_all(reach, self.texts, self.others)
        self.seconds_per_pair = distances.seconds_per_pair(self.texts.lengths)
        # Every text gets the same, and the same on both sides.
        count = len(self.texts) + len(self.others)
        self.budget = int(np.clip(effort.looking / _SECONDS_PER_ENTRY / count, 32, 2000))
        self.verified = int(np.clip(effort.verifying / self.seconds_per_pair.mean() / count, 2, 32))

    def keys(self, places: Array, other_places: Array) -> Array:
        rows, others = (places, other_places) if self.is_rows else (other_places, places)
        keys: Array = rows << 32 | others
        return keys

    def round_seconds(self) -> Array:
        seconds: Array = self.budget * _SECONDS_PER_ENTRY + self.verified * self.seconds_per_pair
        return seconds


class BucketSearch:
    """Adds what it finds to `findings`. `guesses` then has each row's likeliest text, or -1."""

    def __init__(
        self, rows: GramIndex, others: GramIndex, findings: Findings, reach: float, effort: Effort
    ) -> None:
        from_rows, from_others = probes_between(rows, others)
        self._rows = _Side(from_rows, True, reach, effort)
        self._others = _Side(from_others, False, reach, effort)
        self._findings, self._reach, self._seconds_left = findings, reach, effort.widening
        self._verified = np.empty(0, np.int64)
        self.guesses = np.full(len(rows.texts), -1)

    def run(self) -> None:
        number = 0
        while self._round(number) and not self._findings.is_crowded:
            number += 1
            for side in (self._rows, self._others):
                side.budget *= _GROWTH
                side.verified *= _GROWTH

    def _round(self, number: int) -> bool:
        keys = [np.empty(0, np.int64)]
        for side in (self._rows, self._others):
            active = np.flatnonzero((side.rounds_left > 0) & ~side.compared_with_all)
            if number:
                active = self._affordable(side, active)
                is_cheaper = side.seconds_for_all[active] < side.round_seconds()[active]
                self._compare_with_all(side, active[is_cheaper])
                active = active[~is_cheaper]
            side.rounds_left[active] -= 1
            for places, other_places in side.probes.candidates(active, side.budget, self._reach):
                keys.append(self._likeliest(side, places, other_places, number))
        self._verify(distinct(np.concatenate(keys)), _NEAR_MISS[min(number, len(_NEAR_MISS) - 1)])
        return any(
            ((side.rounds_left > 0) & ~side.compared_with_all).any()
            for side in (self._rows, self._others)
        )

    def _affordable(self, side: _Side, active: Array) -> Array:
        """Once time runs short it goes to the texts that have found the most."""
        active = active[np.argsort(-side.finds[active], kind="stable")]
        seconds = np.minimum(side.round_seconds(), side.seconds_for_all)[active]
        fits = np.cumsum(seconds) <= self._seconds_left
        self._seconds_left -= seconds[fits].sum()
        side.rounds_left[active[~fits]] = 0
        return np.sort(active[fits])

    def _compare_with_all(self, side: _Side, places: Array) -> None:
        opposite = self._others if side.is_rows else self._rows
        texts, others = side.texts[places], side.others[~opposite.compared_with_all]
        side.compared_with_all[places] = True
        for own, other, edits in distances.all_within(self._reach, texts, others):
            if side.is_rows:
                self._findings.add(texts, own, others, other, edits)
            else:
                self._findings.add(others, other, texts, own, edits)
            if self._findings.is_crowded:
                return

    def _likeliest(self, side: _Side, places: Array, other_places: Array, number: int) -> Array:
        """The keys of each text's best candidates that are not settled yet."""
        is_open = side.texts.kin[places] != side.others.kin[other_places]
        if number:
            opposite = self._others if side.is_rows else self._rows
            is_open &= ~opposite.compared_with_all[other_places]
        places, other_places = places[is_open], other_places[is_open]
        own, other = side.probes.own, side.probes.other
        likeness = own.sketches.likeness(places, other.sketches, other_places)
        if side.is_rows and not number and len(places):
            starts = run_starts(places)
            best = np.repeat(np.maximum.reduceat(likeness, starts), np.diff([*starts, len(places)]))
            self.guesses[places[likeness == best]] = other_places[likeness == best]

        kept = np.flatnonzero(likeness >= self._least_likeness(side, places))
        kept = kept[~is_among(side.keys(places[kept], other_places[kept]), self._verified)]
        unlikeness = ((1 - likeness[kept]) * 1023).astype(np.int64)
        ranked = np.sort(places[kept] << 42 | unlikeness << 32 | other_places[kept])
        ranked = ranked[sums_before(ranked >> 42, np.ones(len(ranked), np.int64)) < side.verified]
        return side.keys(ranked >> 42, ranked & 0xFFFFFFFF)

    def _least_likeness(self, side: _Side, places: Array) -> Array:
        """The share of grams that edits scattered up to the threshold leave, less their luck."""
        gram = side.probes.own.scheme.sketch_gram
        left = (1 - self._reach) ** gram
        least: Array = left - 1.5 * np.sqrt(left * (1 - left) * gram / side.texts.lengths[places])
        return least

    def _verify(self, keys: Array, near_miss: float) -> None:
        self._verified = np.sort(np.concatenate([self._verified, keys]))
        rows, others = self._rows.texts, self._others.texts
        places, other_places = keys >> 32, keys & 0xFFFFFFFF
        longer = np.maximum(rows.lengths[places], others.lengths[other_places])
        edits = distances.edits_between(
            rows.strings[places], others.strings[other_places], longer, self._reach + near_miss
        )
        near = edits < longer * min(self._reach + near_miss, 1)
        places, other_places, edits = places[near], other_places[near], edits[near]
        self._findings.add(rows, places, others, other_places, edits)
        matches = distances.is_below(self._reach, edits, longer[near])
        for side, texts in ((self._rows, places), (self._others, other_places)):
            side.rounds_left[texts] = np.maximum(side.rounds_left[texts], 1)
            side.rounds_left[texts[matches]] = _ROUNDS_AFTER_A_MATCH
            side.finds += np.bincount(texts[matches], minlength=len(side.finds))
