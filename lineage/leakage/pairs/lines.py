"""The columns that describe a matched pair, shared by `leak` and `dupes`."""

from collections.abc import Sequence

import polars as pl

from lineage.leakage.results import LABELS_AGREE, OTHER_TEXT, TEXT, LeakSettings
from lineage.model.spellings import folded

# Where a corpus text stands inside a row.
ROW_SPAN = ("row_start", "row_end")


def kind_of(settings: LeakSettings) -> pl.Expr:
    """From `distance`, the two texts and any span. Only a paraphrase is beyond the threshold."""
    distance, starts = pl.col("distance"), pl.col("^(row_)?start$")
    return (
        pl.when(pl.any_horizontal(starts.is_not_null()) if settings.contained else False)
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


def optional_columns(settings: LeakSettings, more_spans: Sequence[str] = ()) -> list[str]:
    spans = ["start", "end", *more_spans] if settings.contained else []
    return [*spans, "cosine"] if settings.semantic else spans


def comparable_labels(labels: pl.Series) -> pl.Series:
    """Two sources may write one label as `Pos` and `pos`, or as `1` and `1.0`."""
    spellings = labels.drop_nulls().unique()
    return labels.replace(spellings, folded(spellings)) if len(spellings) else labels


def labels_agree(labels: pl.Series, other_labels: pl.Series) -> pl.Series:
    return (comparable_labels(labels) == comparable_labels(other_labels)).alias(LABELS_AGREE)


def in_own_offsets(
    pairs: pl.DataFrame,
    shown: str,
    document: pl.Expr,
    untidied: pl.Expr,
    span: Sequence[str] = ("start", "end"),
) -> pl.DataFrame:
    """Where there is a `span`, the column `shown` gets the original that it must point into.

    That is `document`, or `untidied` where that had to be trimmed or given LF to be searched.
    """
    has_span = pl.col(span[0]).is_not_null()
    original = pl.when(has_span).then(untidied)
    bare = original.str.strip_chars_start()
    lead = original.str.len_chars() - bare.str.len_chars()

    def moved(name: str) -> pl.Expr:
        # With each CRLF as one marked character, the marks before an offset are what it lost.
        marked = bare.str.replace_all("\0", " ", literal=True).str.replace_all(
            "\r\n", "\0", literal=True
        )
        lost = marked.str.slice(0, pl.col(name).fill_null(0)).str.count_matches("\0", literal=True)
        return pl.col(name) + (lead + lost).fill_null(0)

    whole = pl.coalesce(original, pl.when(has_span).then(document), shown)
    return pairs.with_columns(*map(moved, span), whole.alias(shown))
