"""Encode texts as bytes that carry about equal information, whatever the script.

A letter of any alphabet is one symbol, and a Chinese, Japanese or Korean character is two. So a
gram of so many symbols is about as rare in Bengali as in English, which is not so of UTF-8.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array, portions

# Zeros around each text, so that its first and last symbols stand in as many grams as the others.
GAP = 24
# So many hashes stay in the cache.
SYMBOLS_AT_ONCE = 131_072
_BYTES_AT_ONCE = 500_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SHORT_MIXERS = (0x9E37, 0x6A09, 0xBB67, 0x3C6F, 0xA54F, 0x510F, 0xD3B5)


@dataclass(frozen=True)
class Symbols:
    """`starts` has where each text begins in `stream`, and where one more would."""

    stream: Array
    starts: Array

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        sizes = texts.str.len_bytes().to_numpy().astype(np.int64) + GAP
        stream, starts = np.zeros(GAP + sizes.sum(), np.uint8), np.full(len(texts) + 1, GAP)
        for some in portions(sizes, _BYTES_AT_ONCE):
            symbols, ends = _without_scripts(texts[some], np.cumsum(sizes[some]))
            start = starts[some.start]
            stream[start : start + len(symbols)] = symbols
            starts[some.start + 1 : some.stop + 1] = start + ends
        return cls(stream[: starts[-1]], starts)

    def part(self, texts: slice) -> Self:
        """Some of the texts. Their grams begin from the middle of the gap before each."""
        starts = self.starts[texts.start : texts.stop + 1]
        return type(self)(self.stream[starts[0] - GAP // 2 : starts[-1]], starts - starts[0])

    def short_hashes(self, gram: int) -> Array:
        """For each place in a part, 16 bits for the gram that begins there."""
        symbols, count = self.stream.astype(np.uint16), self.starts[-1]
        hashes: Array = symbols[:count] * _SHORT_MIXERS[0]
        for place in range(1, gram):
            hashes += symbols[place : place + count] * _SHORT_MIXERS[place]
        return hashes

    def hashes(self, gram: int, places: Array) -> Array:
        """The grams at some places in a part, hashed into the high bits of 64."""
        # Shifting the multiplier pushes the bytes after the gram out of the product.
        hashes: Array = self._words.take(places) * (_MIXER << np.uint64(64 - 8 * gram))
        return hashes

    def continued(self, hashes: Array, places: Array) -> Array:
        """The hashes of some grams together with the eight symbols at some places."""
        longer: Array = (self._words.take(places) ^ hashes ^ hashes >> np.uint64(32)) * _MIXER
        return longer

    @cached_property
    def _words(self) -> Array:
        """The eight symbols from each place."""
        return np.ndarray(self.starts[-1], "<u8", self.stream, 0, (1,)).copy()


def _without_scripts(texts: pl.Series, ends: Array) -> tuple[Array, Array]:
    """The symbols of texts with a gap between them, and what then becomes of their `ends`."""
    stream = np.frombuffer(texts.str.join("\0" * GAP).cast(pl.Binary).item(), np.uint8)
    if stream.max(initial=0) < 0xC0:
        return stream, ends
    # What names the script goes: each lead byte, and below U+3000 the byte after it too.
    dropped = stream >= 0xC0
    dropped[1:] |= stream[:-1] - np.uint8(0xE0) < 3
    return stream[~dropped], ends - np.flatnonzero(dropped).searchsorted(ends)
