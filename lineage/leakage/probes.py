"""Which buckets of the other side each text looks in, and the candidates that it finds there."""

from collections.abc import Iterator

import numpy as np

from lineage.leakage.arrays import Array, distinct, portions, ranges, sums_before
from lineage.leakage.grams import GramIndex

_ENTRIES_AT_ONCE = 200_000
_BUCKET_BITS = 26
_NONE = np.uint32(0xFFFFFFFF)
# Where, in its probes from rarest to commonest, a text also takes a few entries. A template is
# all common grams, and the rare ones of a text made from it are just those that differ.
_SCOUTS = (0.5, 0.7, 0.9)
_SCOUT_SHARE = 1 / 32


def probes_between(first: GramIndex, second: GramIndex) -> tuple["Probes", "Probes"]:
    places = second.hashes.searchsorted(first.hashes)
    shared = np.flatnonzero(places < len(second.hashes))
    shared = shared[second.hashes[places[shared]] == first.hashes[shared]]
    other_shared = places[shared]
    return Probes(first, shared, second, other_shared), Probes(second, other_shared, first, shared)


class Probes:
    """From each stretch of a text, the gram that is rarest among the others without being absent.

    Neighbouring grams mostly lead to the same texts, so one of them is enough, and a budget then
    reaches more parts of the text. A text's probes stand together, the rarest first.
    """

    def __init__(
        self, own: GramIndex, shared: Array, other: GramIndex, other_shared: Array
    ) -> None:
        self.own, self.other = own, other
        starts = other.starts[other_shared]
        sizes = other.starts[other_shared + 1] - starts
        rarity = np.minimum(np.log2(sizes, dtype=np.float32) * 4, 62).astype(np.uint32)
        choices = np.full(len(own.hashes), _NONE)
        choices[shared] = rarity << _BUCKET_BITS | np.arange(len(shared), dtype=np.uint32)
        chosen = np.full(len(own.owners), _NONE)
        counts = np.diff(own.starts)
        for first in range(0, len(choices), _ENTRIES_AT_ONCE // 4):
            last = min(first + _ENTRIES_AT_ONCE // 4, len(choices))
            stretches = own.stretches[own.starts[first] : own.starts[last]].astype(np.intp)
            np.minimum.at(chosen, stretches, np.repeat(choices[first:last], counts[first:last]))

        stretches = np.flatnonzero(chosen != _NONE)
        order = own.owners[stretches].astype(np.int64) << 6 | chosen[stretches] >> _BUCKET_BITS
        order = np.sort(order << 32 | stretches)
        self._stretches = (order & 0xFFFFFFFF).astype(np.int32)
        self._edges = order.searchsorted(np.arange(len(own.texts) + 1) << 38)
        self._buckets = chosen[self._stretches] & (1 << _BUCKET_BITS) - 1
        self._starts, self._sizes = starts, sizes
        # Where in a bucket the texts of each text's own length are likely to be.
        characters = np.cumsum(np.append(0, other.texts.lengths))
        self._middles = characters[other.texts.lengths.searchsorted(own.texts.lengths)]
        self._middles = self._middles / characters[-1]

    def candidates(self, texts: Array, budget: int, reach: float) -> Iterator[tuple[Array, Array]]:
        """The distinct pairs that `texts` find with `budget` entries each, a few at a time."""
        counts = np.diff(self._edges)[texts]
        texts, counts = texts[counts > 0], counts[counts > 0]
        for some in portions(counts + budget, _ENTRIES_AT_ONCE):
            owners, probes, taken = self._spend(texts[some], counts[some], budget)
            buckets = self._buckets[probes]
            passed_over = ((self._sizes[buckets] - taken) * self._middles[owners]).astype(np.int64)
            found = self.other.stretches.take(ranges(self._starts[buckets] + passed_over, taken))
            margins = np.repeat(self.own.margins[self._stretches[probes]], taken)
            fitting = np.flatnonzero(self._fit(margins, self.other.margins.take(found), reach))
            pairs = np.repeat(owners << 32, taken).take(fitting)
            pairs = distinct(pairs | self.other.owners.take(found.take(fitting)))
            yield pairs >> 32, pairs & 0xFFFFFFFF

    def _spend(self, texts: Array, counts: Array, budget: int) -> tuple[Array, Array, Array]:
        """The probes that are used: each one's text, its number, and the entries that it takes."""
        firsts = self._edges[texts]
        affordable = np.minimum(counts, budget)
        owners, probes = np.repeat(texts, affordable), ranges(firsts, affordable)
        sizes = self._sizes.take(self._buckets.take(probes))
        taken = np.minimum(sizes, budget - sums_before(owners, sizes))
        used = np.flatnonzero(taken > 0)
        scouts = (firsts[:, None] + counts[:, None] * _SCOUTS).astype(np.int64).ravel()
        scouted = np.minimum(self._sizes[self._buckets[scouts]], int(budget * _SCOUT_SHARE) + 1)
        return (
            np.concatenate([owners[used], np.repeat(texts, len(_SCOUTS))]),
            np.concatenate([probes[used], scouts]),
            np.concatenate([taken[used], scouted]),
        )

    def _fit(self, margins: Array, other_margins: Array, reach: float) -> Array:
        """Two texts aligned at a gram need an edit for each character that a margin is longer."""
        longer = np.maximum(margins.real + margins.imag, other_margins.real + other_margins.imag)
        margins -= other_margins
        apart = np.abs(margins.view(np.float32))
        fit: Array = apart[0::2] + apart[1::2] < longer * reach + self.own.scheme.stretch
        return fit
