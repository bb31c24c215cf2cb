"""Texts as one array of bytes, so that every script is scanned alike.

A character is one letter: its last byte in UTF-8. Chinese, Japanese and Korean characters and emoji
say about twice as much, and are two. Unlike characters may share a letter, which only costs time,
because matches are measured on the characters themselves.
"""

from functools import cached_property

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array, utf8_of

_LONGEST_GRAM = 16
_LEADS_TWO, _LEADS_THREE, _LEADS_WIDE, _LEADS_FOUR = 0xC0, 0xE0, 0xE3, 0xF0
_MIXERS = 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F


class Letters:
    """Text `n` is `values[edges[n] : edges[n + 1]]`. `size` counts their bytes in UTF-8."""

    def __init__(self, texts: pl.Series) -> None:
        codes, self._byte_edges = utf8_of(texts)
        self.size = len(codes)
        leads = np.flatnonzero(codes >= _LEADS_TWO)
        first = codes[leads]
        has_more = (first >= _LEADS_THREE) & ((first < _LEADS_WIDE) | (first >= _LEADS_FOUR))
        self._dropped = np.sort(np.append(leads, leads[has_more] + 1), kind="stable")
        self._second_halves = self._at_bytes(leads[first >= _LEADS_WIDE]) + 1
        kept = np.delete(codes, self._dropped) if len(leads) else codes
        self.values = b"".join([kept.data, bytes(_LONGEST_GRAM)])
        self.edges = self._at_bytes(self._byte_edges)

    def __len__(self) -> int:
        return int(self.edges[-1])

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.edges)

    def of_bytes(self, places: Array) -> Array:
        """A place in each text, from bytes to letters."""
        return self._at_bytes(self._byte_edges[:-1] + places) - self.edges[:-1]

    def in_characters(self, texts: Array, places: Array) -> Array:
        """Places in the given texts, from letters to characters."""
        starts, before = self.edges[texts], self._second_halves.searchsorted
        moved: Array = places - (before(starts + places) - before(starts))
        return moved

    def cut(self, texts: Array, starts: Array, ends: Array) -> list[bytes]:
        starts, ends = self.edges[texts] + starts, self.edges[texts] + ends
        return list(map(self.values.__getitem__, map(slice, starts.tolist(), ends.tolist())))

    def hashes(self, gram: int, start: int = 0, end: int | None = None) -> Array:
        """A hash, best in its high bits, of the `gram` letters from each place on."""
        count, ahead = (len(self) if end is None else end) - start, max(gram - 8, 0)
        hashes: Array = np.ndarray(count + ahead, "<u8", self.values, start, (1,)).copy()
        # Shifting the multiplier pushes the letters beyond a short gram out of the product.
        hashes *= np.uint64((_MIXERS[0] << 8 * max(8 - gram, 0)) % 2**64)
        if ahead:
            hashes, later = hashes[:count] * np.uint64(_MIXERS[1]), hashes[ahead:]
            hashes += later
        return hashes

    def sampled(
        self, gram: int, halvings: int, start: int = 0, end: int | None = None
    ) -> tuple[Array, Array]:
        """The places and hashes of one gram in `2 ** halvings`, the same ones in every text."""
        hashes = self.hashes(gram, start, end)
        places = np.flatnonzero(hashes <= np.uint64(2**64 - 1 >> halvings))
        return places + start, hashes.take(places) << np.uint64(halvings)

    def owners(self, places: Array) -> Array:
        """The text that each place is in. The places must be in order."""
        return np.repeat(np.arange(len(self.lengths)), np.diff(places.searchsorted(self.edges)))

    def _at_bytes(self, places: Array) -> Array:
        return places - self._dropped.searchsorted(places)


def slots(hashes: Array, bits: int) -> Array:
    """Where each hash falls in a table of `2 ** bits` lines."""
    return (hashes >> np.uint64(64 - bits)).view(np.int64)


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)
