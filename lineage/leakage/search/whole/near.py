"""The near pairs between the rows and one block of texts, by whichever way is cheaper."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.buckets.length_bands import length_bands
from lineage.leakage.search.comparing import budgets, costs, recall
from lineage.leakage.search.comparing.budgets import Budget
from lineage.leakage.search.comparing.findings import Findings
from lineage.leakage.search.comparing.recall import Tally
from lineage.leakage.search.comparing.texts import Texts
from lineage.leakage.search.whole.audit import Audit
from lineage.leakage.search.whole.block_search import BlockSearch
from lineage.leakage.search.whole.nearest import find_nearest, guess_nearest
from lineage.leakage.settings import reach_of

NO_PARTITION = -1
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
    """`rows` are not empty, and equal ones share a partition.

    `exhaustive` is None to let the cost decide.
    A block's result depends on nothing but the block, so any thread or machine may search it.
    """

    def __init__(
        self, rows: pl.Series, partition: Array, settings: LeakSettings, exhaustive: bool | None
    ) -> None:
        self._rows, self._reach = Texts.of(rows, partition), reach_of(settings)
        self._settings, self._exhaustive = settings, exhaustive
        self._bands = list(length_bands(self._rows, self._reach))

    def search(self, texts: pl.Series, partition: Array, number: int, is_only: bool) -> NearPairs:
        """`texts`, distinct and not empty, are block `number` of the corpus."""
        rows, settings, reach = self._rows, self._settings, self._reach
        size = int(texts.str.len_bytes().sum())
        first, *again = budgets.for_block(size, is_only, self._exhaustive)
        findings = Findings(len(rows), len(texts), settings.threshold, settings.max_pairs)
        # Copies serve to measure the buckets, which a block far within the budget does not need.
        seconds = costs.seconds_for_all(reach, rows, Texts.of(texts, partition)).sum()
        places, copies = np.empty(0, np.int64), texts.clear()
        if 4 * seconds >= first.whole_block:
            places, copies = recall.edited_copies(rows, reach, number)
        partition = np.append(partition, np.full(len(copies), NO_PARTITION))
        with_copies = Texts.of(pl.concat([texts, copies]), partition)
        search = BlockSearch(rows, with_copies, findings, reach, guessing=number == 0)
        others = search.others

        search.run(self._bands, first)
        planted = sampled = Tally()
        if search.unsure:
            audit = Audit(search.rows_in(search.unsure), others, settings, first.sampling, number)
            sampled = _search_again(search, audit, again)
            known = recall.near_copies(rows, places, copies, settings.threshold)
            known = known.with_columns(pl.col("other") + len(texts))
            planted = Tally.of(known, findings.planted_pairs(), "other")
        exhaustive = not search.unsure and self._exhaustive is not False

        is_exact = exhaustive and is_only and find_nearest(rows, others, findings)
        if number == 0 and not is_exact:
            search.guess(self._bands)
            guess_nearest(rows, others, findings)
        pairs = findings.pairs()
        return NearPairs(
            pairs, findings.nearest, is_exact, exhaustive, findings.is_crowded, planted, sampled
        )


def _search_again(search: BlockSearch, audit: Audit, again: list[Budget]) -> Tally:
    """Search the bands in which a sample shows misses. The last sample measures the result."""
    sampled, missing = audit.next_sample(search.findings)
    for budget in again:
        is_complete = sampled.known - sampled.found <= _TOLERATED_MISSES * sampled.known
        if is_complete or search.findings.is_crowded:
            break
        search.run([s for s in search.unsure if np.isin(missing, s.texts.numbers).any()], budget)
        sampled, missing = audit.next_sample(search.findings)
    return sampled
