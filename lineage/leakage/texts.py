"""Distinct texts in order of length, so that those a text could match stand together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array


@dataclass(frozen=True)
class Texts:
    """`numbers` are the caller's own. Two texts of the same `kin` are never a pair."""

    strings: Array
    lengths: Array
    numbers: Array
    kin: Array

    @classmethod
    def of(cls, texts: pl.Series, kin: Array) -> Self:
        lengths = texts.str.len_chars().to_numpy().astype(np.int64)
        order = np.argsort(lengths, kind="stable")
        strings = np.array(texts.gather(order).to_list(), object)
        return cls(strings, lengths[order], order, kin[order])

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, which: slice | Array) -> Self:
        return type(self)(
            self.strings[which], self.lengths[which], self.numbers[which], self.kin[which]
        )

    def window(self, lengths: Array, reach: float) -> tuple[Array, Array]:
        """For each length, the first text that may be within `reach`, and the one past the last."""
        return (
            self.lengths.searchsorted(np.floor(lengths * (1 - reach)).astype(np.int64)),
            self.lengths.searchsorted(np.ceil(lengths / (1 - reach)).astype(np.int64), "right"),
        )

    def within(self, reach: float, of: "Texts") -> Self:
        """Those whose length lets them be within `reach` of any of the others."""
        firsts, lasts = self.window(of.lengths[[0, -1]], reach)
        return self[firsts[0] : lasts[1]]
