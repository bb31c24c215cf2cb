"""Where two texts differ, word by word. No mark splits a grapheme."""

from collections.abc import Iterator, Sequence

import regex
from rapidfuzz.distance import Indel, Postfix, Prefix

from lineage.model.wording import Mark, Phrase

# Scripts that put no spaces between words are compared a grapheme at a time.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"(?:(?![{UNSPACED}])(?=\w)\X)+|\X")
GRAPHEME = regex.compile(r"\X")
# Aligning costs the product of the lengths; past this, what differs is marked as one piece.
_MAX_PAIRS = 1_000_000_000
# In graphemes, and in enough characters to hold more than those.
_CONTEXT, _MARGIN = 30, 200


def edited(old: str, new: str) -> Phrase:
    """The words that differ between two texts, with a little of what stands around them."""
    # Parting a text into words is slow, so what is far from any change is cut off first.
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    start = old.rfind(" ", 0, max(0, head - _MARGIN)) + 1
    space = old.find(" ", len(old) - tail + _MARGIN)
    end = space - len(old) if space >= 0 else None
    return list(shortened(word_marks(old[start:end], new[start:end]), _CONTEXT))


def word_marks(old: str, new: str) -> list[Mark]:
    before, after = _WORD.findall(old), _WORD.findall(new)
    marks: list[Mark] = []
    removed, added = "", ""
    for same, gone, come in _aligned(before, after):
        if same:
            marks += [("removed", removed), ("added", added), ("same", "".join(gone))]
            removed, added = "", ""
        else:
            removed, added = removed + "".join(gone), added + "".join(come)
    marks += [("removed", removed), ("added", added)]
    return [mark for mark in marks if mark[1]]


def _aligned(before: list[str], after: list[str]) -> Iterator[tuple[bool, list[str], list[str]]]:
    start = Prefix.similarity(before, after)
    end = Postfix.similarity(before[start:], after[start:])
    old, new = before[start : len(before) - end], after[start : len(after) - end]
    if start:
        yield True, before[:start], []
    if len(old) * len(new) > _MAX_PAIRS:
        yield False, old, new
    else:
        for step in Indel.opcodes(old, new):
            gone, come = old[step.src_start : step.src_end], new[step.dest_start : step.dest_end]
            # A lone space in common would chop one rewritten phrase into many marks.
            yield step.tag == "equal" and gone != [" "], gone, come
    if end:
        yield True, before[-end:], []


def shortened(marks: Sequence[Mark], context: int) -> Iterator[Mark]:
    """The marks, with only `context` graphemes of unchanged text on each side of a change."""
    for number, (kind, words) in enumerate(marks):
        graphemes = GRAPHEME.findall(words) if kind == "same" else []
        start = graphemes[:context] if number > 0 else []
        end = graphemes[-context:] if number < len(marks) - 1 else []
        is_long = len(graphemes) > len(start) + len(end) + 10
        yield kind, "".join([*start, "…", *end]) if is_long else words
