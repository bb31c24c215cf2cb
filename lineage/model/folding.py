"""Texts as a search compares them: normalized as `leak` does, and with all quotes straight."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

import polars as pl

# Any but the commonest of the characters that NFKC leaves alone and that fold as they lower: Latin,
# Cyrillic, punctuation, kana, Chinese and emoji.
NOT_PLAIN = (
    r"[^\x00-\x7f\xa1-\xa7\xa9\xab\xb0\xbb\xbf-\xde\xe0-\xff\u0400-\u045f\u200b-\u200d\u2013\u2014"
    r"\u2018-\u2022\u20ac\u2600-\u27bf\u3001\u3002\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\ufe0f"
    r"\U0001f300-\U0001faff]"
)
_CURLY = {"'": "\u2018\u2019\u201a\u201b\u02bc", '"': "\u201c\u201d\u201e\u201f"}


def folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold()
    for straight, quotes in _CURLY.items():
        for curly in quotes:
            text = text.replace(curly, straight)
    return text


def have_words(texts: pl.Series, words: Sequence[str]) -> pl.Series:
    """Whether each text has all the folded words. A pattern finds them in a plain text as it is."""
    if len(places := texts.str.contains(NOT_PLAIN).arg_true()):
        texts = texts.clone().scatter(places, [folded(text) for text in texts[places].to_list()])
    either = {ord(straight): f"[{straight}{quotes}]" for straight, quotes in _CURLY.items()}
    patterns = (f"(?i){pl.escape_regex(word).translate(either)}" for word in words)
    return pl.select(pl.all_horizontal(map(texts.str.contains, patterns))).to_series()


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
