"""Where a text's tokens begin and end."""

import json
import re
from collections.abc import Iterable
from itertools import pairwise

Bounds = list[tuple[int, int]]


def found_in(text: str, tokens: Iterable[str]) -> Bounds | None:
    """Where tokens stand in a text that has nothing else but spaces."""
    bounds, end = [], 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or text[end:start].strip():
            return None
        bounds.append((start, end := start + len(token)))
    return None if text[end:].strip() else bounds


def bounds_of(text: str, edges: Iterable[int] = (), offsets: str | None = None) -> Bounds:
    """A row's tokens: its words, or its `offsets` while they fit. They are also cut at `edges`."""
    bounds = _fitting(offsets, text) or [word.span() for word in re.finditer(r"\S+", text)]
    if not (cuts := sorted(set(edges).difference(*bounds))):
        return bounds
    inside = ([start, *(at for at in cuts if start < at < end), end] for start, end in bounds)
    return [pair for points in inside for pair in pairwise(points)]


def _fitting(offsets: str | None, text: str) -> Bounds | None:
    """An edit or a mask leaves a text's offsets behind."""
    try:
        bounds = [(int(start), int(end)) for start, end in json.loads(offsets or "[]")]
    except (ValueError, TypeError):
        return None
    return bounds if bounds and found_in(text, (text[a:b] for a, b in bounds)) == bounds else None
