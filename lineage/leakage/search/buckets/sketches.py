"""Bit sketches of texts, which estimate similarity far faster than an edit distance."""

from dataclasses import dataclass

import numpy as np

from lineage.leakage.arrays import Array
from lineage.leakage.search.buckets.symbols import Symbols

_BITS_AT_ONCE = 1 << 18
_WORDS_AT_ONCE = 1 << 15
_PAIRS_FOR_BACKGROUND = 500
# Texts more alike than this share a template, and their matches are not more alike by as much.
_MOST_BACKGROUND = 0.15
_DEVIATIONS = 2.6
# How much likeness varies with the kind of edit and of text, however long the text is.
_UNEVENNESS = 0.025


@dataclass(frozen=True)
class SketchShape:
    """Each gram sets a bit among those of its part of the text. `bits` and `parts` are powers of 2.

    Parts keep long texts, which share many grams by chance, from seeming alike. They are few, so
    that a text still overlaps a copy that has lost its beginning.
    """

    gram: int
    bits: int
    parts: int = 1


class Sketches:
    def __init__(self, symbols: Symbols, shape: SketchShape) -> None:
        self.shape = shape
        starts = symbols.starts
        count, step = len(starts) - 1, max(1, _BITS_AT_ONCE // shape.bits)
        part_bits = shape.bits // shape.parts
        part_sizes = np.diff(np.diff(starts)[:, None] * np.arange(shape.parts + 1) // shape.parts)
        self._words = np.empty((count, shape.bits // 64), np.uint64)
        for first in range(0, count, step):
            sizes = part_sizes[first : first + step]
            hashes = symbols.part(slice(first, first + step)).short_hashes(shape.gram)
            hashes >>= 17 - part_bits.bit_length()
            places = np.repeat(np.arange(sizes.size) * part_bits, sizes.ravel())
            places += hashes
            flags = np.zeros((len(sizes), shape.bits), bool)
            flags.ravel()[places] = True
            flags[:, ::part_bits] = False  # the gap between texts
            self._words[first : first + step] = np.packbits(flags, axis=1).view(np.uint64)
        self._grams = self._grams_behind(self._words)
        some = np.arange(1, count, count // _PAIRS_FOR_BACKGROUND + 1)
        usual = np.median(self.likeness(some, self, some - 1)) if len(some) else 0
        self._background = float(np.clip(usual, 0, _MOST_BACKGROUND))

    def likeness(self, places: Array, others: "Sketches", other_places: Array) -> Array:
        """About the share of the longer text's grams that the other has too."""
        in_either = np.empty(len(places), np.float32)
        step = max(1, _WORDS_AT_ONCE // self._words.shape[1])
        for first in range(0, len(places), step):
            some = slice(first, first + step)
            either = self._words.take(places[some], axis=0)
            either |= others._words.take(other_places[some], axis=0)
            in_either[some] = self._grams_behind(either)
        own, other = self._grams.take(places), others._grams.take(other_places)
        likeness: Array = (own + other - in_either + 1) / (np.maximum(own, other) + 1)
        return likeness

    def least_likeness(self, reach: float) -> Array:
        """For each text, what an unlucky copy has left after edits scattered up to `reach`."""
        gram, left = self.shape.gram, (1 - reach) ** self.shape.gram
        # Grams survive in runs, and the bits add noise of their own.
        variance = left * (1 - left) * gram / (self._grams + gram) + 1 / self.shape.bits
        variance += _UNEVENNESS**2
        least: Array = left + (1 - left) * self._background - _DEVIATIONS * np.sqrt(variance)
        return least

    def _grams_behind(self, words: Array) -> Array:
        """How many distinct grams it takes to set this many bits: linear counting."""
        bits = self.shape.bits
        # einsum adds short rows several times faster than sum does.
        used = np.einsum("ij->i", np.bitwise_count(words).astype(np.float32))
        grams: Array = -bits * np.log1p(used / -bits)
        return grams
