"""Search one block of a corpus for the rows: equal texts by hash, then near and contained."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lineage.leakage.arrays import ranges, sums_before
from lineage.leakage.inputs.distinct_texts import DistinctTexts
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.comparing.crowding import most_per_row
from lineage.leakage.search.comparing.findings import PAIR
from lineage.leakage.search.comparing.recall import Tally
from lineage.leakage.search.contained.matcher import ContainedMatcher
from lineage.leakage.search.contained.recall import contained_recall
from lineage.leakage.search.whole.near import NearMatcher, NearPairs


@dataclass(frozen=True)
class BlockPairs:
    """In `pairs`, `row` numbers a distinct text of the rows, and `other` a record of the block.

    With `contained` it also has `start` and `end`, null where the whole texts match.
    """

    pairs: pl.DataFrame
    near: NearPairs
    contained: Tally


class LeakSearcher:
    def __init__(
        self, given: pl.Series, rows: DistinctTexts, settings: LeakSettings, exhaustive: bool | None
    ) -> None:
        self._rows, self._settings = rows, settings
        self._near = NearMatcher(rows.texts, np.arange(len(rows)), settings, exhaustive)
        self.contained = (
            ContainedMatcher(
                given[rows.firsts()], settings.threshold, settings.raw, settings.max_pairs
            )
            if settings.contained
            else None
        )

    def search(self, texts: pl.Series, number: int, is_only: bool) -> BlockPairs:
        others = DistinctTexts.of(texts, self._settings.raw)
        # A row's equal shares its partition, so the search for near texts passes over it.
        twins = self._rows.numbers_of(others.texts)
        equal = np.flatnonzero(twins >= 0)
        near = self._near.search(others.texts, twins, number, is_only)
        pairs = pl.concat([pl.DataFrame([twins[equal], equal, equal * 0.0], PAIR), near.pairs])
        pairs, truncated = self._for_each_record(pairs, others)
        near = replace(near, pairs=near.pairs.clear(), truncated=near.truncated or truncated)
        if self.contained is None:
            return BlockPairs(pairs, near, Tally())
        spans = self.contained.match(texts)
        if spans.height > self._settings.max_pairs:
            near = replace(near, truncated=True)
        spans = spans.join(pairs, on=["row", "other"], how="anti")
        tally = contained_recall(self.contained, texts) if number == 0 else Tally()
        pairs = pl.concat([pairs, spans], how="diagonal")
        return BlockPairs(pairs, near, tally)

    def _for_each_record(
        self, pairs: pl.DataFrame, others: DistinctTexts
    ) -> tuple[pl.DataFrame, bool]:
        """A pair for each record that has the other text, as far as `max_pairs` allows."""
        pairs = pairs.sort("row", "distance", "other")
        rows, numbers = pairs["row"].to_numpy(), pairs["other"].to_numpy()
        copies = others.copies()
        wanted = copies[numbers]
        counts = np.bincount(rows, wanted, len(self._rows)).astype(np.int64)
        most = most_per_row(counts, self._rows.copies(), self._settings.max_pairs)
        taken = np.clip(most - sums_before(rows, wanted), 0, wanted)
        records = others.members["place"].to_numpy()
        records = records[ranges((np.cumsum(copies) - copies)[numbers], taken)]
        expanded = pairs[np.repeat(np.arange(pairs.height), taken)].with_columns(other=records)
        return expanded, bool((taken < wanted).any())
