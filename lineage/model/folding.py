"""Texts as a search compares them: normalized as `leak` does, and with all quotes straight."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

import polars as pl

_QUOTES = dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc", "'") | dict.fromkeys(
    "\u201c\u201d\u201e\u201f", '"'
)


def folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold()
    for curly, straight in _QUOTES.items():
        text = text.replace(curly, straight)
    return text


def all_folded(texts: pl.Series) -> pl.Series:
    """polars cannot fold case, so it does only the texts that are ASCII."""
    places = (texts.str.len_bytes() != texts.str.len_chars()).arg_true()
    others = pl.Series([folded(text) for text in texts[places].to_list()], dtype=pl.String)
    return texts.clone().scatter(places, "").str.to_lowercase().scatter(places, others)


def places_of(words: Sequence[str], text: str) -> Iterator[tuple[int, int]]:
    """Where folded words are in a text as it is written: in order, and as whole characters."""
    whole, ends = folded(text), range(len(text) + 1)

    def length(end: int) -> int:
        return len(folded(text[:end]))

    def before(place: int) -> int:
        """The end of the longest start of the text that folds to no more than `place`."""
        return place if text.isascii() else bisect_right(ends, place, key=length) - 1

    def after(place: int) -> int:
        return place if text.isascii() else before(length(bisect_left(ends, place, key=length)))

    done = 0
    for found in re.finditer("|".join(map(re.escape, sorted(words, key=len, reverse=True))), whole):
        if (end := after(found.end())) > done:
            yield max(done, before(found.start())), end
            done = end
