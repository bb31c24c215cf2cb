"""A few words of bits for each text, which tell how alike two are far faster than aligning them."""

import numpy as np

from lineage.leakage.arrays import Array
from lineage.leakage.symbols import GAP, Symbols

_BITS_AT_ONCE = 500_000
_WORDS_AT_ONCE = 65_536


class Sketches:
    """Each short gram of a text sets one of `bits`, a power of two."""

    def __init__(self, symbols: Symbols, gram: int, bits: int) -> None:
        starts = symbols.starts - GAP // 2
        count, step = len(starts) - 1, _BITS_AT_ONCE // bits
        self._bits = bits
        self._words = np.empty((count, bits // 64), np.uint64)
        for first in range(0, count, step):
            edges = starts[first : first + step + 1]
            hashes = symbols.hashes(gram, edges[0], edges[-1])
            hashes >>= np.uint64(65 - bits.bit_length())
            places = hashes.view(np.int64)
            places += np.repeat(np.arange(len(edges) - 1) * bits, np.diff(edges))
            flags = np.zeros((len(edges) - 1, bits), bool)
            flags.ravel()[places] = True
            flags[:, 0] = False  # the gap between texts
            self._words[first : first + step] = np.packbits(flags, axis=1).view(np.uint64)
        self._set = _bits_set(self._words)

    def likeness(self, places: Array, others: "Sketches", other_places: Array) -> Array:
        """About the share of the longer text's grams that the other has, beyond chance."""
        shared = np.empty(len(places), np.float32)
        step = _WORDS_AT_ONCE // self._words.shape[1]
        for first in range(0, len(places), step):
            some = slice(first, first + step)
            both = self._words.take(places[some], axis=0)
            both &= others._words.take(other_places[some], axis=0)
            shared[some] = _bits_set(both)
        own, other = self._set.take(places), others._set.take(other_places)
        chance = own * other / self._bits
        likeness: Array = (shared - chance + 1) / (np.maximum(own, other) - chance + 1)
        return likeness


def _bits_set(words: Array) -> Array:
    # einsum adds short rows several times faster than sum does.
    counts: Array = np.einsum("ij->i", np.bitwise_count(words).astype(np.uint16))
    return counts.astype(np.float32)
