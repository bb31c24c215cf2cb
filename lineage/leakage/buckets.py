"""The bucket search: little effort for most texts, and more while a text's matches keep coming.

In each round a text looks in its rarest buckets, ranks what it finds by sketch, and has the best
verified. Rows look among the corpus's texts and those look among the rows, because the edited one
of a pair is best placed to find the other: few of its grams lead anywhere else.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from lineage.leakage import costs, distances
from lineage.leakage.arrays import Array, distinct, is_among, sums_before
from lineage.leakage.findings import Findings
from lineage.leakage.grams import GramIndex
from lineage.leakage.probes import Probes, probes_between

_GROWTH = 4
_LEAST_BUDGET, _AMPLE_BUDGET = 28, 128
_FAMILIAR = 0.93
# How far beyond the threshold a miss still earns another round, in each round. It narrows, or a
# template that sets every pair just beyond the threshold would have them all compared.
_NEAR_MISS = (0.12, 0.08, 0.04, 0.02)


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
        self.seconds_for_all = costs.seconds_for_all(reach, self.texts, self.others)
        self.seconds_per_pair = costs.seconds_per_pair(self.texts.lengths)
        self.least_likeness = probes.own.sketches.least_likeness(reach)
        # Among texts of one template, nearly every entry fits and has its sketch compared.
        sketched = 1 + 6 * costs.share_alike(self.texts, self.others)
        self.seconds_per_entry = (30 + sketched * probes.own.scheme.sketch.bits / 40) / 1e9
        count = len(self.texts) + len(self.others)
        budget = np.clip(effort.looking / self.seconds_per_entry / count, _LEAST_BUDGET, 2000)
        # A heavily edited text has few grams left that its original has, and may need them all.
        familiarity = probes.familiarity()
        self.budgets = (budget * familiarity.clip(0.6, 1) ** -3).astype(np.int64)
        if not is_rows and budget < _AMPLE_BUDGET:
            # Two familiar texts would each look for the other in the same few rare buckets.
            self.rounds_left[familiarity > _FAMILIAR] = 0
        self.verified = int(np.clip(effort.verifying / self.seconds_per_pair.mean() / count, 2, 32))

    def keys(self, places: Array, other_places: Array) -> Array:
        rows, others = (places, other_places) if self.is_rows else (other_places, places)
        keys: Array = rows << 32 | others
        return keys

    def round_seconds(self) -> Array:
        seconds: Array = (
            self.budgets * self.seconds_per_entry + self.verified * self.seconds_per_pair
        )
        return seconds


class BucketSearch:
    """Adds what it finds to `findings`, and with `guessing` each row's likeliest text too."""

    def __init__(
        self, rows: GramIndex, others: GramIndex, findings: Findings, reach: float, effort: Effort
    ) -> None:
        from_rows, from_others = probes_between(rows, others)
        self._rows = _Side(from_rows, True, reach, effort)
        self._others = _Side(from_others, False, reach, effort)
        self._findings, self._reach, self._seconds_left = findings, reach, effort.widening
        self._verified = np.empty(0, np.int64)
        self._guessing = False

    def run(self, guessing: bool) -> None:
        self._guessing, number = guessing, 0
        self._findings.expect(self._rows.texts, self._others.texts)
        while self._round(number) and not self._findings.is_crowded:
            number += 1
            for side in (self._rows, self._others):
                side.budgets *= _GROWTH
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
            # A corpus of one block has no other to keep the second core busy.
            with ThreadPoolExecutor(2) as pool:
                for found in pool.map(
                    partial(self._look, side, number), (active[::2], active[1::2])
                ):
                    keys += found
        self._verify(distinct(np.concatenate(keys)), _NEAR_MISS[min(number, len(_NEAR_MISS) - 1)])
        return any(
            ((side.rounds_left > 0) & ~side.compared_with_all).any()
            for side in (self._rows, self._others)
        )

    def _look(self, side: _Side, number: int, texts: Array) -> list[Array]:
        candidates = side.probes.candidates(texts, side.budgets[texts], self._reach)
        return [self._likeliest(side, own, other, number) for own, other in candidates]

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
        if side.is_rows and not number and self._guessing:
            self._guess(places, other_places, likeness)

        kept = np.flatnonzero(likeness >= side.least_likeness[places])
        kept = kept[~is_among(side.keys(places[kept], other_places[kept]), self._verified)]
        unlikeness = ((1 - likeness[kept].clip(0, 1)) * 1023).astype(np.int64)
        ranked = np.sort(places[kept] << 42 | unlikeness << 32 | other_places[kept])
        ranked = ranked[sums_before(ranked >> 42, np.ones(len(ranked), np.int64)) < side.verified]
        return side.keys(ranked >> 42, ranked & 0xFFFFFFFF)

    def _guess(self, places: Array, other_places: Array, likeness: Array) -> None:
        others = self._others.texts.numbers[other_places]
        order = np.argsort(likeness, kind="stable")
        order = order[others[order] < self._findings.first_planted][::-1]
        rows, best = np.unique(self._rows.texts.numbers[places[order]], return_index=True)
        self._findings.guesses[rows] = others[order[best]]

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
            side.finds += np.bincount(texts, minlength=len(side.finds))
            # A lone match is usually all there is; among several, one empty round proves little.
            earned = 1 + (matches & (side.finds[texts] > 1)).astype(np.int8)
            np.maximum.at(side.rounds_left, texts, earned)
