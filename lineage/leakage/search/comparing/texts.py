"""Distinct texts sorted by length, so that a text's possible matches form one slice."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array


@dataclass(frozen=True)
class Texts:
    """Texts by length. `numbers` are places in `source`. Texts of one `partition` never pair."""

    source: pl.Series
    lengths: Array
    numbers: Array
    partition: Array

    @classmethod
    def of(cls, texts: pl.Series, partition: Array) -> Self:
        lengths = texts.str.len_chars().to_numpy().astype(np.int64)
        order = np.argsort(lengths, kind="stable")
        return cls(texts.rechunk(), lengths[order], order, partition[order])

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, which: slice | Array) -> Self:
        return type(self)(
            self.source, self.lengths[which], self.numbers[which], self.partition[which]
        )

    def series(self) -> pl.Series:
        return self.source.gather(self.numbers)

    @cached_property
    def strings(self) -> Array:
        """As Python's strings, which are slow to make, and which most of a corpus never needs."""
        return np.array(self.series().to_list(), object)

    def strings_at(self, places: Array) -> Array:
        """Each string is made once, however often its place is given."""
        is_wanted = np.zeros(len(self), bool)
        is_wanted[places] = True
        strings: Array = self[is_wanted].strings[np.cumsum(is_wanted)[places] - 1]
        return strings

    def window(self, lengths: Array, reach: float) -> tuple[Array, Array]:
        """For each length, the first text that may be within `reach`, and the one past the last."""
        return (
            self.lengths.searchsorted(np.floor(lengths * (1 - reach)).astype(np.int64)),
            self.lengths.searchsorted(np.ceil(lengths / (1 - reach)).astype(np.int64), "right"),
        )

    def span(self, reach: float, of: "Texts") -> tuple[int, int]:
        """The window of those whose length lets them be within `reach` of any of the others."""
        firsts, lasts = self.window(of.lengths[[0, -1]], reach)
        return int(firsts[0]), int(lasts[1])
