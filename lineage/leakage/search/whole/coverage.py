"""Sum up a search over all its blocks: its recall, and each text's nearest distance."""

from typing import Any

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.inputs.distinct_texts import DistinctTexts
from lineage.leakage.search.comparing.recall import FEWEST_SAMPLED_PAIRS, Tally, lower_recall
from lineage.leakage.search.whole.near import NearPairs

_LOW_RECALL = 0.98


class Coverage:
    def __init__(self, texts: DistinctTexts, of_contained: bool) -> None:
        self._texts, self._of_contained = texts, of_contained
        self._nearest = np.full(len(texts), np.inf)
        self._nearest_is_exact = self._exhaustive = True
        self._planted = self._sampled = Tally()
        self.contained = Tally()
        self.truncated = False

    def add(self, block: NearPairs, rows: Array | slice = slice(None)) -> None:
        self._nearest[rows] = np.minimum(self._nearest[rows], block.nearest)
        self._nearest_is_exact &= block.nearest_is_exact
        self._exhaustive &= block.exhaustive
        self._planted += block.planted
        self._sampled += block.sampled
        self.truncated |= block.truncated

    def described(self) -> dict[str, Any]:
        """The fields of a report that say how far it can be trusted."""
        recalls = [] if self._exhaustive else [lower_recall(self._planted, self._sampled)]
        recalls += [self.contained.recall("planted")] if self.contained.known else []
        if self._of_contained and not recalls:  # nothing was measured, and nothing is promised
            recalls = [self.contained.recall("planted")]
        recall = min(recalls, key=lambda each: each.estimate, default=None)
        return {"truncated": self.truncated, "exhaustive": recall is None, "recall": recall}

    def warnings(self, max_pairs: int) -> list[str]:
        recall, warnings = self.described()["recall"], []
        if self.truncated:
            warnings.append(
                f"There are more than {max_pairs:,} pairs, so the rows that have the most keep "
                "only their nearest. A lower --threshold or a higher --max-pairs lists them all."
            )
        if recall is not None and recall.known and recall.estimate < _LOW_RECALL:
            warnings.append(
                f"The search finds only about {recall.estimate:.0%} of the pairs in these texts. "
                "A lower --threshold is easier to search; --exhaustive compares everything."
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
