"""Cut a text into the pieces that its spans cover, so that a page can mark them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lineage.model.kinds.span_words import Marked

# In characters: what an excerpt keeps on each side of a span, and the text that is never cut.
_CONTEXT, SHORT = 50, 320
Stretch = tuple[int, int]


@dataclass(frozen=True)
class Piece:
    """Words that lie under the same spans, the innermost last. Some spans are `ending` with it."""

    words: str
    under: Sequence[Marked] = ()
    ending: Sequence[Marked] = ()


def pieces(text: str, spans: Collection[Marked], kept: Sequence[Stretch]) -> Iterator[Piece]:
    """The stretches `kept`, none of which cuts a span, with an ellipsis for what is left out."""
    starting = defaultdict(list)
    for span in sorted(spans, key=lambda span: (-span.end, span.label)):
        starting[span.start].append(span)
    ends = dict(kept)
    edges = {0, len(text), *ends, *ends.values(), *starting, *(span.end for span in spans)}
    under: list[Marked] = []
    shown_to = 0
    for start, end in pairwise(sorted(edges)):
        shown_to = ends.get(start, shown_to)
        under = [span for span in under if span.end > start] + starting[start]
        ending = [span for span in reversed(under) if span.end == end]
        yield Piece(text[start:end], under, ending) if end <= shown_to else Piece(" … ")


def around(text: str, places: Iterable[Stretch], spans: Iterable[Marked]) -> list[Stretch]:
    """The stretches of a long text that hold these places, widened so as to cut no span."""
    if len(text) <= SHORT:
        return [(0, len(text))]
    wanted = [_widened(text, *place) for place in places] or [_widened(text, 0, SHORT - _CONTEXT)]
    joined: list[tuple[int, int, bool]] = []
    every = [*((*each, True) for each in wanted), *((s.start, s.end, False) for s in spans)]
    for start, end, is_wanted in sorted(every):
        if joined and start <= joined[-1][1]:
            first, last, was_wanted = joined.pop()
            start, end, is_wanted = first, max(last, end), is_wanted or was_wanted
        joined.append((start, end, is_wanted))
    return [(start, end) for start, end, is_wanted in joined if is_wanted]


def _widened(text: str, start: int, end: int) -> Stretch:
    """With some context, which ends at a space where the script has any."""
    first, last = max(0, start - _CONTEXT), min(len(text), end + _CONTEXT)
    if first and (space := text.find(" ", first, start)) >= 0:
        first = space + 1
    if last < len(text) and (space := text.rfind(" ", end, last)) >= 0:
        last = space
    return first, last
