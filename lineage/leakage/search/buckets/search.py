"""Search the buckets in rounds, with more effort for texts that keep finding matches.

In each round a text looks in its rarest buckets, ranks what it finds by sketch, and has the best
verified. Rows look among the corpus's texts and those look among the rows, because the edited one
of a pair is best placed to find the other: few of its grams lead anywhere else.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lineage.leakage.arrays import Array, distinct, is_among, sums_before
from lineage.leakage.search.buckets.grams import GramIndex
from lineage.leakage.search.buckets.length_bands import Indexed, LengthBand
from lineage.leakage.search.buckets.probes import Probes, Stretches
from lineage.leakage.search.buckets.symbols import Symbols
from lineage.leakage.search.comparing import costs, distances
from lineage.leakage.search.comparing.budgets import Budget
from lineage.leakage.search.comparing.findings import Findings
from lineage.leakage.search.comparing.texts import Texts

_GROWTH = 4
_LEAST_BUDGET, _AMPLE_BUDGET, _MOST_BUDGET = 16, 128, 2000
_LEAST_VERIFIED, _MOST_VERIFIED = 2, 32
_CHARACTERS_AN_ENTRY = 24
_FAMILIAR = 0.7
# How far beyond the threshold a miss still earns another round, in each round. It narrows, or a
# template that sets every pair just beyond the threshold would have them all compared.
_NEAR_MISS = (0.12, 0.08, 0.04, 0.02)


class _Side:
    """The rows or the corpus's texts, with the rounds that each has still earned."""

    def __init__(
        self, own: Indexed, other: Indexed, shared: Array, is_rows: bool, reach: float
    ) -> None:
        self.own, self.other, self.is_rows = own, other, is_rows
        self.texts, self.others = own.texts, other.texts
        self.finds = np.zeros(len(self.texts), np.int64)
        self.compared_with_all = np.zeros(len(self.texts), bool)
        self.seconds_for_all = costs.seconds_for_all(reach, self.texts, self.others)
        self.seconds_per_pair = costs.seconds_per_pair(self.texts.lengths)
        self.least_likeness = own.sketches.least_likeness(reach)
        # Among texts of one template, nearly every entry fits and has its sketch compared.
        sketched = 1 + 6 * costs.share_alike(self.texts, self.others)
        self.seconds_per_entry = (30 + sketched * own.grams.scheme.sketch.bits / 40) / 1e9
        self._familiarity = own.grams.familiarity(shared)

    def begin(self, budget: Budget) -> None:
        """Share out the first round's time."""
        count = len(self.texts) + len(self.others)
        entries = min(budget.looking / self.seconds_per_entry / count, _MOST_BUDGET)
        self.rounds_left = np.ones(len(self.texts), np.int8)
        if entries < _AMPLE_BUDGET and self.is_rows:
            entries = np.clip(entries * count / len(self.texts), _LEAST_BUDGET, _AMPLE_BUDGET)
        elif entries < _AMPLE_BUDGET:
            # Two familiar texts would each look for the other in the same few rare buckets.
            self.rounds_left[self._familiarity > _FAMILIAR] = 0
        # A heavily edited text has few grams left that its original has, and may need them all.
        familiarity = self._familiarity.clip(0.2, 1)
        least = np.clip(self.texts.lengths // _CHARACTERS_AN_ENTRY, _LEAST_BUDGET, _AMPLE_BUDGET)
        budgets = np.maximum(entries, least) / familiarity
        budgets = np.maximum(budgets, _LEAST_BUDGET / familiarity**2.4)
        self.budgets = budgets.astype(np.int64)
        verified = budget.verifying / self.seconds_per_pair.mean() / count
        self.verified = int(np.clip(verified, _LEAST_VERIFIED, _MOST_VERIFIED))

    def keys(self, places: Array, other_places: Array) -> Array:
        rows, others = (places, other_places) if self.is_rows else (other_places, places)
        keys: Array = rows << 32 | others
        return keys

    def round_seconds(self) -> Array:
        seconds: Array = (
            self.budgets * self.seconds_per_entry + self.verified * self.seconds_per_pair
        )
        return seconds


def _shared(own: GramIndex, texts: Texts, other: GramIndex, others: Texts) -> tuple[Array, Array]:
    """The buckets that both indexes have, less those in which a text would only find itself.

    Within one dataset those are the rarest of all, and would use up an edited text's budget.
    """
    mine, theirs = own.shared_with(other)
    lone = np.flatnonzero((np.diff(own.edges) == 1)[mine] & (np.diff(other.edges) == 1)[theirs])
    here, there = (
        owners.partition[index.owners(index.entries[index.edges[buckets[lone]]])]
        for index, owners, buckets in ((own, texts, mine), (other, others, theirs))
    )
    return np.delete(mine, lone[here == there]), np.delete(theirs, lone[here == there])


class BucketSearch:
    """Adds what it finds to `findings`, and with `guessing` each row's likeliest text too."""

    def __init__(self, band: LengthBand, texts: Texts, findings: Findings, reach: float) -> None:
        others = Indexed(texts, band.scheme)
        rows, stretches = band.index()
        shared = _shared(rows.grams, rows.texts, others.grams, texts)
        self._row_probes = Probes(stretches, others.grams, shared)
        self._rows = _Side(rows, others, shared[0], True, reach)
        self._others = _Side(others, rows, shared[1], False, reach)
        self._findings, self._reach = findings, reach
        self._verified = np.empty(0, np.int64)
        findings.expect(rows.texts, texts)

    def run(self, budget: Budget, guessing: bool) -> None:
        """Run again, it verifies only the pairs that it has not yet."""
        self._guessing, self._seconds_left, number = guessing, budget.widening, 0
        self._rows.begin(budget)
        self._others.begin(budget)
        while self._round(number) and not self._findings.is_crowded:
            number += 1
            for side in (self._rows, self._others):
                side.budgets = np.maximum(side.budgets * _GROWTH, _AMPLE_BUDGET)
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
            if len(active):
                keys += self._look(side, number, active)
        self._verify(distinct(np.concatenate(keys)), _NEAR_MISS[min(number, len(_NEAR_MISS) - 1)])
        return any(
            ((side.rounds_left > 0) & ~side.compared_with_all).any()
            for side in (self._rows, self._others)
        )

    def _look(self, side: _Side, number: int, active: Array) -> list[Array]:
        if side.is_rows:
            probes, places, looking = self._row_probes, np.arange(len(side.texts)), active
        else:
            # Few of the corpus's texts ever look, so only those are made ready to.
            texts, rows = side.texts[active], side.other.grams
            grams = GramIndex(Symbols.of(texts.series()), texts.lengths, rows.scheme)
            probes = Probes(Stretches(grams), rows, _shared(grams, texts, rows, side.others))
            places, looking = active, np.arange(len(active))

        def likeliest(some: Array) -> list[Array]:
            candidates = probes.candidates(some, side.budgets[places[some]], self._reach)
            return [self._likeliest(side, places[own], other, number) for own, other in candidates]

        # A corpus of one block has no other to keep the second core busy.
        with ThreadPoolExecutor(2) as pool:
            halves = pool.map(likeliest, (looking[::2], looking[1::2]))
            return [keys for half in halves for keys in half]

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
        is_open = side.texts.partition[places] != side.others.partition[other_places]
        opposite = self._others if side.is_rows else self._rows
        if opposite.compared_with_all.any():
            is_open &= ~opposite.compared_with_all[other_places]
        places, other_places = places[is_open], other_places[is_open]
        likeness = side.own.sketches.likeness(places, side.other.sketches, other_places)
        if side.is_rows and not number and self._guessing:
            self._guess(places, other_places, likeness)

        kept = np.flatnonzero(likeness >= side.least_likeness[places])
        kept = kept[~is_among(side.keys(places[kept], other_places[kept]), self._verified)]
        unlikeness = ((1 - likeness[kept].clip(0, 1)) * 1023).astype(np.int64)
        ranked = np.sort(places[kept] << 40 | unlikeness << 30 | other_places[kept])
        ranked = ranked[sums_before(ranked >> 40, np.ones(len(ranked), np.int64)) < side.verified]
        return side.keys(ranked >> 40, ranked & (1 << 30) - 1)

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
            rows.strings_at(places),
            others.strings_at(other_places),
            longer,
            self._reach + near_miss,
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
