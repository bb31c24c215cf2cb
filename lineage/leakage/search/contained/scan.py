"""Scan texts for the seeds of others, and gather the hits that line up as a copy's would."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.search.contained.letters import Letters, slots
from lineage.leakage.search.contained.seeds import SeedPlan

# Hits are one lead while their shifts differ by no more than this, through inserts and deletions.
BAND = 16
# Few enough letters that their hashes stay in the processor's cache.
_STRIP = 32_768
_OFFSET_BITS = 8


@dataclass(frozen=True)
class Leads:
    """Stretches that two texts share: `covered` letters of text `one` stand in text `other`,
    later by `least` to `most` places."""

    one: Array
    other: Array
    least: Array
    most: Array
    covered: Array

    @classmethod
    def between(cls, one: Array, other: Array, ones: Array, others: Array) -> Self:
        """Some pairs at every shift. `ones` and `others` are the lengths of all the texts."""
        return cls(one, other, -ones[one], others[other], ones[one] + others[other])

    def turned(self) -> Self:
        return type(self)(self.other, self.one, -self.most, -self.least, self.covered)


class SeedIndex:
    def __init__(self, texts: pl.Series, plan: SeedPlan) -> None:
        self._gram, self._halvings = plan.gram, plan.halvings
        seeds = plan.seeds(texts).sort("hash")
        self._hashes = seeds["hash"].to_numpy()
        self._texts, self._offsets = seeds["text"].to_numpy(), seeds["offset"].to_numpy()
        self._reach = int(self._offsets.max(initial=0)) + BAND + 1
        self._text_bits = int(self._texts.max(initial=0)).bit_length()

        # A Bloom filter that fits the cache rules most places out, and a table serves the rest.
        self._mark_bits = min(24, max(16, (4 * seeds.height).bit_length()))
        self._marks = np.zeros(1 << self._mark_bits, np.uint8)
        np.bitwise_or.at(self._marks, slots(self._hashes, self._mark_bits), _marks_of(self._hashes))
        self._bits = max(8, (2 * seeds.height).bit_length())
        sizes = np.bincount(slots(self._hashes, self._bits), minlength=1 << self._bits)
        self._firsts = np.append(0, sizes.cumsum()).astype(np.int32)

    def most_texts(self) -> int:
        """How many texts can be scanned at once, for a hit to fit in one integer."""
        return max(1, (1 << 61 - _OFFSET_BITS - self._text_bits) // self._reach)

    def leads(self, letters: Letters, least_covered: int) -> Leads:
        """`one` numbers an indexed text, and `other` one of `letters`."""
        # Texts are moved apart, so that a shift tells which of them it belongs to.
        bases = letters.edges + self._reach * np.arange(1, len(letters.edges) + 1)
        shift_bits = int(bases[-1]).bit_length()
        hits = [np.empty(0, np.int64)]
        for start in range(0, len(letters), 8 * _STRIP):
            places, seeds = self._hits(letters, start, min(start + 8 * _STRIP, len(letters)))
            others = letters.owners(places)
            offsets = self._offsets.take(seeds)
            keys = self._texts.take(seeds).astype(np.int64) << shift_bits
            keys += places - offsets + (others + 1) * self._reach
            keys = keys << _OFFSET_BITS | offsets & (1 << _OFFSET_BITS) - 1
            hits.append(keys[places + self._gram <= letters.edges[1:].take(others)])
        firsts, lasts, covered = self._lined_up(np.concatenate(hits), least_covered)
        least, most = firsts & (1 << shift_bits) - 1, lasts & (1 << shift_bits) - 1
        other = (bases - self._reach).searchsorted(least, "right") - 1
        return Leads(
            firsts >> shift_bits, other, least - bases[other], most - bases[other], covered
        )

    def _hits(self, letters: Letters, start: int, end: int) -> tuple[Array, Array]:
        """The places at which a seed stands, in order, and the seeds."""
        marked, marked_hashes = [], []
        for at in range(start, end, _STRIP):
            strip = at, min(at + _STRIP, end)
            if self._halvings:
                places, hashes = letters.sampled(self._gram, self._halvings, *strip)
            else:
                hashes = letters.hashes(self._gram, *strip)
            marks = _marks_of(hashes)
            lines = self._marks.take(slots(hashes, self._mark_bits), mode="clip")
            found = np.flatnonzero(lines & marks == marks)
            marked.append(places.take(found) if self._halvings else found + at)
            marked_hashes.append(hashes.take(found))
        places, hashes = np.concatenate(marked), np.concatenate(marked_hashes)
        lines = slots(hashes, self._bits)
        firsts = self._firsts.take(lines)
        counts = self._firsts[1:].take(lines) - firsts
        which = np.repeat(np.arange(len(places)), counts)
        seeds = (firsts - (counts.cumsum() - counts)).take(which) + np.arange(len(which))
        same = np.flatnonzero(self._hashes.take(seeds) == hashes.take(which))
        return places.take(which.take(same)), seeds.take(same)

    def _lined_up(self, hits: Array, least_covered: int) -> tuple[Array, Array, Array]:
        """The first and last text and shift of each group of hits, and the letters it covers."""
        hits.sort()
        gaps = np.diff(hits, prepend=-(1 << 62))
        shifts = hits >> _OFFSET_BITS
        firsts = np.flatnonzero(np.diff(shifts, prepend=-BAND - 1) > BAND)
        # Overlapping hits are one shared phrase, and each adds only its new letters.
        running = np.append(0, gaps.clip(max=self._gram).cumsum())
        ends = np.append(firsts[1:], len(hits))[: len(firsts)]
        covered = running.take(ends) - running.take(firsts)
        enough = np.flatnonzero(covered >= least_covered)
        return shifts[firsts[enough]], shifts[ends[enough] - 1], covered[enough]


def _marks_of(hashes: Array) -> Array:
    """The bits that each hash sets in its line of the filter."""
    return hashes.astype("<u8", copy=False).view(np.uint8)[4::8].copy()
