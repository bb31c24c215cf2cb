"""Ruling out most pairs of short texts, with no chance of a miss, far faster than aligning them.

Counting its two ends, a text of n characters has n + 1 bigrams. An edit spoils two at most, so
texts k edits apart share all but 2k of the longer one's. Measured from the middle of each text, a
shared bigram has also moved by k / 2 at most. Collisions of hashes only let more pairs through.
"""

from collections.abc import Iterable

import numpy as np

from lineage.leakage.arrays import Array
from lineage.leakage.search.comparing.texts import Texts

_LINE_BITS = 12
_EMPTY_LINE = 1 << _LINE_BITS
_BANDS_A_WINDOW = 3
_MARKED_AT_ONCE = 256
_MIXERS = np.array([0x9E3779B1, 0x85EBCA6B, 0x27D4EB2F], np.uint32)


class Sieve:
    """Each line has a bit for each text: whether it has some bigram in or near some band of places.

    `most_edits` has the edits allowed for each length of the longer text, up to the longest to
    come. They must be fewer than half of it.
    """

    def __init__(self, texts: Texts, most_edits: Array) -> None:
        moved = int(most_edits[-1])
        self._band = 2 * moved // _BANDS_A_WINDOW + 1
        self._lines = np.zeros((_EMPTY_LINE + 1, -(-len(texts) // 64) * 8), np.uint8)
        for first in range(0, len(texts), _MARKED_AT_ONCE):
            bigrams = _Bigrams(texts, slice(first, first + _MARKED_AT_ONCE))
            count = len(bigrams.lengths)
            marks = np.zeros((_EMPTY_LINE + 1, count), bool)
            for shift in (*range(-moved, moved, self._band), moved):
                marks.ravel()[bigrams.lines(self._band, shift) * count + np.arange(count)] = True
            self._lines[:-1, first // 8 : -(-(first + count) // 8)] = np.packbits(marks[:-1], 1)

        # A pair's counter starts so high that it overflows at the bigrams needed.
        lengths = np.arange(len(most_edits))
        needed = lengths + 1 - 2 * most_edits
        digits = int(needed.max()).bit_length()
        starts = np.zeros((len(lengths), self._lines.shape[1] * 8), np.uint8)
        own, counts = np.unique(texts.lengths, return_counts=True)
        by_length = (2**digits - needed[np.maximum(lengths[:, None], own)]).astype(np.uint8)
        starts[:, : len(texts)] = np.repeat(by_length, counts, axis=1)
        self._starts = [np.packbits(starts & 1 << digit, axis=1) for digit in range(digits)]

    def passing(self, texts: Texts, some: slice) -> tuple[Array, Array]:
        """The places, among `texts` and the sieve's own, of the pairs of `some` that may match."""
        bigrams = _Bigrams(texts, some)
        counters = [digit.take(bigrams.lengths, axis=0) for digit in self._starts]
        marks = (self._lines.take(lines, axis=0) for lines in bigrams.lines(self._band))
        passed = _overflowing(counters, marks).view(np.uint64)
        words = np.flatnonzero(passed != 0)
        bits = np.flatnonzero(np.unpackbits(passed.take(words).view(np.uint8)).view(bool))
        places, own = np.divmod(words[bits >> 6] * 64 + (bits & 63), passed.shape[1] * 64)
        return places + some.start, own


class _Bigrams:
    """Its arrays have a column for each text, and a line for each place in it."""

    def __init__(self, texts: Texts, some: slice) -> None:
        self.lengths, width = texts.lengths[some], int(texts.lengths[some][-1])
        codes = np.zeros((width + 2, len(self.lengths)), np.uint32)
        codes[1:-1] = texts.strings[some].astype(f"U{width}").view(np.uint32).reshape(-1, width).T
        self._hashes = codes[:-1] * _MIXERS[0] + codes[1:] * _MIXERS[1]
        places = np.arange(width + 1, dtype=np.int32)[:, None]
        self._is_past_end = places > self.lengths
        self._halves_from_middle = 2 * places - self.lengths.astype(np.int32)

    def lines(self, band: int, shift: int = 0) -> Array:
        bands = ((self._halves_from_middle + shift) // band).view(np.uint32)
        lines: Array = (self._hashes + bands * _MIXERS[2] >> 32 - _LINE_BITS).astype(np.intp)
        lines[self._is_past_end] = _EMPTY_LINE
        return lines


def _overflowing(counters: list[Array], marks: Iterable[Array]) -> Array:
    """Which counters overflow when the marks are added. Both are used up.

    A counter is one bit in each of the `counters`, its binary digits. Marks wait to be added two at
    a time, which takes five operations and leaves one carry for the next digit.
    """
    overflowed = np.zeros_like(counters[0])
    waiting: dict[int, Array] = {}

    def add(bits: Array, digit: int) -> None:
        if digit == len(counters):
            np.bitwise_or(overflowed, bits, out=overflowed)
        elif digit not in waiting:
            waiting[digit] = bits
        else:
            others, counter = waiting.pop(digit), counters[digit]
            others ^= bits  # where these differ the carry is the counter's bit, and else either's
            bits ^= counter
            counter ^= others
            bits |= others
            bits ^= counter
            add(bits, digit + 1)

    for bits in marks:
        add(bits, 0)
    for digit in range(len(counters)):
        if digit in waiting:
            add(waiting.pop(digit) & counters[digit], digit + 1)
    return overflowed
