"""A dataset's distinct texts against each other."""

from dataclasses import replace

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.blocks import in_blocks
from lineage.leakage.coverage import Coverage
from lineage.leakage.crowding import nearest_pairs
from lineage.leakage.distinct_texts import DistinctTexts
from lineage.leakage.findings import PAIR
from lineage.leakage.near import NearMatcher, NearPairs
from lineage.leakage.results import LeakSettings
from lineage.leakage.workers import Workers
from lineage.model import progress


class _SelfSearcher:
    def __init__(
        self, texts: DistinctTexts, kin: Array, settings: LeakSettings, exhaustive: bool | None
    ) -> None:
        self._texts, self._kin = texts, kin
        self._near = NearMatcher(texts.texts, kin, settings, exhaustive)

    def search(self, texts: pl.Series, number: int, is_only: bool) -> NearPairs:
        return self._near.search(texts, self._kin[self._texts.numbers_of(texts)], number, is_only)


def near_texts(
    texts: DistinctTexts,
    kin: Array,
    settings: LeakSettings,
    exhaustive: bool | None,
    workers: Workers,
) -> tuple[pl.DataFrame, Coverage]:
    """Each near pair of texts that are not kin, once: `other` is the earlier, `row` the later."""
    # Until the end a pair is held twice, once for each of its texts.
    twice = replace(settings, max_pairs=2 * settings.max_pairs)
    coverage, pairs, once_each = Coverage(texts), PAIR.to_frame(), np.ones(len(texts), np.int64)
    with progress.step("Comparing rows", len(texts)) as advance:
        searcher = _SelfSearcher(texts, kin, twice, exhaustive)
        for block, near in workers.searched(searcher, in_blocks([texts.texts.to_frame("text")])):
            coverage.add(near)
            found = pl.concat([pairs, near.pairs.with_columns(pl.col("other") + block.first)])
            pairs = nearest_pairs(found, once_each, twice.max_pairs)
            coverage.truncated |= pairs.height < found.height
            advance(block.rows.height)
    ordered = pairs.with_columns(
        row=pl.max_horizontal("row", "other"), other=pl.min_horizontal("row", "other")
    )
    return ordered.unique(["row", "other"]), coverage
