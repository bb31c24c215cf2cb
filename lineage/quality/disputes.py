"""The spans, or members of a set, that some of a row's voters gave and others did not."""

import polars as pl

from lineage.model.kinds.parts import Parts

DISPUTE = pl.Struct({"label": pl.String, "support": pl.Int64, "votes": pl.Int64})


def disputes(votes: pl.DataFrame, kind: Parts) -> pl.DataFrame:
    """id and `disputed`, the closest first. Each has a `label` of that part alone, and its
    `support` among the `votes`."""
    support, cast = pl.col("support").cast(pl.Int64), pl.col("votes")
    parts = kind.tallied(votes).filter(support < cast).sort((2 * support - cast).abs(), "part")
    alone = parts.select(pl.concat_list("part")).to_series()
    parts = parts.with_columns(label=kind.encoded(alone))
    return parts.group_by("id").agg(disputed=pl.struct("label", "support", "votes").cast(DISPUTE))
