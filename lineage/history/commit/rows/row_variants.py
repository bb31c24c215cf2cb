"""Choose the original when a commit's lines give one row several variants of a cell."""

import polars as pl

from lineage.history.commit.rows.cell_damage import is_copy
from lineage.model.frames import are_distinct

# An id with more is no row's but a whole group's, and comparing each pair would take long.
_MOST_VARIANTS = 8


def variants_of(lines: pl.DataFrame, by: str) -> pl.DataFrame:
    """For each id whose `lines` differ in the column `by`, the first line with each value."""
    if are_distinct(lines["id"]):
        return lines.clear()
    # Numbers are grouped several times faster than texts.
    hashes = lines.select(row=pl.col("id").hash(), value=pl.col(by).hash())
    differing = hashes.group_by("row").agg(differs=pl.min("value") != pl.max("value"))
    lines = lines.filter(hashes["row"].is_in(differing.filter("differs")["row"].implode()))
    return lines.unique(["id", by], keep="first", maintain_order=True)


def originals_of(variants: pl.DataFrame, cells: pl.DataFrame, by: str) -> pl.DataFrame:
    """The id and `by` of each variant that is a damaged copy, and its `original`'s record.

    `cells` are aligned with `variants`.
    """
    few = variants.with_row_index().filter(pl.len().over("id") <= _MOST_VARIANTS)
    pairs = few.join(few, on="id").filter(pl.col("index") != pl.col("index_right"))
    if pairs.height:
        one, other = cells[pairs["index"]], cells[pairs["index_right"]]
        # Where each could be the other's copy, the choice must not depend on the files' order.
        is_later = pairs[by] > pairs[f"{by}_right"]
        pairs = pairs.filter(is_copy(one, other) & (~is_copy(other, one) | is_later))
    pairs = pairs.filter(~pl.col("index_right").is_in(pairs["index"].implode()))
    pairs = pairs.sort(f"{by}_right").unique("index", keep="first")
    return pairs.select("id", by, original="record_right")
