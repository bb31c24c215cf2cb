"""The form in which texts are compared."""

import unicodedata
from collections.abc import Sequence

import polars as pl

from lineage.model.hashing import comparable

# ASCII and typographic quotes and dashes are left alone by NFKC, and fold as they lower.
_NOT_PLAIN = r"[^\x00-\x7f\u2013\u2014\u2018-\u201f]"
# White space as `str.split` knows it, but for a lone plain space.
_SPACING = r"[\s\x1c-\x1f]{2,}|[\s\x1c-\x1f&&[^ ]]"


def joined_text(batch: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """Each row's trimmed texts with a space between them; empty where it has none."""
    parts = [pl.col(name).str.strip_chars() for name in columns]
    if len(parts) > 1:
        filled = (pl.when(part != "").then(part) for part in parts)
        parts = [pl.concat_str(filled, separator=" ", ignore_nulls=True)]
    texts = batch.select(text=parts[0].fill_null(""))
    if texts["text"].str.contains("\r", literal=True).any():
        texts = texts.select(comparable(pl.col("text")))
    return texts["text"]


def normalized(texts: pl.Series) -> pl.Series:
    """After NFKC, case folding and collapsing white space."""
    folded = texts.str.to_lowercase()
    # polars cannot fold case, and takes five times as long as Python over NFKC.
    places = texts.str.contains(_NOT_PLAIN).arg_true()
    if len(places):
        others = [unicodedata.normalize("NFKC", t).casefold() for t in texts[places].to_list()]
        folded = folded.scatter(places, pl.Series(others, dtype=pl.String))
    return folded.str.replace_all(_SPACING, " ").str.strip_chars(" ")
