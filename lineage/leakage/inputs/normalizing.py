"""Normalise texts for comparison."""

import unicodedata
from collections.abc import Sequence

import polars as pl

from lineage.model.hashing import comparable

# Any but the commonest of the characters that NFKC leaves alone and that fold as they lower: Latin,
# Cyrillic, punctuation, kana, Chinese and emoji.
_NOT_PLAIN = (
    r"[^\x00-\x7f\xa1-\xa7\xa9\xab\xb0\xbb\xbf-\xde\xe0-\xff\u0400-\u045f\u200b-\u200d\u2013\u2014"
    r"\u2018-\u2022\u20ac\u2600-\u27bf\u3001\u3002\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\ufe0f"
    r"\U0001f300-\U0001faff]"
)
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
    # Most texts need no more than that, and one search tells which do.
    places = texts.str.contains(rf"{_NOT_PLAIN}|{_SPACING}|^ | $").arg_true()
    return (
        folded.scatter(places, _in_full(texts[places], folded[places])) if len(places) else folded
    )


def _in_full(texts: pl.Series, folded: pl.Series) -> pl.Series:
    # polars cannot fold case, and takes five times as long as Python over NFKC.
    places = texts.str.contains(_NOT_PLAIN).arg_true()
    if len(places):
        others = [unicodedata.normalize("NFKC", t).casefold() for t in texts[places].to_list()]
        folded = folded.scatter(places, pl.Series(others, dtype=pl.String))
    return folded.str.replace_all(_SPACING, " ").str.strip_chars(" ")
