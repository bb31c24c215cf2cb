"""Finding ids among very many, several times faster than a join on text."""

from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

Places = NDArray[np.uint32]
_PLACE = np.uint64(2**32 - 1)


class IdIndex:
    """A hash table of ids, so that a search costs the same however many there are.

    An entry is 32 bits of an id's hash and then its place. Entries are sorted, and a bucket is
    those that share their first bits.
    """

    def __init__(self, ids: pl.Series) -> None:
        self.ids = ids
        self._bits = len(ids).bit_length() or 1

    def places(self, ids: pl.Series) -> Places:
        """As `search`, where its own ids are distinct."""
        if ids.equals(self.ids):
            return np.arange(len(ids), dtype=np.uint32)
        return self.search(ids)

    def search(self, ids: pl.Series) -> Places:
        """Each one's first place, or `len(self.ids)` if it has none."""
        places = np.full(len(ids), len(self.ids), np.uint32)
        sought, keys = np.arange(len(ids)), _keys(ids)
        table, starts = self._table
        slots = starts.take(self._buckets(keys))
        while len(sought):
            entries = table.take(slots)
            goes_on = (entries <= keys | _PLACE) & (slots < len(self.ids))
            alike = np.flatnonzero(goes_on & (entries >= keys))
            theirs = entries[alike].astype(np.uint32)
            is_it = self.ids.gather(theirs).eq_missing(ids.gather(sought[alike])).to_numpy()
            places[sought[alike[is_it]]] = theirs[is_it]
            goes_on[alike[is_it]] = False
            left = np.flatnonzero(goes_on)
            sought, keys, slots = sought[left], keys[left], slots[left] + 1
        return places

    @cached_property
    def _table(self) -> tuple[NDArray[np.uint64], Places]:
        """The entries, with a spare one for a search to end on, and where each bucket starts."""
        table = np.zeros(len(self.ids) + 1, np.uint64)
        entries = table[:-1]
        np.bitwise_or(_keys(self.ids), np.arange(len(self.ids), dtype=np.uint32), out=entries)
        entries.sort()
        sizes = np.bincount(self._buckets(entries), minlength=2**self._bits).astype(np.uint32)
        return table, sizes.cumsum(dtype=np.uint32) - sizes

    def _buckets(self, keys: NDArray[np.uint64]) -> NDArray[np.int64]:
        return (keys >> np.uint64(64 - self._bits)).view(np.int64)


def _keys(ids: pl.Series) -> NDArray[np.uint64]:
    hashes: NDArray[np.uint64] = ids.hash().to_numpy()
    return hashes & ~_PLACE
