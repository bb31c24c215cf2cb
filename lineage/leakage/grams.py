"""Buckets: for each gram, the places in a set of texts where it stands."""

from dataclasses import dataclass

import numpy as np

from lineage.leakage.arrays import Array, run_starts
from lineage.leakage.sketches import Sketches
from lineage.leakage.symbols import GAP, Symbols
from lineage.leakage.texts import Texts

_SYMBOLS_AT_ONCE = 65_536
# A longer text keeps only about this many grams: those whose hashes are smallest, as do its copies.
_GRAMS_KEPT = 500
_LEAST_SHARE_KEPT = 1 / 16


@dataclass(frozen=True)
class Scheme:
    """How texts of about one length are indexed. `gram` and `stretch` count symbols."""

    gram: int
    stretch: int
    sketch_gram: int
    sketch_bits: int


class GramIndex:
    """A place is a stretch: a few symbols of one text. They are numbered through all the texts.

    Bucket `b` holds the gram `hashes[b]`, which stands in `stretches[starts[b]:starts[b + 1]]`,
    shorter texts first. For each stretch, `owners` has its text and `margins` the characters before
    and after it, as the two halves of a complex number so that one look-up fetches both.
    """

    def __init__(self, texts: Texts, scheme: Scheme) -> None:
        symbols = Symbols.of(texts.strings)
        self.texts, self.scheme = texts, scheme
        self.sketches = Sketches(symbols, scheme.sketch_gram, scheme.sketch_bits)
        self.owners, self.margins = _stretches(symbols, texts.lengths, scheme.stretch)
        entries = _entries(symbols, scheme)
        entries.sort()
        # The gaps between texts hash to zero.
        entries = entries[entries.searchsorted(np.uint64(1 << 32)) :]
        stretches, hashes = entries.view(np.uint32).reshape(-1, 2).T
        starts = run_starts(hashes)
        self.hashes, self.stretches = hashes[starts], stretches.copy()
        self.starts = np.append(starts, len(entries)).astype(np.int32)


def _stretches(symbols: Symbols, lengths: Array, stretch: int) -> tuple[Array, Array]:
    edges = (symbols.starts - GAP // 2) // stretch
    edges[0], edges[-1] = 0, len(symbols.stream) // stretch + 1
    counts = np.diff(edges)

    def spread(values: Array) -> Array:
        return np.repeat(values.astype(np.float32), counts)

    characters_per_symbol = lengths / np.maximum(np.diff(symbols.starts) - GAP, 1)
    before = np.arange(edges[-1], dtype=np.float32) * stretch - spread(symbols.starts[:-1])
    before *= spread(characters_per_symbol)
    margins = np.empty(len(before), np.complex64)
    margins.real, margins.imag = before, spread(lengths) - before
    return np.repeat(np.arange(len(lengths), dtype=np.int32), counts), margins


def _entries(symbols: Symbols, scheme: Scheme) -> Array:
    """For each gram kept, its hash in the high half of a word and its stretch in the low."""
    total, filled = len(symbols.stream) - GAP // 2, 0
    entries = np.empty(total, np.uint64)
    offsets = np.arange(_SYMBOLS_AT_ONCE, dtype=np.uint64) // np.uint64(scheme.stretch)
    sizes = np.diff(symbols.starts)
    for start in range(0, total, _SYMBOLS_AT_ONCE):
        hashes = symbols.hashes(scheme.gram, start, min(start + _SYMBOLS_AT_ONCE, total))
        stretches = offsets[: len(hashes)]
        first, last = symbols.starts.searchsorted([start, start + len(hashes)])
        share = _GRAMS_KEPT / sizes[max(first - 1, 0) : last + 1].min()
        if share < 0.8:
            kept = np.flatnonzero(hashes < np.uint64(max(share, _LEAST_SHARE_KEPT) * 2**64))
            hashes, stretches = hashes.take(kept), stretches.take(kept)
        hashes &= np.uint64(0xFFFFFFFF_00000000)
        hashes += np.uint64(start // scheme.stretch)
        np.add(hashes, stretches, out=entries[filled : filled + len(hashes)])
        filled += len(hashes)
    return entries[:filled]
