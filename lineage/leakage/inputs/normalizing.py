"""Normalise texts for comparison."""

import unicodedata
from collections.abc import Sequence

import polars as pl
import pyarrow.compute as pc

from lineage.model.hashing import comparable

# Any but the commonest of the characters that NFKC leaves alone and that fold as they lower: Latin,
# Cyrillic, punctuation, kana, Chinese and emoji.
_NOT_PLAIN = (
    r"[^\x00-\x7f\xa1-\xa7\xa9\xab\xb0\xbb\xbf-\xde\xe0-\xff\u0400-\u045f\u200b-\u200d\u2013\u2014"
    r"\u2018-\u2022\u20ac\u2600-\u27bf\u3001\u3002\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\ufe0f"
    r"\U0001f300-\U0001faff]"
)
_CAPITAL = r"[\xc0-\xde\u0400-\u042f]"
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
    folded = pl.Series(
        texts.name, pc.ascii_lower(texts.to_arrow(compat_level=pl.CompatLevel.oldest()))
    )
    # Most texts need no more than that, and quick searches tell which do.
    is_unusual = texts.str.contains(f"{_NOT_PLAIN}|{_CAPITAL}")
    if len(places := is_unusual.arg_true()):
        folded.scatter(places, _folded(texts[places]))
    is_spaced = texts.str.contains("  ", literal=True) | texts.str.contains(r"[\t-\r\x1c-\x1f]")
    is_spaced |= texts.str.starts_with(" ") | texts.str.ends_with(" ")
    if len(places := (is_unusual | is_spaced).arg_true()):
        folded.scatter(places, folded[places].str.replace_all(_SPACING, " ").str.strip_chars(" "))
    return folded


def _folded(texts: pl.Series) -> pl.Series:
    folded = texts.str.to_lowercase()
    # polars cannot fold case, and takes five times as long as Python over NFKC.
    if len(places := texts.str.contains(_NOT_PLAIN).arg_true()):
        others = [unicodedata.normalize("NFKC", t).casefold() for t in texts[places].to_list()]
        folded.scatter(places, pl.Series(others, dtype=pl.String))
    return folded
