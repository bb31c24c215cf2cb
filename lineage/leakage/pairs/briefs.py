"""A match in one short line, for the list of removed records and the file of accepted matches."""

import polars as pl
from xxhash import xxh3_64_hexdigest

from lineage.leakage.inputs.corpus import SHARD
from lineage.leakage.inputs.dataset import BENCHMARK
from lineage.leakage.results import OTHER_TEXT, TEXT
from lineage.model.columns import LINE

OWN_HASH, OTHER_HASH, FINGERPRINT = "row hash", "record hash", "fingerprint"
# What a person reads. A brief also has `place`, `other`, `SHARD`, `LINE` and `FINGERPRINT`.
SHOWN = (BENCHMARK, "id", "corpus", "corpus_id", "kind", "distance", "text", "other_text")
_CHARACTERS = 100


def hashes(documents: pl.Series) -> pl.Series:
    return pl.Series(list(map(xxh3_64_hexdigest, documents.cast(pl.Binary))), dtype=pl.String)


def briefs(lines: pl.DataFrame) -> pl.DataFrame:
    """The fingerprint covers every word of both sides, and neither's id nor file."""
    row_start, start = (
        pl.col(name).fill_null(0) if name in lines.columns else pl.lit(0)
        for name in ("row_start", "start")
    )
    return lines.select(
        "place",
        "other",
        SHARD,
        LINE,
        *SHOWN[:5],
        pl.col("distance").round(3),
        _excerpt(TEXT, row_start).alias("text"),
        _excerpt(OTHER_TEXT, start).alias("other_text"),
        (pl.col(OWN_HASH) + pl.col(OTHER_HASH)).alias(FINGERPRINT),
    )


def _excerpt(name: str, start: pl.Expr) -> pl.Expr:
    return pl.col(name).str.slice(start, _CHARACTERS).str.replace_all(r"\s+", " ")
