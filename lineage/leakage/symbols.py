"""Texts as one stream of bytes that each say about as much, whatever the script.

A letter of any alphabet is one symbol, and a Chinese, Japanese or Korean character is two. So a
gram of so many symbols is about as rare in Bengali as in English, which is not so of UTF-8.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lineage.leakage.arrays import Array, portions

# Zeros around each text, so that its first and last symbols stand in as many grams as the others.
GAP = 24
_CHARACTERS_AT_ONCE = 250_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Symbols:
    """`starts` has where each text begins in `stream`, and where one more would."""

    stream: Array
    starts: Array

    @classmethod
    def of(cls, strings: Array) -> Self:
        sizes = np.fromiter(map(len, strings), np.int64, len(strings)) + GAP
        parts = [_without_scripts(strings[some]) for some in portions(sizes, _CHARACTERS_AT_ONCE)]
        streams, sizes_of_parts = zip(*parts, strict=True)
        starts = np.cumsum(np.concatenate([[GAP], *sizes_of_parts]))
        return cls(np.concatenate([np.zeros(GAP, np.uint8), *streams]), starts)

    def hashes(self, gram: int, start: int, end: int) -> Array:
        """The grams that begin from `start` to before `end`, hashed into the high bits of 64."""
        words = np.ndarray(end - start, "<u8", self.stream, start, (1,))
        # Shifting the multiplier pushes the bytes after the gram out of the product.
        hashes: Array = words * (_MIXER << np.uint64(64 - 8 * gram))
        return hashes


def _without_scripts(strings: Array) -> tuple[Array, Array]:
    """The symbols of each string with a gap after it, and how many they are."""
    encoded = [*map(str.encode, strings.tolist()), b""]
    stream = np.frombuffer(bytes(GAP).join(encoded), np.uint8)
    ends = np.cumsum(np.fromiter(map(len, encoded), np.int64, len(strings)) + GAP)
    # What names the script goes: each lead byte, and below U+3000 the byte after it too.
    dropped = stream >= 0xC0
    dropped[1:] |= stream[:-1] - np.uint8(0xE0) < 3
    ends -= np.flatnonzero(dropped).searchsorted(ends)
    return stream[~dropped], np.diff(ends, prepend=0)
