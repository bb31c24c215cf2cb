"""Search a dataset's distinct texts for near duplicates of each other."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array, portions
from lineage.leakage.inputs.distinct_texts import DistinctTexts
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.comparing.crowding import nearest_pairs
from lineage.leakage.search.comparing.findings import PAIR
from lineage.leakage.search.links import later_first
from lineage.leakage.search.parallel import blocks
from lineage.leakage.search.parallel.workers import Workers
from lineage.leakage.search.templates import Templates
from lineage.leakage.search.whole.coverage import Coverage
from lineage.leakage.search.whole.near import NearPairs
from lineage.leakage.search.whole.templated import TemplatedMatcher
from lineage.leakage.settings import reach_of
from lineage.model import progress


class _BandSearcher:
    """`partitions` has the partition of each block's texts."""

    def __init__(
        self, near: TemplatedMatcher, partitions: Sequence[Array], is_only_band: bool
    ) -> None:
        self._near, self._partitions, self._is_only_band = near, partitions, is_only_band

    def search(self, texts: pl.Series, number: int, is_only: bool) -> NearPairs:
        is_only = is_only and self._is_only_band
        return self._near.search(texts, self._partitions[number], number, is_only)


def near_texts(
    texts: DistinctTexts,
    partition: Array,
    templates: Templates,
    settings: LeakSettings,
    exhaustive: bool | None,
    workers: Workers,
    is_part: bool = False,
) -> tuple[pl.DataFrame, Coverage]:
    """Each near pair across partitions, once: `other` is the earlier, `row` the later.

    Texts that are only part of a large dataset get no more effort than they would within it.
    """
    # Until the end a pair is held twice, once for each of its texts.
    twice = replace(settings, max_pairs=2 * settings.max_pairs)
    coverage = Coverage(texts)
    pairs, once_each = PAIR.to_frame(), np.ones(len(texts), np.int64)
    bands = list(_bands(texts.texts, reach_of(settings)))
    with progress.step("Comparing rows", sum(len(facing) for _, facing in bands)) as advance:
        for rows, facing in bands:
            cut = list(blocks.in_blocks([texts.texts[facing].to_frame("text")], growth=1))
            numbers = [facing[block.first :][: block.rows.height] for block in cut]
            matcher = TemplatedMatcher(
                texts.texts[rows], partition[rows], templates, twice, exhaustive
            )
            partitions = [partition[each] for each in numbers]
            searcher = _BandSearcher(matcher, partitions, len(bands) == 1 and not is_part)
            for block, near in workers.searched(searcher, cut):
                coverage.add(near, rows)
                found = _from_both_ends(near.pairs, rows, numbers[block.number])
                found = pl.concat([pairs, found]).unique(["row", "other"])
                pairs = nearest_pairs(found, once_each, twice.max_pairs)
                coverage.truncated |= pairs.height < found.height
                advance(block.rows.height)
    return pairs.with_columns(later_first("row", "other")).unique(["row", "other"]), coverage


def _bands(texts: pl.Series, reach: float) -> Iterator[tuple[Array, Array]]:
    """Texts of like length, few enough to index at once, with those that they are compared to:
    themselves, and the longer ones within `reach`."""
    lengths = texts.str.len_chars().to_numpy()
    order = np.argsort(lengths, kind="stable")
    lengths = lengths[order]
    for band in portions(blocks.sizes_of(texts).to_numpy()[order], blocks.BLOCK_BYTES):
        last = lengths.searchsorted(lengths[band.stop - 1] / (1 - reach) + 1, "right")
        rows = np.sort(order[band])
        yield rows, np.concatenate([rows, order[band.stop : last]])


def _from_both_ends(pairs: pl.DataFrame, rows: Array, others: Array) -> pl.DataFrame:
    row, other = rows[pairs["row"].to_numpy()], others[pairs["other"].to_numpy()]
    ends = ((row, other), (other, row))
    return pl.concat(pl.DataFrame([*each, pairs["distance"].to_numpy()], PAIR) for each in ends)
