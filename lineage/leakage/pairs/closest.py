"""Which parts of a row and a record are alike, for a match of which only the ids were kept."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import partial_ratio_alignment

from lineage.leakage.inputs.fields import DOCUMENT, TURNS

Span = tuple[int, int]
# Aligning costs the product of the lengths, so a longer text is placed by its two ends.
_LONGEST = 400
# A longer run of letters is no word, but a script without spaces.
_WORD = 16
_WORD_END, _WORD_START = re.compile(r"\W(\w+)\w\Z"), re.compile(r"\w(\w+)\W")


@dataclass(frozen=True)
class TextPair:
    """The row's `text` stands in `other_text` at `span`, or that one in it at `row_span`."""

    text: str
    other_text: str
    span: Span | None = None
    row_span: Span | None = None


def closest(
    row: Mapping[str, Any], records: Sequence[Mapping[str, Any]], is_contained: bool
) -> TextPair | None:
    """Each has the columns of `Fields.read`. Records can share an id, and a chat has many turns."""
    found = (pair for record in records for pair in _pairs(row, record, is_contained))
    return min(found, key=_distance, default=None)


def _pairs(
    row: Mapping[str, Any], record: Mapping[str, Any], is_contained: bool
) -> Iterator[TextPair]:
    ours, theirs = ([each["text"], *(each[TURNS] or ())] for each in (row, record))
    if not is_contained:
        yield from (TextPair(text, other) for text in ours for other in theirs)
        return
    own, whole = row[DOCUMENT] or "", record[DOCUMENT] or ""
    yield from (TextPair(text, whole, span=_place(text, whole)) for text in ours if text and whole)
    shorter = (other for other in theirs if 0 < len(other) < len(own))
    yield from (TextPair(own, other, row_span=_place(other, own)) for other in shorter)


def _distance(pair: TextPair) -> float:
    text = pair.text[slice(*pair.row_span)] if pair.row_span else pair.text
    other = pair.other_text[slice(*pair.span)] if pair.span else pair.other_text
    return Levenshtein.normalized_distance(_lowered(text), _lowered(other))


def _place(text: str, whole: str) -> Span:
    text, whole = _lowered(text), _lowered(whole)
    if (start := whole.find(text)) >= 0:
        return start, start + len(text)
    start, end = _aligned(text[:_LONGEST], whole)
    if len(text) > _LONGEST:
        end = start + _aligned(text[-_LONGEST:], whole[start : start + 2 * len(text)])[1]
    # An alignment is as long as the text, so it may begin or end at a space or within a word.
    part = whole[start:end]
    start, end = end - len(part.lstrip()), start + len(part.rstrip())
    before = _WORD_END.search(whole[max(0, start - _WORD) : start + 1])
    after = _WORD_START.match(whole[end - 1 : end + _WORD])
    return start - (len(before[1]) if before else 0), end + (len(after[1]) if after else 0)


def _aligned(text: str, whole: str) -> Span:
    found = partial_ratio_alignment(text, whole)
    return (found.dest_start, found.dest_end) if found else (0, len(whole))


def _lowered(text: str) -> str:
    """With every character where it was. Only the dotted capital I would become two."""
    return text.replace("İ", "i").lower()
