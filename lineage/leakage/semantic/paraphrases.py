"""Pairs from each row's nearest texts in meaning."""

from pathlib import Path

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.inputs.distinct_texts import DistinctTexts
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.comparing.distances import edits_and_lengths, is_below
from lineage.leakage.search.contained.records import compared
from lineage.leakage.search.links import later_first
from lineage.leakage.search.templates import Templates
from lineage.leakage.semantic.nearest import SemanticMatcher

_GIVEN = "given text"


class Paraphrases:
    """Takes the corpus's records a block at a time."""

    def __init__(
        self,
        given: pl.Series,
        rows: DistinctTexts,
        templates: Templates,
        settings: LeakSettings,
        store: Path,
        within: bool = False,
    ) -> None:
        assert settings.semantic is not None and settings.top_k is not None
        self._rows, self._templates, self._settings = rows, templates, settings
        self._matcher = SemanticMatcher(
            self._for_model(given[rows.firsts()]), settings.semantic, settings.top_k, store, within
        )

    @property
    def warnings(self) -> list[str]:
        return self._matcher.warnings

    def add(self, records: pl.DataFrame) -> None:
        self._matcher.add(self._for_model(records["text"]), records.rename({"text": _GIVEN}))

    def pairs(self) -> pl.DataFrame:
        """The neighbours that are near, or else alike enough in meaning, with their records."""
        found, settings = self._matcher.neighbours(), self._settings
        if _GIVEN in found.columns:
            found = found.drop("text").rename({_GIVEN: "text"})
        both = [self._rows.texts.gather(found["row"]), compared(found["text"], settings.raw)]
        distances, is_near = np.zeros(found.height), np.ones(found.height, bool)
        for texts in (both, map(self._templates.set_aside, both)):
            edits, longer = edits_and_lengths(*texts)
            distances = np.maximum(distances, edits / longer)
            is_near &= is_below(settings.threshold, edits, longer)
        is_kept = pl.Series(is_near) | (found["cosine"] >= settings.cosine)
        return found.with_columns(distance=distances).filter(is_kept)

    def _for_model(self, given: pl.Series) -> pl.Series:
        """A model may tell capitals apart, so it gets a text as written, unless that has a
        template, which would be most of its meaning."""
        if not self._templates:
            return given
        texts = compared(given, self._settings.raw)
        own = self._templates.set_aside(texts)
        return given.zip_with(own == texts, own)


def paraphrases_within(
    given: pl.Series,
    texts: DistinctTexts,
    partition: Array,
    templates: Templates,
    settings: LeakSettings,
    store: Path,
) -> tuple[pl.DataFrame, list[str]]:
    """Each pair of one dataset's texts once, with the later as `row`, and any warnings."""
    paraphrases = Paraphrases(given, texts, templates, settings, store, within=True)
    paraphrases.add(pl.DataFrame({"text": given[texts.firsts()], "partition": partition}))
    found = paraphrases.pairs()
    found = found.filter(found["partition"] != pl.Series(partition)[found["row"]])
    pairs = found.select(*later_first("row", "other"), "distance", "cosine")
    return pairs.unique(["row", "other"], keep="first", maintain_order=True), paraphrases.warnings
