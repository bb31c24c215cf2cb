"""Split the rows into length bands, each indexed with n-grams of a size that suits it."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lineage.leakage.arrays import portions
from lineage.leakage.search.buckets.grams import GramIndex, Scheme
from lineage.leakage.search.buckets.probes import Stretches
from lineage.leakage.search.buckets.sketches import Sketches, SketchShape
from lineage.leakage.search.buckets.symbols import GAP, Symbols
from lineage.leakage.search.comparing.texts import Texts
from lineage.leakage.settings import DEFAULT_REACH

# With their gaps.
_MOST_CHARACTERS = 42_000_000
# From each length up. The gram is about the longest of which ten outlast edits at DEFAULT_REACH.
_SCHEMES = {
    1: Scheme(gram=3, stretch=1, grams_kept=160, sketch=SketchShape(2, bits=256)),
    20: Scheme(gram=4, stretch=2, grams_kept=160, sketch=SketchShape(2, bits=512)),
    64: Scheme(gram=6, stretch=6, grams_kept=100, sketch=SketchShape(3, bits=1024)),
    140: Scheme(gram=8, stretch=4, grams_kept=115, sketch=SketchShape(3, bits=1024, parts=2)),
    800: Scheme(gram=8, stretch=3, grams_kept=180, sketch=SketchShape(5, bits=8192, parts=4)),
    8000: Scheme(gram=8, stretch=3, grams_kept=180, sketch=SketchShape(7, bits=65536, parts=4)),
}


class Indexed:
    """Texts with their buckets and sketches."""

    def __init__(self, texts: Texts, scheme: Scheme) -> None:
        symbols = Symbols.of(texts.series())
        with ThreadPoolExecutor(1) as pool:
            sketches = pool.submit(Sketches, symbols, scheme.sketch)
            self.texts, self.grams = texts, GramIndex(symbols, texts.lengths, scheme)
            self.sketches = sketches.result()


class LengthBand:
    """Rows that share a scheme. They are indexed when a search first needs it."""

    def __init__(self, texts: Texts, scheme: Scheme) -> None:
        self.texts, self.scheme = texts, scheme
        self._index: tuple[Indexed, Stretches] | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        # An index is quicker to build again than to send to another machine.
        return LengthBand, (self.texts, self.scheme)

    def index(self) -> tuple[Indexed, Stretches]:
        with self._lock:
            if self._index is None:
                indexed = Indexed(self.texts, self.scheme)
                self._index = indexed, Stretches(indexed.grams)
            return self._index


def schemes_by_length(rows: Texts, reach: float) -> Iterator[tuple[Scheme, slice]]:
    """Each scheme that any rows have, with those rows."""
    # A looser threshold leaves fewer grams whole, so each scheme begins at a greater length.
    stretch = (1 - DEFAULT_REACH) / (1 - reach)
    shortest = [length * stretch**scheme.gram for length, scheme in _SCHEMES.items()]
    edges = [0, *rows.lengths.searchsorted(shortest[1:]), len(rows)]
    for scheme, first, last in zip(_SCHEMES.values(), edges, edges[1:], strict=False):
        if first < last:
            yield scheme, slice(first, last)


def length_bands(rows: Texts, reach: float) -> Iterator[LengthBand]:
    for scheme, which in schemes_by_length(rows, reach):
        texts = rows[which]
        sizes = texts.lengths + GAP
        count = -(-int(sizes.sum()) // _MOST_CHARACTERS)
        for some in portions(sizes, sizes.sum() / count):
            yield LengthBand(texts[some], scheme)
