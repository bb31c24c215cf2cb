"""Buckets: for each gram, the places in a set of texts where it stands."""

from dataclasses import dataclass

import numpy as np

from lineage.leakage.arrays import Array, run_starts
from lineage.leakage.sketches import Sketches, SketchShape
from lineage.leakage.symbols import GAP, Symbols
from lineage.leakage.texts import Texts

_SYMBOLS_AT_ONCE = 65_536
_LEAST_SHARE_KEPT = 1 / 6


@dataclass(frozen=True)
class Scheme:
    """How texts of about one length are indexed. `stretch`, in symbols, is a power of two.

    Of a long text about `grams_kept` grams are kept: those with the least hashes, as of its copies.
    """

    gram: int
    stretch: int
    grams_kept: int
    sketch: SketchShape


class GramIndex:
    """A place is a stretch: a few symbols of one text. They are numbered through all the texts.

    Each gram in `hashes` has a line in `buckets`: the start and size of its run in `stretches`.
    A run has shorter texts first. `edges` has each text's first stretch. For each stretch, `owners`
    has its text and `margins` the characters before and after it, as the two halves of a complex
    number so that one look-up fetches both.
    """

    def __init__(self, texts: Texts, scheme: Scheme) -> None:
        symbols = Symbols.of(texts.strings)
        self.texts, self.scheme = texts, scheme
        self.sketches = Sketches(symbols, scheme.sketch)
        # The first grams of a text begin in the gap before it.
        self.edges = (symbols.starts - scheme.gram) // scheme.stretch
        self.edges[0], self.edges[-1] = 0, len(symbols.stream) // scheme.stretch + 1
        self.owners = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(self.edges))
        self.margins = _margins(symbols, texts.lengths, self.edges, scheme.stretch)
        entries = _entries(symbols, scheme)
        entries.sort()
        stretches, hashes = entries.view(np.uint32).reshape(-1, 2).T
        starts = run_starts(hashes)
        self.hashes, self.stretches = hashes[starts], stretches.copy()
        self.buckets = np.empty((len(starts), 2), np.int32)
        self.buckets[:, 0], self.buckets[:, 1] = starts, np.diff(starts, append=len(entries))


def _margins(symbols: Symbols, lengths: Array, edges: Array, stretch: int) -> Array:
    def spread(values: Array) -> Array:
        return np.repeat(values.astype(np.float32), np.diff(edges))

    characters_per_symbol = lengths / np.maximum(np.diff(symbols.starts) - GAP, 1)
    starts = np.repeat(symbols.starts[:-1].astype(np.int32), np.diff(edges))
    before = (np.arange(edges[-1], dtype=np.int32) * stretch - starts).astype(np.float32)
    before *= spread(characters_per_symbol)
    margins = np.empty(len(before), np.complex64)
    margins.real, margins.imag = before, spread(lengths) - before
    return margins


def _entries(symbols: Symbols, scheme: Scheme) -> Array:
    """For each gram kept, its hash in the high half of a word and its stretch in the low."""
    total, filled = len(symbols.stream) - GAP // 2, 0
    entries = np.empty(total, np.uint64)
    sizes = np.maximum(np.diff(symbols.starts) - GAP, 1)
    for start in range(0, total, _SYMBOLS_AT_ONCE):
        hashes = symbols.hashes(scheme.gram, start, min(start + _SYMBOLS_AT_ONCE, total))
        first, last = symbols.starts.searchsorted([start, start + len(hashes)])
        share = scheme.grams_kept / sizes[max(first - 2, 0) : last + 1].min()
        limit = np.uint64(np.clip(share, _LEAST_SHARE_KEPT, 1 - 1e-9) * 2**64)
        # The gaps between texts hash to zero, which wraps round to the greatest.
        hashes -= np.uint64(1)
        kept = np.flatnonzero(hashes < limit)
        hashes = hashes.take(kept)
        hashes &= np.uint64(0xFFFFFFFF_00000000)
        hashes += np.uint64(start // scheme.stretch)
        kept >>= scheme.stretch.bit_length() - 1
        np.add(hashes, kept.view(np.uint64), out=entries[filled : filled + len(kept)])
        filled += len(kept)
    return entries[:filled]
