"""The near pairs between the rows and one block of texts, by whichever way is cheaper."""

from dataclasses import astuple, dataclass

import numpy as np
import polars as pl

from lineage.leakage import blocks, costs, distances, recall
from lineage.leakage.arrays import Array
from lineage.leakage.audit import Audit
from lineage.leakage.buckets import BucketSearch, Effort
from lineage.leakage.findings import Findings
from lineage.leakage.grams import GramIndex
from lineage.leakage.nearest import find_nearest, guess_nearest
from lineage.leakage.recall import Tally
from lineage.leakage.results import LeakSettings
from lineage.leakage.shelves import DEFAULT_REACH, Shelf, shelves
from lineage.leakage.texts import Texts

NO_KIN = -1


@dataclass(frozen=True)
class _Allowance:
    """Nominal seconds for one block. Below `comparing_all`, everything is compared."""

    comparing_all: float
    looking: float
    verifying: float
    widening: float
    sampling: float

    def times(self, factor: float) -> "_Allowance":
        return _Allowance(*(seconds * factor for seconds in astuple(self)))


# A corpus of one block is done in seconds either way, so it can be searched more lavishly.
_ONLY_BLOCK = _Allowance(comparing_all=8, looking=1.5, verifying=1.5, widening=20, sampling=0.5)
_ONE_OF_MANY = _Allowance(comparing_all=2, looking=0.45, verifying=0.6, widening=15, sampling=0.01)
_ONLY_GUESSING = _Allowance(comparing_all=0, looking=0.5, verifying=0, widening=0, sampling=0)
_CHEAP_SHELF_SECONDS = 0.1
# Real near pairs are made of common grams, and are harder to find than any that can be planted.
# So where pairs are frequent enough to sample, a block whose sample shows misses is searched again.
_AGAIN = (
    _Allowance(comparing_all=0, looking=8, verifying=6, widening=30, sampling=0),
    _Allowance(comparing_all=0, looking=40, verifying=30, widening=80, sampling=0),
)
_TOLERATED_MISSES = 0.002


@dataclass(frozen=True)
class NearPairs:
    """`nearest` is each row's least distance seen; if `nearest_is_exact`, the least there is."""

    pairs: pl.DataFrame
    nearest: Array
    nearest_is_exact: bool
    exhaustive: bool
    truncated: bool
    planted: Tally
    sampled: Tally


class NearMatcher:
    """`rows` are distinct and not empty. `exhaustive` is None to let the cost decide.

    A block's result depends on nothing but the block, so any thread or machine may search it.
    """

    def __init__(
        self, rows: pl.Series, kin: Array, settings: LeakSettings, exhaustive: bool | None
    ) -> None:
        self._rows, self._settings, self._exhaustive = Texts.of(rows, kin), settings, exhaustive
        # A lower threshold is searched as the default is, so that its pairs are a subset.
        self._reach = max(settings.threshold, DEFAULT_REACH)
        self._shelves = list(shelves(self._rows, self._reach))

    def search(self, texts: pl.Series, kin: Array, number: int, is_only: bool) -> NearPairs:
        """`texts`, distinct and not empty, are block `number` of the corpus."""
        rows, threshold = self._rows, self._settings.threshold
        size = max(1, texts.str.len_bytes().sum() / blocks.BLOCK_BYTES)
        allowance = _ONLY_BLOCK if is_only else _ONE_OF_MANY.times(float(size))
        findings = Findings(len(rows), len(texts), threshold, self._settings.max_pairs)
        places, copies = recall.edited_copies(rows, self._reach, number)
        with_copies = Texts.of(pl.concat([texts, copies]), np.append(kin, [NO_KIN] * len(copies)))
        others = with_copies[with_copies.numbers < len(texts)]

        exhaustive = self._exhaustive
        if exhaustive is None:
            seconds = costs.seconds_for_all(self._reach, rows, others).sum()
            exhaustive = bool(seconds <= allowance.comparing_all)
        planted = sampled = Tally()
        if exhaustive:
            self._compare_all(rows, others, findings)
        else:
            for shelf in self._shelves:
                self._search_shelf(shelf, with_copies, findings, allowance, guess=number == 0)
            audit = Audit(rows, others, self._settings, self._reach, allowance.sampling, number)
            sampled = audit.next_sample(findings)
            for again in _AGAIN:
                if sampled.known - sampled.found <= _TOLERATED_MISSES * sampled.known:
                    break
                for shelf in self._shelves:
                    self._search_shelf(shelf, with_copies, findings, again, guess=False)
                sampled = audit.next_sample(findings)
            known = recall.near_copies(rows, places, copies, threshold)
            known = known.with_columns(pl.col("other") + len(texts))
            planted = Tally.of(known, findings.planted_pairs(), "other")

        is_exact = exhaustive and is_only and find_nearest(rows, others, findings)
        if number == 0 and not is_exact:
            for shelf in self._shelves if exhaustive else ():
                self._search_shelf(shelf, others, findings, _ONLY_GUESSING, guess=True)
            guess_nearest(rows, others, findings)
        pairs = findings.pairs()
        return NearPairs(
            pairs, findings.nearest, is_exact, exhaustive, findings.is_crowded, planted, sampled
        )

    def _compare_all(self, rows: Texts, others: Texts, findings: Findings) -> None:
        for places, other_places, edits in distances.all_within(
            self._settings.threshold, rows, others
        ):
            findings.add(rows, places, others, other_places, edits)

    def _search_shelf(
        self, shelf: Shelf, others: Texts, findings: Findings, allowance: _Allowance, guess: bool
    ) -> None:
        others = others.within(self._reach, shelf.texts)
        seconds = costs.seconds_for_all(self._reach, shelf.texts, others).sum()
        if not len(others):
            return
        # The root favours small shelves, which are those of unusual and so of hard lengths.
        share = (len(shelf.texts) / len(self._rows)) ** 0.5 / sum(
            (len(each.texts) / len(self._rows)) ** 0.5 for each in self._shelves
        )
        effort = Effort(
            allowance.looking * share, allowance.verifying * share, allowance.widening * share
        )
        cheap = effort.looking + effort.verifying if allowance in _AGAIN else 0
        if seconds <= max(cheap, _CHEAP_SHELF_SECONDS if self._exhaustive is None else 0):
            self._compare_all(shelf.texts, others, findings)
            if not guess:
                return
        index = GramIndex(others, shelf.scheme)
        BucketSearch(shelf.index(), index, findings, self._reach, effort).run(guess)
