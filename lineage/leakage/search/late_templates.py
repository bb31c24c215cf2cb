"""Find the templates that the sample of a corpus did not show, by the matches that they caused.

A row that has such a template matches many records, and those are unrelated but for the template.
"""

import polars as pl

from lineage.leakage.inputs.fields import DOCUMENT
from lineage.leakage.search.contained.records import compared
from lineage.leakage.search.contained.turns import OTHER_TURN, ROW_TURN, found_text
from lineage.leakage.search.templates import AMPLE_TEXTS, Templates

_MOST_ROWS, _PAIRS_A_ROW = 1000, 100


def late_templates(
    pairs: pl.DataFrame, rows: pl.DataFrame, records: pl.DataFrame, known: Templates, raw: bool
) -> Templates:
    """`pairs` name a `row` by its place in `rows`, and one of `records` by its `other`."""
    if pairs.is_empty():
        return Templates()
    # Real copies are nearer, and may be far more.
    pairs = pairs.filter(pl.col("distance") > 0).with_columns(crowd=pl.len().over("row"))
    pairs = pairs.filter(pl.col("crowd") >= AMPLE_TEXTS)
    pairs = pairs.sort("crowd", "row", "distance", "other", descending=True)
    pairs = pairs.filter(pl.col("row").rle_id() < _MOST_ROWS)
    records, found = records.sort("other"), Templates()
    for own in pairs.partition_by("row"):
        own = own.head(_PAIRS_A_ROW)
        theirs = records[records["other"].search_sorted(own["other"])]
        passages = _passages(theirs, own, OTHER_TURN, "start", "end")
        passages = (known | found).set_aside(compared(passages, raw))
        if shown := Templates.of(passages, fewest=AMPLE_TEXTS):
            row = _passages(rows[own["row"][:1]], own[:1], ROW_TURN, "row_start", "row_end")
            found |= shown.around((known | found).set_aside(compared(row, raw)))
    return found


def _passages(
    side: pl.DataFrame, pairs: pl.DataFrame, turn: str, start: str, end: str
) -> pl.Series:
    """What matched of each pair's row or record: a span of it, a turn, or its text."""
    if start not in pairs.columns:
        return side["text"]
    span = pl.lit(side[DOCUMENT].str.slice(pairs[start], pairs[end] - pairs[start]))
    return side.select(pl.coalesce(span, found_text("text", pairs[turn]))).to_series()
