"""The columns that describe a matched pair, shared by `leak` and `dupes`."""

import polars as pl

from lineage.leakage.inputs.fields import UNTIDIED
from lineage.leakage.results import LABELS_AGREE, OTHER_TEXT, TEXT, LeakSettings
from lineage.model.spellings import folded


def kind_of(settings: LeakSettings) -> pl.Expr:
    """From `distance`, the two texts and any `start`. Only a paraphrase is beyond the threshold."""
    distance = pl.col("distance")
    return (
        pl.when(pl.col("start").is_not_null() if settings.contained else False)
        .then(pl.lit("contained"))
        .when(distance > settings.threshold - 1e-12 if settings.semantic else False)
        .then(pl.lit("semantic"))
        .when(distance > 0)
        .then(pl.lit("near"))
        .when(pl.col(TEXT) == pl.col(OTHER_TEXT))
        .then(pl.lit("exact"))
        .otherwise(pl.lit("normalized"))
        .alias("kind")
    )


def optional_columns(settings: LeakSettings) -> list[str]:
    spans = ["start", "end"] if settings.contained else []
    return [*spans, "cosine"] if settings.semantic else spans


def comparable_labels(labels: pl.Series) -> pl.Series:
    """Two sources may write one label as `Pos` and `pos`, or as `1` and `1.0`."""
    spellings = labels.drop_nulls().unique()
    return labels.replace(spellings, folded(spellings)) if len(spellings) else labels


def labels_agree(labels: pl.Series, other_labels: pl.Series) -> pl.Series:
    return (comparable_labels(labels) == comparable_labels(other_labels)).alias(LABELS_AGREE)


def in_own_offsets(pairs: pl.DataFrame) -> pl.DataFrame:
    """Documents are searched trimmed and with LF, but a span must point into the original."""
    document = pl.col(UNTIDIED)
    bare = document.str.strip_chars_start()
    lead = document.str.len_chars() - bare.str.len_chars()

    def moved(name: str) -> pl.Expr:
        # With each CRLF as one marked character, the marks before an offset are what it lost.
        marked = bare.str.replace_all("\0", " ", literal=True).str.replace_all(
            "\r\n", "\0", literal=True
        )
        lost = marked.str.slice(0, pl.col(name).fill_null(0)).str.count_matches("\0", literal=True)
        return pl.col(name) + (lead + lost).fill_null(0)

    return pairs.with_columns(
        moved("start"),
        moved("end"),
        pl.coalesce(pl.when(pl.col("start").is_not_null()).then(document), OTHER_TEXT).alias(
            OTHER_TEXT
        ),
    )
