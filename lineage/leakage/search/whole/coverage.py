"""Sum up a search over all its blocks: its recall, and each text's nearest distance."""

from typing import Any

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.inputs.distinct_texts import DistinctTexts
from lineage.leakage.results import Recall
from lineage.leakage.search.comparing.recall import FEWEST_SAMPLED_PAIRS, Tally, lower_recall
from lineage.leakage.search.whole.near import NearPairs

_LOW_RECALL, _LOW_CONTAINED = 0.98, 0.9


class Coverage:
    def __init__(self, texts: DistinctTexts) -> None:
        self._texts = texts
        self._nearest = np.full(len(texts), np.inf)
        self._nearest_is_exact = self._exhaustive = True
        self._planted = self._sampled = Tally()
        self._contained: Tally | None = None
        self.truncated = False

    def add(self, block: NearPairs, rows: Array | slice = slice(None)) -> None:
        self._nearest[rows] = np.minimum(self._nearest[rows], block.nearest)
        self._nearest_is_exact &= block.nearest_is_exact
        self._exhaustive &= block.exhaustive
        self._planted += block.planted
        self._sampled += block.sampled
        self.truncated |= block.truncated

    def forget_nearest(self, rows: Array) -> None:
        """Their distances were those of a template."""
        self._nearest[rows], self._nearest_is_exact = np.inf, False

    def add_contained(self, planted: Tally | None) -> None:
        """None stands for a search that was exhaustive, or was not made."""
        if planted is not None:
            self._contained = (self._contained or Tally()) + planted

    def described(self) -> dict[str, Any]:
        """The fields of a report that say how far it can be trusted."""
        whole, contained = self._recalls()
        recalls = filter(None, (whole, contained))
        # Where nothing was measured, nothing is promised.
        recall = min(recalls, key=lambda each: (not each.known, each.estimate), default=None)
        return {
            "truncated": self.truncated,
            "exhaustive": recall is None,
            "recall": recall,
            "whole_recall": whole,
            "contained_recall": contained,
        }

    def _recalls(self) -> tuple[Recall | None, Recall | None]:
        whole = None if self._exhaustive else lower_recall(self._planted, self._sampled)
        return whole, self._contained.recall("planted") if self._contained else None

    def warnings(self, max_pairs: int) -> list[str]:
        (recall, contained), warnings = self._recalls(), []
        if self.truncated:
            warnings.append(
                f"There are more than {max_pairs:,} pairs, so the rows that have the most keep "
                "only their nearest. A lower --threshold or a higher --max-pairs lists them all."
            )
        elif recall is not None and recall.known and recall.estimate < _LOW_RECALL:
            warnings.append(
                f"The search finds only about {recall.estimate:.0%} of the pairs in these texts. "
                "A lower --threshold is easier to search; --exhaustive compares everything."
            )
        if contained is not None and contained.known and contained.estimate < _LOW_CONTAINED:
            warnings.append(
                f"Inside longer texts the search finds only about {contained.estimate:.0%} of the "
                "copies, and misses mostly the heavily edited. Fewer rows get a closer search."
            )
        if self._planted.known and self._sampled.known < FEWEST_SAMPLED_PAIRS:
            warnings.append(
                "The recall rests on planted copies alone, as a sample of the rows had too few "
                "pairs. Real pairs can be harder to find; --exhaustive compares everything."
            )
        return warnings

    def nearest(self, ids: pl.Series, pairs: pl.DataFrame, threshold: float) -> pl.DataFrame:
        """A report's `nearest`. `pairs` has each matched row's `place` and a `distance`."""
        members = self._texts.members
        distances = np.full(len(ids), np.inf)
        distances[members["place"].to_numpy()] = self._nearest[members["number"].to_numpy()]
        places = pairs["place"].to_numpy()
        np.minimum.at(distances, places, pairs["distance"].to_numpy())
        matched = np.zeros(len(ids), bool)
        matched[places] = True
        is_exact = (distances == 0) | self._nearest_is_exact
        is_exact |= (distances < threshold) & self._exhaustive
        distance = pl.Series(distances).replace(np.inf, None)
        return pl.DataFrame(
            {"id": ids, "matched": matched, "distance": distance, "approximate": ~is_exact}
        )
