"""An inverted index of n-grams: each bucket lists where one n-gram occurs in the texts."""

from dataclasses import dataclass

import numpy as np

from lineage.leakage.arrays import Array, portions, ranges, run_starts
from lineage.leakage.search.buckets.sketches import SketchShape
from lineage.leakage.search.buckets.symbols import GAP, SYMBOLS_AT_ONCE, Symbols

_LEAST_SHARE_KEPT = 1 / 6
_ENTRIES_AT_ONCE = 500_000
_NEIGHBOURS = 200
# Some grams are also indexed with the eight symbols after them. Two texts made of common phrases
# may share no rare gram, but then they share long runs, and those are rare.
_SHARE_LENGTHENED = 1 / 6
_HASH, _IS_LONG = np.uint64(0xFFFFFFFE << 32), np.uint64(1 << 32)


@dataclass(frozen=True)
class Scheme:
    """How texts of about one length are indexed. A stretch is so many of a text's grams in a row.

    Of a long text about `grams_kept` are kept: the same that are kept of its copies.
    """

    gram: int
    stretch: int
    grams_kept: int
    sketch: SketchShape


class GramIndex:
    """`entries` are sorted, each with a gram's hash in its high half and its place in the low.

    A place is a text's position among the texts, and below that an offset into it. So a bucket has
    shorter texts first. The bucket of each of the `hashes` lies between two of the `edges`.
    """

    def __init__(self, symbols: Symbols, lengths: Array, scheme: Scheme) -> None:
        sizes = np.diff(symbols.starts)
        self.lengths, self.scheme = lengths.astype(np.float32), scheme
        self._characters_per_symbol = (lengths / np.maximum(sizes - GAP, 1)).astype(np.float32)
        self._offset_bits = 32 - len(sizes).bit_length()
        self._bits_lost = max(0, int(sizes.max()).bit_length() + 1 - self._offset_bits)
        self.counts, self._plain_counts = np.empty((2, len(sizes)), np.int64)
        # Memory that is never written to costs nothing.
        entries, filled = np.empty(2 * len(symbols.stream), np.uint64), 0
        for texts in portions(sizes, SYMBOLS_AT_ONCE):
            for hashes, places in self._kept_grams(symbols.part(texts), texts):
                np.add(hashes, places.view(np.uint64), out=entries[filled : filled + len(hashes)])
                filled += len(hashes)
        self.entries = entries[:filled]
        self.entries.sort()
        hashes = self.entries.view(np.uint32)[1::2]
        starts = run_starts(hashes)
        self.hashes, self.edges = hashes[starts], np.append(starts, filled).astype(np.int32)

    def _kept_grams(self, part: Symbols, texts: slice) -> list[tuple[Array, Array]]:
        """The hashes and places of the plain grams of some texts, and of the long ones."""
        places, gram = _sampled_places(part, self.scheme), self.scheme.gram
        hashes, edges = part.hashes(gram, places), places.searchsorted(part.starts)
        lengthened = np.flatnonzero(hashes < np.uint64(_SHARE_LENGTHENED * 2**64))
        long_hashes = part.continued(hashes.take(lengthened), places.take(lengthened) + gram)
        self._plain_counts[texts] = counts = np.diff(edges)
        self.counts[texts] = counts + np.diff(lengthened.searchsorted(edges))

        if self._bits_lost:
            places >>= self._bits_lost
        origins = np.arange(texts.start, texts.stop) << self._offset_bits
        places += np.repeat(origins - (part.starts[:-1] >> self._bits_lost), counts)
        hashes &= _HASH
        return [(hashes, places), (long_hashes & _HASH | _IS_LONG, places.take(lengthened))]

    def owners(self, entries: Array) -> Array:
        owners: Array = (entries.view(np.int64) & 0xFFFFFFFF) >> self._offset_bits
        return owners

    def characters_before(self, entries: Array, owners: Array) -> Array:
        offsets = entries.astype(np.int32) & (1 << self._offset_bits) - 1
        symbols = ((offsets << self._bits_lost) - GAP // 2).astype(np.float32)
        before: Array = symbols * self._characters_per_symbol.take(owners)
        return before

    def shared_with(self, other: "GramIndex") -> tuple[Array, Array]:
        """The numbers, here and there, of the buckets that both have."""
        numbers = other.hashes.searchsorted(self.hashes)
        known = other.hashes.take(numbers, mode="clip") == self.hashes if len(other.hashes) else []
        shared = np.flatnonzero(known)
        return shared, numbers.take(shared)

    def familiarity(self, shared: Array) -> Array:
        """How many of each text's plain grams are in `shared` buckets, beside texts of its length.

        Edits lower it, since they make grams that nobody else has.
        """
        is_own = self.hashes & 1 == 0
        is_own[shared] = False
        own, strange = np.flatnonzero(is_own), np.zeros(len(self.counts), np.int64)
        starts, sizes = self.edges.take(own), np.diff(self.edges).take(own)
        for some in portions(sizes, _ENTRIES_AT_ONCE):
            entries = self.entries.take(ranges(starts[some], sizes[some]))
            strange += np.bincount(self.owners(entries), minlength=len(strange))
        shares = 1 - strange / np.maximum(self._plain_counts, 1)
        sums, places = np.cumsum(np.append(0, shares)), np.arange(len(shares))
        firsts = np.maximum(places - _NEIGHBOURS, 0)
        lasts = np.minimum(places + _NEIGHBOURS, len(shares))
        familiarity: Array = shares * (lasts - firsts) / (sums[lasts] - sums[firsts] + 1e-9)
        return familiarity


def _sampled_places(part: Symbols, scheme: Scheme) -> Array:
    """Where the grams that are kept begin. That depends on a gram alone, so copies agree.

    A gram is kept if a short hash falls far enough from its first symbol to its second. It cannot
    fall far twice running, so the kept are spread more evenly than by chance, and more of the short
    runs that a copy shares hold one.
    """
    count = part.starts[-1]
    kept = (part.stream[:count] | part.stream[scheme.gram - 1 :][:count]) != 0  # not in a gap
    share = max(scheme.grams_kept / max(np.diff(part.starts).min() - GAP, 1), _LEAST_SHARE_KEPT)
    if share < 1:
        hashes = (part.short_hashes(min(scheme.gram - 1, 4)) >> 1).view(np.int16)
        # The difference of two even chances has a triangular distribution.
        fall = 1 - (2 * share) ** 0.5 if share < 0.5 else (2 - 2 * share) ** 0.5 - 1
        kept[:-1] &= hashes[:-1] - hashes[1:] > int(fall * 2**15)
    return np.flatnonzero(kept)
