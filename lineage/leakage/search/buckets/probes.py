"""Choose the buckets to look in for each text, and collect candidate pairs from them."""

from collections.abc import Iterator

import numpy as np

from lineage.leakage.arrays import Array, distinct, portions, ranges
from lineage.leakage.search.buckets.grams import GramIndex

_AT_ONCE = 100_000
_ABSENT = 63
# Where, in its probes from rarest to commonest, a text also takes a few entries. A template is
# all common grams, and the rare ones of a text made from it are just those that differ.
_SCOUTS = (0.5, 0.7, 0.9)
_SCOUT_SHARE = 1 / 32
# How far from the middle of its stretch a gram may stand, in characters for each gram of it.
_SLACK = 2


class Stretches:
    """An index the other way round: each text's grams in order, as the numbers of their buckets.

    `grams` has a line for each stretch, filled up with a number that no bucket has. `edges` has
    each text's first stretch, and `before` the characters before the middle of each.
    """

    def __init__(self, index: GramIndex) -> None:
        self.index, width = index, index.scheme.stretch
        by_place = index.entries << np.uint64(32)
        by_place |= np.repeat(np.arange(len(index.hashes), dtype=np.uint32), np.diff(index.edges))
        by_place.sort()
        counts = -(-index.counts // width)
        self.edges = np.cumsum(np.append(0, counts))
        self.grams = np.full((self.edges[-1], width), len(index.hashes), np.int32)
        self.before = np.empty(self.edges[-1], np.float32)
        ends = np.cumsum(index.counts)
        for some in portions(index.counts, _AT_ONCE):
            sizes, firsts = index.counts[some], self.edges[some]
            entries = by_place[ends[some.start] - sizes[0] : ends[some.stop - 1]]
            self.grams.ravel()[ranges(firsts * width, sizes)] = entries.astype(np.int32)
            starts = np.cumsum(sizes) - sizes
            middles = ranges(np.zeros_like(sizes), counts[some]) * width + width // 2
            middles = np.minimum(middles, np.repeat(sizes - 1, counts[some]))
            places = entries.take(middles + np.repeat(starts, counts[some])) >> np.uint64(32)
            before = index.characters_before(places, index.owners(places))
            self.before[firsts[0] : firsts[0] + len(before)] = before


class Probes:
    """From each stretch of a text, the gram that is rarest among the others without being absent.

    Neighbouring grams mostly lead to the same texts, so one of them is enough, and a budget then
    reaches more parts of the text. `shared` is what `own.index.shared_with(other)` gives.
    """

    def __init__(self, own: Stretches, other: GramIndex, shared: tuple[Array, Array]) -> None:
        self._own, self._other = own, other
        mine, theirs = shared
        starts = other.edges.take(theirs)
        sizes = other.edges.take(theirs + 1) - starts
        self._buckets = np.zeros((len(own.index.hashes), 2), np.int32)
        self._buckets[mine, 0], self._buckets[mine, 1] = starts, sizes
        # One byte a gram, so that the table which every gram is looked up in stays in the cache.
        self._commonness = np.full(len(own.index.hashes) + 1, _ABSENT, np.uint8)
        self._commonness[mine] = np.minimum(np.log2(sizes, dtype=np.float32) * 4, _ABSENT - 1)
        # Where in a bucket the texts of each text's own length are likely to be.
        entries = np.cumsum(np.append(0, other.counts))
        self._middles = entries[other.lengths.searchsorted(own.index.lengths)] / max(entries[-1], 1)

    def candidates(
        self, texts: Array, budgets: Array, reach: float
    ) -> Iterator[tuple[Array, Array]]:
        """The distinct pairs that `texts` find with so many entries each, a few at a time."""
        own, other = self._own, self._other
        for some in portions(budgets + np.diff(own.edges)[texts], _AT_ONCE):
            owners, stretches, starts, taken = self._spend(texts[some], budgets[some])
            found = other.entries.take(ranges(starts, taken))
            others, lengths = other.owners(found), np.repeat(own.index.lengths[owners], taken)
            other_lengths = other.lengths.take(others)
            # Aligned at the gram, two texts need an edit for each character by which their
            # beginnings differ in length, and their ends.
            shift = np.repeat(own.before[stretches], taken) - other.characters_before(found, others)
            edits = np.abs(shift) + np.abs(lengths - other_lengths - shift)
            most = np.maximum(lengths, other_lengths) * reach + _SLACK * other.scheme.stretch
            others |= np.repeat(owners << 32, taken)
            pairs = distinct(others.take(np.flatnonzero(edits < most)))
            yield pairs >> 32, pairs & 0xFFFFFFFF

    def _spend(self, texts: Array, budgets: Array) -> tuple[Array, Array, Array, Array]:
        """The probes that are used: each one's text, stretch and first entry, and how many."""
        stretches, grams, firsts, counts = self._rarest_first(texts)
        texts, budgets, firsts, counts = (x[counts > 0] for x in (texts, budgets, firsts, counts))
        sizes = self._buckets[:, 1][grams]
        before = np.cumsum(sizes, dtype=np.int64) - sizes
        limits = before[firsts] + budgets
        used = np.minimum(before.searchsorted(limits) - firsts, counts)
        probes = ranges(firsts, used)
        left = np.repeat(limits, used) - before[probes]

        scouts = (firsts[:, None] + counts[:, None] * _SCOUTS).astype(np.int64).ravel()
        scouted = np.repeat((budgets * _SCOUT_SHARE).astype(np.int64) + 1, len(_SCOUTS))
        probes = np.append(probes, scouts)
        owners = np.append(np.repeat(texts, used), np.repeat(texts, len(_SCOUTS)))
        starts, sizes = self._buckets.take(grams[probes], axis=0).T
        taken = np.minimum(sizes, np.append(left, scouted))
        passed_over = ((sizes - taken) * self._middles[owners]).astype(np.int64)
        return owners, stretches[probes], starts + passed_over, taken

    def _rarest_first(self, texts: Array) -> tuple[Array, Array, Array, Array]:
        """The stretches that lead anywhere with the gram of each; each text's first, and count."""
        own = self._own
        counts = own.edges[texts + 1] - own.edges[texts]
        stretches = ranges(own.edges[texts], counts)
        grams = own.grams.take(stretches, axis=0)
        commonness, width = self._commonness.take(grams), grams.shape[1]
        # A choice is how common its gram is, and below that which of its stretch's grams it is.
        choices = commonness[:, 0].astype(np.uint16) << 3
        for column in range(1, width):
            np.minimum(choices, commonness[:, column].astype(np.uint16) << 3 | column, out=choices)
        known = np.flatnonzero(choices < _ABSENT << 3)
        # Sorting one packed word is many times faster than sorting by several keys.
        keys = np.repeat(np.arange(len(texts)) << 41, counts).take(known)
        keys |= choices.take(known).astype(np.int64) << 32
        keys |= known
        keys.sort()
        order = keys & 0xFFFFFFFF
        edges = keys.searchsorted(np.arange(len(texts) + 1) << 41)
        chosen = grams.take(order * width + (keys >> 32 & 7))
        return stretches.take(order), chosen, edges[:-1], np.diff(edges)
