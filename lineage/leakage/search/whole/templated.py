"""Near pairs among texts that may have templates, which must not be what makes them near."""

from dataclasses import replace

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.comparing.distances import edits_and_lengths, is_below
from lineage.leakage.search.templates import Templates
from lineage.leakage.search.whole.near import NearMatcher, NearPairs
from lineage.leakage.settings import reach_of

_PAIRS_AT_ONCE = 20_000


class TemplatedMatcher:
    """As `NearMatcher`, but two texts must be near both whole and without their templates.

    Their distance is the greater of the two. The search is made without the templates.
    """

    def __init__(
        self,
        rows: pl.Series,
        partition: Array,
        templates: Templates,
        settings: LeakSettings,
        exhaustive: bool | None,
    ) -> None:
        self._rows, self._templates, self._threshold = rows, templates, settings.threshold
        self._longest = rows.str.len_chars().to_numpy().max(initial=0) / (1 - reach_of(settings))
        self._near = NearMatcher(templates.set_aside(rows), partition, settings, exhaustive)

    def search(self, texts: pl.Series, partition: Array, number: int, is_only: bool) -> NearPairs:
        if not self._templates:
            return self._near.search(texts, partition, number, is_only)
        # A text that is too long to be near any row can keep its template.
        some = (texts.str.len_chars() <= self._longest).arg_true()
        own = texts.clone().scatter(some, self._templates.set_aside(texts[some]))
        return self._near_whole(self._near.search(own, partition, number, is_only), texts)

    def _near_whole(self, near: NearPairs, texts: pl.Series) -> NearPairs:
        rows, others = near.pairs["row"].to_numpy(), near.pairs["other"].to_numpy()
        edits, longer = np.empty((2, len(rows)), np.int64)
        for start in range(0, len(rows), _PAIRS_AT_ONCE):
            some = slice(start, start + _PAIRS_AT_ONCE)
            edits[some], longer[some] = edits_and_lengths(
                self._rows[rows[some]], texts[others[some]]
            )
        distances = np.maximum(near.pairs["distance"].to_numpy(), edits / longer)
        is_near = is_below(self._threshold, edits, longer)
        nearest = near.nearest.copy()
        nearest[rows] = np.inf
        np.minimum.at(nearest, rows, distances)
        return replace(
            near,
            pairs=near.pairs.with_columns(distance=distances).filter(is_near),
            nearest=nearest,
            nearest_is_exact=False,
        )
