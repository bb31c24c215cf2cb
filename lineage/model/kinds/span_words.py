"""Spans as the words that they cover, such as `"CHINA" PER`, and back."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from lineage.errors import quoted
from lineage.model.columns import column_key
from lineage.model.labels import BadLabelError
from lineage.model.wording import ARROW, Phrase, Texts, added, removed

NO_SPANS = "(no spans)"
# A spreadsheet may curl the quotes that somebody types.
_WRITTEN = re.compile(
    r"""(?:"(?P<straight>(?:[^"\\]|\\.)+)"|[“„](?P<curled>.+?)[”“]|(?P<start>\d+)–(?P<end>\d+))
    \s*(?P<label>[^\s",;].*?)
    (?:\s*\((?=\d|in\ )(?:(?P<nth>[1-9]\d*)(?:st|nd|rd|th))?\ ?(?:in\ (?P<on>.+?))?\))?
    \s*(?:[,;\n]\s*(?=["“„]|\d+–\d+\ )|[,;]?\Z)""",
    re.VERBOSE,
)
_in_quotes = json.JSONEncoder(ensure_ascii=False).encode  # `dumps` would make one for each span


class Marked(NamedTuple):
    """A stored span. `on` is the key of its text, or is empty if it does not say."""

    on: str
    start: int
    end: int
    label: str

    def overlaps(self, other: "Marked") -> bool:
        return self.on == other.on and self.start < other.end and other.start < self.end


def marked_in(label: str) -> list[Marked]:
    return [Marked(s.get("on") or "", s["start"], s["end"], s["label"]) for s in json.loads(label)]


def as_json(spans: Sequence[Marked]) -> str:
    return json.dumps([{k: v for k, v in span._asdict().items() if v != ""} for span in spans])


def spans_in_words(spans: Sequence[Marked], texts: Texts) -> str:
    return ", ".join(_whole(span, texts) for span in spans) or NO_SPANS


def span_changes(
    old: Sequence[Marked], new: Sequence[Marked], before: Texts, after: Texts
) -> list[Phrase]:
    """What was retyped, moved, removed and added, in the order of the text.

    Spans are moved where their new bounds overlap the old. Several may so become one, or one
    several. `span_counts` counts by the same rules.
    """
    was = dict(zip(carried(old, before, after), old, strict=True))
    gone, come = sorted(was.keys() - new), sorted(set(new) - was.keys())
    found: list[tuple[Marked, Phrase]] = []
    twins: dict[object, list[Marked]] = {}
    for span in reversed(come):
        twins.setdefault(span[:3], []).append(span)
    unmatched = []
    for span in gone:
        if not twins.get(span[:3]):
            unmatched.append(span)
            continue
        twin = twins[span[:3]].pop()
        words, place = _quoted(twin, after)
        retyped: Phrase = [("old", span.label), ARROW, ("new", twin.label), ("quiet", place)]
        found.append((span, [("same", f"{words} "), *retyped]))
    for olds, news in _overlapping(unmatched, list(chain(*twins.values()))):
        left, right = spans_in_words([was[s] for s in olds], before), spans_in_words(news, after)
        moved: Phrase = [("quiet", "moved "), ("old", left), ARROW, ("new", right)]
        phrase = moved if olds and news else removed(left) if olds else added(right)
        found.append((min(olds + news), phrase))
    phrases = [phrase for _, phrase in sorted(found)]
    return phrases or [[("quiet", "the same spans, on the edited text")]]


def carried(spans: Sequence[Marked], before: Texts, after: Texts) -> list[Marked]:
    """Where spans stand once their texts are edited, if they keep to their words."""
    if before == after:
        return list(spans)
    from lineage.model.text_changes import offsets_after  # slow to import

    moved = []
    for span in spans:
        name = text_under(span, before) or ""
        if (old := before.get(name)) and (new := after.get(name)) and old != new:
            start, end = offsets_after(old, new, span.start, span.end)
            span = span._replace(start=start, end=end)
        moved.append(span)
    return moved


def spans_from_words(cell: str, texts: Texts) -> list[Marked] | None:
    """The spans that `spans_in_words` would write so, or None for a cell of another form."""
    spans, done = [], 0
    while done < len(cell) and cell != NO_SPANS:
        if not (written := _WRITTEN.match(cell, done)):
            return None
        spans.append(_placed(written, texts, cell))
        done = written.end()
    return spans


def _overlapping(
    gone: Sequence[Marked], come: Sequence[Marked]
) -> Iterator[tuple[list[Marked], list[Marked]]]:
    """The groups of old and new spans that overlaps join. A span that overlaps none is alone."""
    sided = sorted([*((span, 0) for span in gone), *((span, 1) for span in come)])
    links, unended = list(range(len(sided))), [list[int](), list[int]()]

    def leader(index: int) -> int:
        while links[index] != index:
            links[index] = links[links[index]]
            index = links[index]
        return index

    for index, (span, side) in enumerate(sided):
        others = unended[1 - side] = [n for n in unended[1 - side] if span.overlaps(sided[n][0])]
        for other in others:
            links[leader(other)] = index
        unended[side].append(index)
    groups: dict[int, tuple[list[Marked], list[Marked]]] = {}
    for index, (span, side) in enumerate(sided):
        groups.setdefault(leader(index), ([], []))[side].append(span)
    yield from groups.values()


def _whole(span: Marked, texts: Texts) -> str:
    words, place = _quoted(span, texts)
    return f"{words} {span.label}{place}"


def _quoted(span: Marked, texts: Texts) -> tuple[str, str]:
    """Its words, and what tells them from the same words elsewhere. Without a text, its offsets."""
    if (name := text_under(span, texts)) is None:
        return f"{span.start}–{span.end}", f" (in {span.on})" if span.on else ""
    text = texts[name] or ""
    words = text[span.start : span.end]
    starts, likely = _occurrences(words, text)
    nth = starts.index(span.start) + 1
    place = [_ordinal(nth)] if nth > 1 or likely > 1 else []
    place += [f"in {name}"] if sum(words in (each or "") for each in texts.values()) > 1 else []
    return _in_quotes(words), f" ({' '.join(place)})" if place else ""


def text_under(span: Marked, texts: Texts) -> str | None:
    """The name of the text that a span is on. One that does not say is on the one that it fits."""
    fitting = {
        name: text
        for name, text in texts.items()
        if text and span.end <= len(text) and span.on in ("", column_key(name))
    }
    if len(fitting) > 1:
        fitting = {n: text for n, text in fitting.items() if _is_whole(text, span.start, span.end)}
    return next(iter(fitting)) if len(fitting) == 1 else None


@lru_cache(maxsize=256)
def _occurrences(words: str, text: str) -> tuple[list[int], int]:
    """Where `words` start, those inside longer words last, and how many a reader would see."""
    starts, start = [], -1
    while (start := text.find(words, start + 1)) >= 0:
        starts.append(start)
    whole = {start for start in starts if _is_whole(text, start, start + len(words))}
    return sorted(starts, key=lambda start: start not in whole), len(whole or starts)


def _is_whole(text: str, start: int, end: int) -> bool:
    edges = (text[offset - 1 : offset + 1] for offset in (start, end))
    is_trimmed = not (text[start].isspace() or text[end - 1].isspace())
    return is_trimmed and not any(len(edge) == 2 and edge.isalnum() for edge in edges)


def _ordinal(number: int) -> str:
    ending = "th" if number // 10 % 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def _placed(written: re.Match[str], texts: Texts, cell: str) -> Marked:
    label, on = written["label"], column_key(written["on"] or "")
    if written["start"]:
        return Marked(on, int(written["start"]), int(written["end"]), label)
    words = written["curled"] or _unescaped(written["straight"])
    holding = {name: text for name, text in texts.items() if words in (text or "")}
    holding = {name: text for name, text in holding.items() if on in ("", column_key(name))}
    if not holding:
        hint = "Copy the words exactly, with their case and spaces."
        raise BadLabelError(cell, f"the row's {on or 'text'} does not have {quoted(words)}", hint)
    (name, text), *others = holding.items()
    if others:
        hint = f'Say which is meant, as in "{words}" {label} (in {name}).'
        raise BadLabelError(cell, f"{quoted(words)} stands in several of the row's texts", hint)
    starts, likely = _occurrences(words, text or "")
    nth = int(written["nth"] or 1)
    if nth > len(starts) or (likely > 1 and not written["nth"]):
        times = "once" if likely == 1 else f"{likely} times"
        hint = f'Say which is meant, as in "{words}" {label} ({_ordinal(likely)}).'
        raise BadLabelError(cell, f"{quoted(words)} stands {times} in the row's text", hint)
    start = starts[nth - 1]
    return Marked(column_key(name) if len(texts) > 1 else "", start, start + len(words), label)


def _unescaped(words: str) -> str:
    try:
        return str(json.loads(f'"{words}"', strict=False))
    except ValueError:
        return words
