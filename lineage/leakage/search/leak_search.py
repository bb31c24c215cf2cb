"""Search one block of a corpus for the rows: equal texts by hash, then near and contained."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lineage.leakage.arrays import ranges, sums_before
from lineage.leakage.inputs.distinct_texts import DistinctTexts
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.comparing.crowding import most_per_row, nearest_pairs
from lineage.leakage.search.comparing.recall import Tally
from lineage.leakage.search.contained.matcher import ContainedMatcher
from lineage.leakage.search.contained.recall import contained_recall
from lineage.leakage.search.contained.records import compared
from lineage.leakage.search.contained.turns import WithTurns, of_owners
from lineage.leakage.search.templates import Templates
from lineage.leakage.search.whole.near import NO_PARTITION, NearPairs
from lineage.leakage.search.whole.templated import TemplatedMatcher


@dataclass(frozen=True)
class BlockPairs:
    """In `pairs`, `row` numbers a distinct text of the rows, and `other` a record of the block.

    With `settings.contained` it also has the spans, which are null where whole texts match.
    `contained` is None where no recall was measured.
    """

    pairs: pl.DataFrame
    near: NearPairs
    contained: Tally | None


class LeakSearcher:
    """Prepared once from the rows and a `sample` of the corpus, to search any block anywhere.

    The rows, the sample and each block have the columns `text`, `support` and `document`.
    The rows and the blocks also have `TURNS`.
    """

    def __init__(
        self,
        given: pl.DataFrame,
        rows: DistinctTexts,
        sample: pl.DataFrame,
        settings: LeakSettings,
        exhaustive: bool | None,
    ) -> None:
        self._rows, self._settings = rows, settings
        # Equal texts share a partition, so that the search for near ones passes over them.
        self._partition = rows.texts.rank("dense").cast(pl.Int64).to_numpy()
        self.contained = None
        if settings.contained:
            self._with_turns = WithTurns.of(given[rows.firsts()])
            self.contained = ContainedMatcher(self._with_turns.records, sample, settings)
            self.templates = self.contained.templates
        else:
            sampled = compared(sample["text"], settings.raw)
            self.templates = Templates.of(rows.texts) | Templates.of(sampled)
        self._near = TemplatedMatcher(
            rows.texts, self._partition, self.templates, settings, exhaustive
        )

    def search(self, block: pl.DataFrame, number: int, is_only: bool) -> BlockPairs:
        texts = compared(block["text"], self._settings.raw)
        pairs, near = self._whole(DistinctTexts.of(texts, raw=True), number, is_only)
        if self.contained is None:
            return BlockPairs(pairs, near, None)
        with_turns = WithTurns.of(block)
        turns = compared(with_turns.records["text"][block.height :], self._settings.raw)
        records = self.contained.records(with_turns.records, pl.concat([texts, turns]))
        pairs = whole = self.contained.without_stock_questions(pairs, records)
        for spans in self.contained.match(records, known=whole):
            spans = of_owners(spans, self._with_turns, with_turns)
            spans = spans.join(whole, on=["row", "other"], how="anti")
            found = pl.concat([pairs, spans], how="diagonal").sort("distance", maintain_order=True)
            found = found.filter(pl.struct("row", "other").is_first_distinct())
            pairs = nearest_pairs(found, self._rows.copies(), self._settings.max_pairs)
            near = replace(near, truncated=near.truncated or pairs.height < found.height)
        tally = contained_recall(self.contained, records) if number == 0 else None
        return BlockPairs(pairs, near, tally)

    def _whole(
        self, others: DistinctTexts, number: int, is_only: bool
    ) -> tuple[pl.DataFrame, NearPairs]:
        equal = self._rows.equal_to(others.texts).select("row", "other", distance=0.0)
        partition = np.full(len(others), NO_PARTITION)
        partition[equal["other"].to_numpy()] = self._partition[equal["row"].to_numpy()]
        near = self._near.search(others.texts, partition, number, is_only)
        pairs, truncated = self._for_each_record(pl.concat([equal, near.pairs]), others)
        return pairs, replace(near, pairs=near.pairs.clear(), truncated=near.truncated or truncated)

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
