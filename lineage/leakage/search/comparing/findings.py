"""Collect the pairs and nearest distances found in one block of the corpus."""

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.search.comparing.costs import least_pair_count
from lineage.leakage.search.comparing.crowding import nearest_pairs
from lineage.leakage.search.comparing.distances import is_below
from lineage.leakage.search.comparing.texts import Texts

PAIR = pl.Schema({"row": pl.Int64, "other": pl.Int64, "distance": pl.Float64})


class Findings:
    """Texts go by their `numbers`. Others from `first_planted` on only serve to measure recall."""

    def __init__(self, rows: int, first_planted: int, threshold: float, max_pairs: int) -> None:
        self.nearest = np.full(rows, np.inf)
        self.guesses = np.full(rows, -1)
        self.is_crowded = False
        self.first_planted, self.threshold, self._max_pairs = first_planted, threshold, max_pairs
        self._pairs, self._planted = [PAIR.to_frame()], [PAIR.to_frame()]
        self._count = 0
        # A row that has all the pairs it may keep takes only nearer ones.
        self._farthest = np.full(rows, np.inf)

    def add(
        self, rows: Texts, places: Array, others: Texts, other_places: Array, edits: Array
    ) -> None:
        longer = np.maximum(rows.lengths[places], others.lengths[other_places])
        row, other, distance = rows.numbers[places], others.numbers[other_places], edits / longer
        counts = rows.partition[places] != others.partition[other_places]
        is_real = other < self.first_planted
        np.minimum.at(self.nearest, row[counts & is_real], distance[counts & is_real])
        counts &= is_below(self.threshold, edits, longer)
        wanted = counts & is_real & (distance < self._farthest[row])
        for kept, which in ((self._planted, counts & ~is_real), (self._pairs, wanted)):
            kept.append(pl.DataFrame([row[which], other[which], distance[which]], PAIR))
        self._count += self._pairs[-1].height
        if self._count > (1.5 if self.is_crowded else 1) * self._max_pairs:
            self.pairs()

    def expect(self, rows: Texts, others: Texts) -> None:
        """Know at once if these have more pairs than can be listed, rather than find them first."""
        real = others[others.numbers < self.first_planted]
        if len(real) and least_pair_count(self.threshold, rows, real) > self._max_pairs:
            self.is_crowded = True

    def pairs(self) -> pl.DataFrame:
        found = pl.concat(self._pairs).unique(["row", "other"])
        kept = nearest_pairs(found, np.ones(len(self.nearest), np.int64), self._max_pairs)
        if kept.height < found.height:
            self.is_crowded = True
            rows = kept.group_by("row").agg(pl.len(), pl.col("distance").max())
            full = rows.filter(pl.col("len") == pl.col("len").max())
            self._farthest[full["row"].to_numpy()] = full["distance"].to_numpy()
        self._pairs, self._count = [kept], kept.height
        return kept

    def planted_pairs(self) -> pl.DataFrame:
        return pl.concat(self._planted)
