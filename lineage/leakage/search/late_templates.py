"""Find the templates that the sample of a corpus did not show, and undo the matches that they made.

A row that has such a template matches many records, and those are unrelated but for the template.
Nearly every large corpus has one, so the pairs are judged again and the corpus is not read twice.
"""

import numpy as np
import polars as pl
from rapidfuzz.fuzz import partial_ratio_alignment

from lineage.leakage.arrays import Array
from lineage.leakage.inputs.fields import DOCUMENT
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.comparing.distances import edits_and_lengths, is_below
from lineage.leakage.search.contained.records import compared
from lineage.leakage.search.contained.turns import OTHER_TURN, ROW_TURN, found_text
from lineage.leakage.search.contained.windows import SHORTEST_NEEDLE
from lineage.leakage.search.templates import AMPLE_TEXTS, Templates

_MOST_ROWS, _PAIRS_A_ROW, _PAIRS_AT_ONCE = 1000, 100, 20_000


class LateTemplates:
    """Pairs name a `row` by its place in `rows`, and one of the records by its `other`."""

    def __init__(self, rows: pl.DataFrame, known: Templates, settings: LeakSettings) -> None:
        self._rows, self._known, self._settings = rows, known, settings
        self._found = Templates()

    @property
    def templates(self) -> Templates:
        return self._known | self._found

    def judged(self, pairs: pl.DataFrame, records: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
        """The pairs that are near without their templates too, and the rows that have a new one."""
        if pairs.is_empty():
            return pairs, pl.Series(dtype=pl.UInt32)
        records = records.sort("other")
        self._learn(pairs, records)
        if not self._found:
            return pairs, pairs["row"].clear()
        rows = pairs["row"].unique()
        whole = compared(self._rows[DOCUMENT][rows], self._settings.raw)
        rows = rows.filter(self._found.set_aside(whole) != whole)
        is_doubtful = pl.col("row").is_in(rows.implode()) & (pl.col("distance") > 0)
        kept = [pairs.filter(~is_doubtful)]
        for some in pairs.filter(is_doubtful).iter_slices(_PAIRS_AT_ONCE):
            edits, longer = self._edits(some, records)
            some = some.with_columns(
                distance=np.maximum(some["distance"].to_numpy(), edits / longer)
            )
            kept.append(some.filter(is_below(self._settings.threshold, edits, longer)))
        return pl.concat(kept), rows

    def _edits(self, pairs: pl.DataFrame, records: pl.DataFrame) -> tuple[Array, Array]:
        own, theirs = self._of_rows(pairs), self._of_records(pairs, records)
        edits, longer = edits_and_lengths(own, theirs)
        if self._settings.contained:
            # Texts that matched whole were not looked for in each other, and one may hold more.
            is_whole = (pairs["start"].is_null() & pairs["row_start"].is_null()).to_numpy()
            far = np.flatnonzero(is_whole & ~is_below(self._settings.threshold, edits, longer))
            parts = pl.DataFrame(
                list(map(_overlap, own[far], theirs[far])),
                schema={"own": pl.String, "theirs": pl.String},
                orient="row",
            )
            edits[far], longer[far] = edits_and_lengths(*parts)
        return edits, longer

    def _learn(self, pairs: pl.DataFrame, records: pl.DataFrame) -> None:
        # Real copies are nearer, and may be far more.
        pairs = pairs.filter(pl.col("distance") > 0).with_columns(crowd=pl.len().over("row"))
        pairs = pairs.filter(pl.col("crowd") >= AMPLE_TEXTS)
        pairs = pairs.sort("crowd", "row", "distance", "other", descending=True)
        for own in pairs.filter(pl.col("row").rle_id() < _MOST_ROWS).partition_by("row"):
            theirs = self._of_records(own.head(_PAIRS_A_ROW), records)
            if shown := Templates.of(theirs, fewest=AMPLE_TEXTS):
                self._found |= shown.around(self._of_rows(own[:1]))

    def _of_rows(self, pairs: pl.DataFrame) -> pl.Series:
        rows = self._rows[pairs["row"]]
        return self._own_words(_passages(rows, pairs, ROW_TURN, "row_start", "row_end"))

    def _of_records(self, pairs: pl.DataFrame, records: pl.DataFrame) -> pl.Series:
        theirs = records[records["other"].search_sorted(pairs["other"])]
        return self._own_words(_passages(theirs, pairs, OTHER_TURN, "start", "end"))

    def _own_words(self, passages: pl.Series) -> pl.Series:
        return self.templates.set_aside(compared(passages, self._settings.raw))


def _overlap(one: str, other: str) -> tuple[str, str]:
    """The shorter text, and the part of the longer that is most like it."""
    found = partial_ratio_alignment(one, other)
    if found is None or min(len(one), len(other)) < SHORTEST_NEEDLE:
        return one, other
    return one[found.src_start : found.src_end], other[found.dest_start : found.dest_end]


def _passages(
    side: pl.DataFrame, pairs: pl.DataFrame, turn: str, start: str, end: str
) -> pl.Series:
    """What matched of each pair's row or record: a span of it, a turn, or its text."""
    if start not in pairs.columns:
        return side["text"]
    span = pl.lit(side[DOCUMENT].str.slice(pairs[start], pairs[end] - pairs[start]))
    return side.select(pl.coalesce(span, found_text("text", pairs[turn]))).to_series()
