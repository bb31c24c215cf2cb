"""Texts as one stream of bytes that each say about as much, whatever the script.

A letter of any alphabet is one symbol, and a Chinese, Japanese or Korean character is two. So a
gram of so many symbols is about as rare in Bengali as in English, which is not so of UTF-8.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lineage.leakage.arrays import Array

# Zeros around each text, so that its first and last symbols stand in as many grams as the others.
GAP = 24
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Symbols:
    """`starts` has where each text begins in `stream`, and where one more would."""

    stream: Array
    starts: Array

    @classmethod
    def of(cls, strings: Array) -> Self:
        encoded = [b"", *map(str.encode, strings.tolist()), b""]
        stream = np.frombuffer(bytes(GAP).join(encoded), np.uint8)
        starts = np.cumsum(np.fromiter(map(len, encoded[:-1]), np.int64) + GAP)
        # What names the script goes: each lead byte, and below U+3000 the byte after it too.
        dropped = stream >= 0xC0
        dropped[1:] |= stream[:-1] - np.uint8(0xE0) < 3
        return cls(stream[~dropped], starts - np.flatnonzero(dropped).searchsorted(starts))

    def hashes(self, gram: int, start: int, end: int) -> Array:
        """The grams that begin from `start` to before `end`, hashed into the high bits of 64."""
        words = np.ndarray(end - start, "<u8", self.stream, start, (1,))
        # Shifting the multiplier pushes the bytes after the gram out of the product.
        hashes: Array = words * (_MIXER << np.uint64(64 - 8 * gram))
        return hashes
