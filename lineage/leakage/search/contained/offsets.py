"""Where a span of a normalised text is in the text as stored."""

import re
import unicodedata
from functools import cache, cached_property

import numpy as np
import polars as pl
import regex
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from lineage.leakage.arrays import Array
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.comparing.distances import is_below
from lineage.leakage.search.contained.letters import code_points
from lineage.leakage.search.contained.records import Records, compared

_GRAPHEME = regex.compile(r"\X")
_SPACE = re.compile(r"\s")


def as_given(
    spans: pl.DataFrame, needles: Records, hosts: Records, settings: LeakSettings
) -> pl.DataFrame:
    """Spans in the documents as given, measured again because they grow to whole graphemes."""
    ink, placed, cuts, current = _ink(settings.raw), [], [], None
    ink.learn("".join(hosts.given["document"][spans["host"].unique().head(500)].str.head(5000)))
    for host, start, end in spans.select("host", "start", "end").iter_rows():
        if host != current:
            current, document = host, hosts.given["document"][host]
            offsets = _Offsets(document, hosts.lines["document"][host], ink)
        start, end = offsets.stored_span(start, end)
        placed.append((start, end))
        cuts.append(document[start:end])
    found = pl.DataFrame(placed, {"start": pl.Int64, "end": pl.Int64}, orient="row")
    pair = (
        needles.lines["needle"][spans["needle"]],
        compared(pl.Series(cuts, dtype=pl.String), settings.raw),
    )
    longer = np.maximum(*(each.str.len_chars().to_numpy() for each in pair))
    edits = cpdist(*(each.to_list() for each in pair), scorer=Levenshtein.distance, dtype=np.int64)
    found = found.with_columns(*spans.select("needle", "host"), distance=edits / longer)
    return found.filter(is_below(settings.threshold, edits, longer))


class _Ink:
    """How much of a text lies before each character, by a measure that normalising keeps.

    Normalising joins, splits and drops characters, but not the count of those other than white
    space in a text's normalised and decomposed form. That count adds up character by character.
    """

    def __init__(self, raw: bool) -> None:
        self._raw = raw
        self._amounts = np.full(0x110000, -1, np.int8)

    def learn(self, text: str) -> Array:
        """Each character's amount. It is quicker to meet many new ones at once."""
        codes = code_points(text)
        if len(new := np.unique(codes[self._amounts.take(codes) < 0])):
            forms = compared(pl.Series(list(map(chr, new))), self._raw)
            decomposed = (unicodedata.normalize("NFD", form) for form in forms)
            self._amounts[new] = [len(_SPACE.sub("", form)) for form in decomposed]
        return self._amounts.take(codes)

    def running(self, text: str) -> Array:
        running = np.zeros(len(text) + 1, np.int32)
        np.cumsum(self.learn(text), out=running[1:])
        return running


@cache
def _ink(raw: bool) -> _Ink:
    return _Ink(raw)


class _Offsets:
    """Carries spans of a normalised text back to the text as stored."""

    def __init__(self, stored: str, normalised: str, ink: _Ink) -> None:
        self._text = stored
        self._stored, self._normalised = ink.running(stored), ink.running(normalised)

    def stored_span(self, start: int, end: int) -> tuple[int, int]:
        """Whole graphemes, without white space at either end."""
        start = int(self._stored.searchsorted(self._normalised[start], "right")) - 1
        end = max(
            start, min(int(self._stored.searchsorted(self._normalised[end])), len(self._text))
        )
        if not self._is_plain_boundary(start):
            start = int(self._boundaries[self._boundaries.searchsorted(start, "right") - 1])
        if not self._is_plain_boundary(end):
            end = int(self._boundaries[self._boundaries.searchsorted(end)])
        return start, end

    def _is_plain_boundary(self, place: int) -> bool:
        return self._text[max(0, place - 1) : place + 1].isascii()

    @cached_property
    def _boundaries(self) -> Array:
        ends = np.fromiter((match.end() for match in _GRAPHEME.finditer(self._text)), np.int64)
        return np.concatenate([[0], ends])
