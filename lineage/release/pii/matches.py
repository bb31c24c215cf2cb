"""Where a regular expression matches in a column of texts."""

import unicodedata
from functools import cache

import polars as pl

_CONTEXT = 16
# Digits of other scripts, full-width ASCII, and the spaces and dashes that numbers are set with.
_FOLDABLE = r"[[\p{Nd}\p{Zs}\uff01-\uff5e\u2010-\u2015\u2212\u30fc\uff70\u200b]--\p{ASCII}]"


def matches(texts: pl.Series, pattern: str) -> pl.DataFrame:
    """index, start and end in characters, the `found` text, and a little `before` and `after`."""
    hits = texts.to_frame("text").with_row_index().filter(pl.col("text").str.contains(pattern))
    between = pl.col("text").str.split(pattern, literal=False)
    lines = hits.select("index", found=pl.col("text").str.extract_all(pattern), between=between)
    lines = lines.select(
        "index",
        "found",
        before=pl.col("between").list.head(pl.col("found").list.len()),
        after=pl.col("between").list.slice(1),
    ).explode("found", "before", "after")
    # Without any hit, polars 2.0 leaves these columns without a type.
    lines = lines.cast({"before": pl.String, "after": pl.String})
    length = pl.col("found").str.len_chars().cast(pl.Int64)
    end = (length + pl.col("before").str.len_chars()).cum_sum().over("index")
    return lines.select(
        "index",
        (end - length).alias("start"),
        end.alias("end"),
        "found",
        pl.col("before").str.tail(_CONTEXT),
        pl.col("after").str.head(_CONTEXT),
    ).filter(pl.col("found") != "")


def folded(texts: pl.Series) -> pl.Series:
    """In ASCII digits and signs, one character for one, so that offsets stay as they are."""
    where = texts.str.contains(_FOLDABLE).arg_true()
    if where.is_empty():
        return texts
    return texts.clone().scatter(where, texts[where].str.replace_many(_foldings()))


@cache
def _foldings() -> dict[str, str]:
    foldings = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    foldings |= dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u30fc\uff70", "-")
    foldings["\u200b"] = " "
    for character in map(chr, range(0x80, 0x1FFFF)):
        if character.isdecimal():
            foldings[character] = str(int(character))
        elif unicodedata.category(character) == "Zs":
            foldings[character] = " "
    return foldings
