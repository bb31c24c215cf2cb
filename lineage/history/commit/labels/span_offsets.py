"""Convert span offsets between two copies of a text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from unicodedata import normalize

from lineage.history.commit.rows.cell_damage import LINE_END
from lineage.history.records.masked_cells import repaired
from lineage.model.kinds.spans import Span
from lineage.model.spreadsheets import FORMULA

_LEAD = re.compile(rf"^\ufeff?(?:'(?={FORMULA}))?\s*")
_LINE_END = re.compile(LINE_END)
_UNITS = {"utf-16-le": 2, "utf-8": 1}


def fits(span: Span, text: str) -> bool:
    """Whether a span is within the text, and on the words that it quotes, if it does."""
    if span.end > len(text):
        return False
    found = text[span.start : span.end]
    return span.words is None or span.words == found or _bare(span.words) == _bare(found)


def placed(spans: list[Span], shown: str, text: str) -> list[Span] | None:
    """Place spans given for the text `shown` on `text`, or return None if they do not fit.

    Where they do not fit as they are, the tool counted otherwise, and their words say how.
    """
    is_quoted = any(span.words is not None for span in spans)
    for copy in dict.fromkeys(_copies(shown, text) if is_quoted else (shown, text)):
        for counted in _countings(spans, copy, is_quoted):
            if all(fits(span, copy) for span in counted):
                if (found := carried(counted, copy, text)) is not None:
                    return found
                if not is_quoted:
                    return None
    return _by_words(spans, text)


def in_utf16(spans: list[Span], text: str) -> list[Span] | None:
    """Convert spans from UTF-16 offsets, which browsers use, to character offsets."""
    return _recounted(spans, text, "utf-16-le")


def carried(spans: list[Span], shown: str, text: str) -> list[Span] | None:
    """Move spans from `shown` to the same words in `text`, or return None if any are missing."""
    if shown == text:
        return spans
    (one, here), (other, there) = _skeleton(shown), _skeleton(text)
    if not (one.startswith(other) or other.startswith(one)):
        moved = _respaced(spans, shown, text) or aligned_spans(spans, shown, text)
    else:
        moved = []
        for span in spans:
            start = bisect_right(there, here[span.start]) - 1
            end = min(bisect_left(there, here[span.end]), len(text))
            # The rest of a line end goes with its first character.
            moved.append(span._replace(start=start, end=bisect_right(there, there[end]) - 1))
    for old, new in zip(spans, moved, strict=True):
        words, found = shown[old.start : old.end], text[new.start : new.end]
        if not found or _bare(found) not in (_bare(words), _bare(repaired(words))):
            return None
    return moved


def _respaced(spans: Sequence[Span], shown: str, text: str) -> list[Span] | None:
    """Move spans between texts that differ only in their spaces, as one cut into tokens does."""
    if "".join(shown.split()) != "".join(text.split()):
        return None
    here, there = ([found.start() for found in re.finditer(r"\S", each)] for each in (shown, text))
    letters = [there[bisect_left(here, span.start) : bisect_left(here, span.end)] for span in spans]
    if not all(letters):
        return None
    return [s._replace(start=at[0], end=at[-1] + 1) for s, at in zip(spans, letters, strict=True)]


def aligned_spans(spans: Sequence[Span], shown: str, text: str) -> list[Span]:
    """Move spans from `shown` to the nearest places in `text`, however the two differ."""
    from rapidfuzz.distance import Levenshtein

    edits = Levenshtein.opcodes(shown, text)

    def moved(offset: int) -> int:
        edit = next(each for each in edits if each.src_start <= offset < each.src_end)
        return min(edit.dest_start + offset - edit.src_start, edit.dest_end)

    def aligned(span: Span) -> Span:
        start = min(moved(span.start), len(text) - 1)
        kept = next(e for e in edits if e.src_start < span.end <= e.src_end).tag != "delete"
        return span._replace(start=start, end=max(start + 1, moved(span.end - 1) + kept))

    return [aligned(span) for span in spans]


def cuts_a_word(span: Span, text: str) -> bool:
    edges = (text[offset - 1 : offset + 1] for offset in (span.start, span.end))
    return any(len(edge) == 2 and edge.isalnum() for edge in edges)


def _copies(shown: str, text: str) -> Iterator[str]:
    """What an annotator's tool may have counted on, the likeliest first."""
    yield shown
    # Browsers show CRLF as LF.
    yield (with_lf := _LINE_END.sub("\n", shown))
    yield text
    yield with_lf.replace("\n", "\r\n")
    for each in (shown, with_lf):
        yield from (each.lstrip(), normalize("NFC", each), normalize("NFD", each))


def _countings(spans: list[Span], text: str, is_quoted: bool) -> Iterator[list[Span]]:
    yield spans
    for encoding in () if text.isascii() else _UNITS if is_quoted else ("utf-16-le",):
        if recounted := _recounted(spans, text, encoding):
            yield recounted


def _recounted(spans: list[Span], text: str, encoding: str) -> list[Span] | None:
    sizes = (len(character.encode(encoding)) // _UNITS[encoding] for character in text)
    offsets = {units: index for index, units in enumerate(accumulate(sizes, initial=0))}
    if not all(span.start in offsets and span.end in offsets for span in spans):
        return None
    return [span._replace(start=offsets[span.start], end=offsets[span.end]) for span in spans]


def _by_words(spans: list[Span], text: str) -> list[Span] | None:
    """A span that has only slipped goes to its words, if they stand once.

    One that covers other words whole may have been moved there on purpose.
    """
    found = []
    for span in spans:
        if not fits(span, text):
            words = span.words or ""
            start = text.find(words)
            is_clear = len(words) == span.end - span.start and 0 <= start == text.rfind(words)
            if not (is_clear and (span.end > len(text) or cuts_a_word(span, text))):
                return None
            span = span._replace(start=start, end=start + len(words))
        found.append(span)
    return found


def _skeleton(text: str) -> tuple[str, list[int]]:
    """What all copies of a text share, and for each offset how much of that lies before it."""
    sizes = [1] * len(text) if text.isascii() else list(map(_size, text))
    for match in _LINE_END.finditer(text):
        sizes[match.start() + 1 : match.end()] = [0] * (len(match[0]) - 1)
    lead = len(text) - len(_LEAD.sub("", text))
    sizes[:lead] = [0] * lead
    shared = normalize("NFKD", _LINE_END.sub("\n", text[lead:])).rstrip()
    return shared, list(accumulate(sizes, initial=0))


@cache
def _size(character: str) -> int:
    return len(normalize("NFKD", character))


def _bare(words: str) -> str:
    """Tools trim what they quote, and Label Studio writes a line break as a backslash and an n."""
    words = _LINE_END.sub("", re.sub(r"(\\r)?\\n", "", words))
    return "".join(normalize("NFKD", _LEAD.sub("", words)).split())
