"""Pairs from each row's nearest texts in meaning."""

from pathlib import Path

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.inputs.distinct_texts import DistinctTexts
from lineage.leakage.inputs.normalizing import normalized
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.comparing.distances import edits_between, is_below
from lineage.leakage.search.links import later_first
from lineage.leakage.semantic.nearest import SemanticMatcher


class Paraphrases:
    """Takes the corpus's records a block at a time."""

    def __init__(
        self,
        given: pl.Series,
        rows: DistinctTexts,
        settings: LeakSettings,
        store: Path,
        within: bool = False,
    ) -> None:
        assert settings.semantic is not None and settings.top_k is not None
        self._rows, self._settings = rows, settings
        # A model may tell capitals apart, so it gets each text as it was first written.
        self._matcher = SemanticMatcher(
            given[rows.firsts()], settings.semantic, settings.top_k, store, within=within
        )

    def add(self, records: pl.DataFrame) -> None:
        self._matcher.add(records["text"], records.drop("text"))

    def pairs(self) -> pl.DataFrame:
        """The neighbours that are near, or else alike enough in meaning, with their records."""
        found, settings = self._matcher.neighbours(), self._settings
        own = self._rows.texts.gather(found["row"])
        others = found["text"] if settings.raw else normalized(found["text"])
        longer = np.maximum(own.str.len_chars().to_numpy(), others.str.len_chars().to_numpy())
        longer = longer.astype(np.int64)
        edits = edits_between(own.to_numpy(), others.to_numpy(), longer)
        is_near = pl.Series(is_below(settings.threshold, edits, longer))
        is_kept = is_near | (found["cosine"] >= settings.cosine)
        return found.with_columns(distance=edits / longer).filter(is_kept)


def paraphrases_within(
    given: pl.Series, texts: DistinctTexts, partition: Array, settings: LeakSettings, store: Path
) -> pl.DataFrame:
    """Each pair of one dataset's texts once, with the later as `row`."""
    paraphrases = Paraphrases(given, texts, settings, store, within=True)
    paraphrases.add(pl.DataFrame({"text": given[texts.firsts()], "partition": partition}))
    found = paraphrases.pairs()
    found = found.filter(found["partition"] != pl.Series(partition)[found["row"]])
    pairs = found.select(*later_first("row", "other"), "distance", "cosine")
    return pairs.unique(["row", "other"], keep="first", maintain_order=True)
