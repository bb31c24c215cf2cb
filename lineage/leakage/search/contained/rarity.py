"""How often each run of letters occurs in a bounded sample of some texts."""

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.search.contained.letters import Letters, slots

_COUNTED_BYTES = 4_000_000
# One book must not stand for a whole corpus.
_LONGEST_COUNTED = 20_000
_AT_ONCE = 30_000


def thinned(texts: pl.Series, most_bytes: int) -> pl.Series:
    """Texts at even steps, of about `most_bytes` at most."""
    return texts.gather_every(int(texts.str.len_bytes().cast(pl.Int64).sum()) // most_bytes + 1)


def counted_letters(texts: pl.Series) -> Letters:
    distinct = texts.unique(maintain_order=True).str.head(_LONGEST_COUNTED)
    return Letters(thinned(distinct, _COUNTED_BYTES))


class GramCounts:
    """Grams that share a line of the table are counted together, so a count can be too high."""

    def __init__(self, hashes: Array) -> None:
        self._bits = min(24, max(16, (8 * len(hashes)).bit_length()))
        self.total, self._load = len(hashes), len(hashes) / 2**self._bits
        self._counts = np.zeros(1 << self._bits, np.uint16)
        for start in range(0, len(hashes), _AT_ONCE):
            lines = slots(hashes[start : start + _AT_ONCE], self._bits)
            np.add.at(self._counts, lines, np.uint16(1))
            # Counts stop growing before they could overflow.
            self._counts[lines[self._counts.take(lines) > _AT_ONCE]] = _AT_ONCE

    def of(self, hashes: Array) -> Array:
        return self._counts.take(slots(hashes, self._bits))

    def unseen(self, counts: Array) -> float:
        """What another sample would count for those of some grams that this one lacks.

        This is Good and Turing's estimate, less what shared lines add to it.
        """
        once, never = (int(np.count_nonzero(counts == count)) for count in (1, 0))
        return float(np.clip(once / max(never, 1) - self._load / 2, 0.02, 2))
