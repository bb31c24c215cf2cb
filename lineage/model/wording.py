"""How a value or its change reads, as plain values that a terminal, a page or a sheet renders."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Literal

# `removed` and `added` words stand in running text, so they need brackets where there is no colour.
# `old` and `new` are whole values, which the words around them tell apart. `quiet` is not data.
Tone = Literal["same", "removed", "added", "old", "new", "quiet"]
Mark = tuple[Tone, str]
Phrase = list[Mark]
# A row's texts by column name, in the order of the columns.
Texts = Mapping[str, str | None]

NO_TEXTS: Texts = MappingProxyType({})
NONE = "(none)"
ARROW: Mark = ("quiet", " → ")
_BRACKETS = {"removed": "[-{}-]", "added": "{{+{}+}}"}


class Wording(str):
    """Phrases as plain text, which keeps them for a reader that can colour them.

    Where it tells of spans, `before` and `after` are the texts that the old and the new lie on.
    """

    phrases: list[Phrase]
    before: Texts = NO_TEXTS
    after: Texts = NO_TEXTS

    @classmethod
    def of(cls, phrases: list[Phrase], texts: tuple[Texts, Texts] | None = None) -> "Wording":
        wording = cls(as_text(phrases))
        wording.phrases = phrases
        if texts:
            wording.before, wording.after = map(dict, texts)
        return wording


def replaced(old: str | None, new: str | None) -> Phrase:
    """One whole value in place of another: `cat → dog`."""
    return [
        ("quiet", NONE) if old is None else ("old", old),
        ARROW,
        ("quiet", NONE) if new is None else ("new", new),
    ]


def added(words: str) -> Phrase:
    return [("quiet", "added "), ("new", words)]


def removed(words: str) -> Phrase:
    return [("quiet", "removed "), ("old", words)]


def bracketed(mark: Mark) -> str:
    """A mark as `git diff --word-diff` writes it, so that it reads without colour."""
    tone, words = mark
    return _BRACKETS.get(tone, "{}").format(words)


def as_text(phrases: Iterable[Phrase]) -> str:
    return "; ".join("".join(map(bracketed, phrase)) for phrase in phrases)
