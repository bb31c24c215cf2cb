"""Which buckets of the other side each text looks in, and the candidates that it finds there."""

from collections.abc import Iterator

import numpy as np

from lineage.leakage.arrays import Array, distinct, portions, ranges
from lineage.leakage.grams import GramIndex

_AT_ONCE = 100_000
# A choice is one integer: how common its gram is, and below that its number among the shared.
_NUMBER_BITS = 26
_NONE = np.uint32(0xFFFFFFFF)
# Where, in its probes from rarest to commonest, a text also takes a few entries. A template is
# all common grams, and the rare ones of a text made from it are just those that differ.
_SCOUTS = (0.5, 0.7, 0.9)
_SCOUT_SHARE = 1 / 32
_NEIGHBOURS = 200


def probes_between(first: GramIndex, second: GramIndex) -> tuple["Probes", "Probes"]:
    places = second.hashes.searchsorted(first.hashes)
    known = second.hashes.take(places, mode="clip") == first.hashes if len(second.hashes) else []
    shared = np.flatnonzero(known)
    other_shared = places.take(shared)
    return Probes(first, shared, second, other_shared), Probes(second, other_shared, first, shared)


class Probes:
    """From each stretch of a text, the gram that is rarest among the others without being absent.

    Neighbouring grams mostly lead to the same texts, so one of them is enough, and a budget then
    reaches more parts of the text.
    """

    def __init__(
        self, own: GramIndex, shared: Array, other: GramIndex, other_shared: Array
    ) -> None:
        self.own, self.other = own, other
        self._buckets = other.buckets.take(other_shared, axis=0)
        commonness = np.log2(self._buckets[:, 1], dtype=np.float32) * 4
        ranks = np.minimum(commonness, 62).astype(np.uint32) << _NUMBER_BITS
        choices = np.full(len(own.hashes), _NONE)
        choices[shared] = ranks | np.arange(len(shared), dtype=np.uint32)
        self._chosen = np.full(len(own.owners), _NONE)
        for first in range(0, len(choices), _AT_ONCE // 8):
            starts, sizes = own.buckets[first : first + _AT_ONCE // 8].T
            stretches = own.stretches[starts[0] : starts[-1] + sizes[-1]].astype(np.intp)
            each_entry = np.repeat(choices[first : first + len(sizes)], sizes)
            np.minimum.at(self._chosen, stretches, each_entry)
        self._counts = np.add.reduceat(self._chosen != _NONE, own.edges[:-1], dtype=np.int64)
        # Where in a bucket the texts of each text's own length are likely to be.
        characters = np.cumsum(np.append(0, other.texts.lengths))
        shorter = other.texts.lengths.searchsorted(own.texts.lengths)
        self._middles = characters[shorter] / characters[-1]

    def familiarity(self) -> Array:
        """How much of each text leads anywhere, beside texts of its length. Edits lower it."""
        shares = self._counts / np.diff(self.own.edges)
        sums, places = np.cumsum(np.append(0, shares)), np.arange(len(shares))
        firsts = np.maximum(places - _NEIGHBOURS, 0)
        lasts = np.minimum(places + _NEIGHBOURS, len(shares))
        familiarity: Array = shares * (lasts - firsts) / (sums[lasts] - sums[firsts] + 1e-9)
        return familiarity

    def candidates(
        self, texts: Array, budgets: Array, reach: float
    ) -> Iterator[tuple[Array, Array]]:
        """The distinct pairs that `texts` find with so many entries each, a few at a time."""
        has_any = self._counts[texts] > 0
        texts, budgets = texts[has_any], budgets[has_any]
        for some in portions(budgets + self._counts[texts], _AT_ONCE):
            stretches, starts, taken = self._spend(texts[some], budgets[some])
            found = self.other.stretches.take(ranges(starts, taken))
            probes = np.repeat(stretches, taken)
            margins = self.own.margins.take(probes), self.other.margins.take(found)
            fitting = np.flatnonzero(self._fit(*margins, reach))
            owners = self.own.owners.take(probes.take(fitting)).astype(np.int64)
            pairs = distinct(owners << 32 | self.other.owners.take(found.take(fitting)))
            yield pairs >> 32, pairs & 0xFFFFFFFF

    def _spend(self, texts: Array, budgets: Array) -> tuple[Array, Array, Array]:
        """The probes that are used: each one's stretch, its first entry, and how many it takes."""
        counts = self._counts[texts]
        stretches = self._rarest_first(texts, counts)
        numbers = self._chosen.take(stretches) & (1 << _NUMBER_BITS) - 1
        starts, sizes = self._buckets.take(numbers, axis=0).T
        before, firsts = np.cumsum(sizes, dtype=np.int64) - sizes, np.cumsum(counts) - counts
        limits = before[firsts] + budgets
        used = np.minimum(before.searchsorted(limits) - firsts, counts)
        probes = ranges(firsts, used)
        left = np.repeat(limits, used) - before[probes]

        scouts = (firsts[:, None] + counts[:, None] * _SCOUTS).astype(np.int64).ravel()
        scouted = np.repeat((budgets * _SCOUT_SHARE).astype(np.int64) + 1, len(_SCOUTS))
        probes = np.append(probes, scouts)
        stretches, sizes = stretches[probes], sizes[probes]
        taken = np.minimum(sizes, np.append(left, scouted))
        passed_over = (sizes - taken) * self._middles[self.own.owners[stretches]]
        return stretches, starts[probes] + passed_over.astype(np.int64), taken

    def _rarest_first(self, texts: Array, counts: Array) -> Array:
        edges = self.own.edges
        stretches = ranges(edges[texts], edges[texts + 1] - edges[texts])
        stretches = stretches[self._chosen.take(stretches) != _NONE]
        order = np.repeat(texts << 6, counts) | self._chosen.take(stretches) >> _NUMBER_BITS
        rarest_first: Array = np.sort(order << 32 | stretches) & 0xFFFFFFFF
        return rarest_first

    def _fit(self, margins: Array, other_margins: Array, reach: float) -> Array:
        """Two texts aligned at a gram need an edit for each character that a margin is longer."""
        longer = np.maximum(margins.real + margins.imag, other_margins.real + other_margins.imag)
        margins -= other_margins
        apart = np.abs(margins.view(np.float32))
        fit: Array = apart[0::2] + apart[1::2] < longer * reach + self.own.scheme.stretch
        return fit
