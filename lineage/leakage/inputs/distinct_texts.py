"""Equal texts are searched once, however many rows have them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.inputs.normalizing import normalized


@dataclass(frozen=True)
class DistinctTexts:
    """`texts` as they are compared, in order of first use, without the empty one.

    `members` has, for each row with text, its `place` among the rows and its text's `number`.
    """

    texts: pl.Series
    members: pl.DataFrame

    @classmethod
    def of(cls, texts: pl.Series, raw: bool, apart: pl.Series | None = None) -> Self:
        """Rows that differ in `apart` do not share a number, so that a text can come twice."""
        rows = pl.DataFrame({"text": texts if raw else normalized(texts)})
        rows = rows if apart is None else rows.with_columns(apart=apart)
        keys = rows.columns
        rows = rows.with_columns(place=pl.int_range(pl.len())).filter(pl.col("text") != "")
        groups = rows.group_by(keys, maintain_order=True).agg("place")
        members = groups.select("place", number=pl.int_range(pl.len())).explode("place")
        return cls(groups["text"], members.drop_nulls())

    def __len__(self) -> int:
        return len(self.texts)

    def copies(self) -> Array:
        """How many rows have each text."""
        return np.bincount(self.members["number"].to_numpy(), minlength=len(self))

    def firsts(self) -> pl.Series:
        """The place of the first row that has each text."""
        return self.members.filter(pl.col("number").is_first_distinct())["place"]

    def equal_to(self, texts: pl.Series) -> pl.DataFrame:
        """Each `row`, a number of these, with the place of the `other` text that equals it."""
        own = self.texts.to_frame("text").with_columns(row=pl.int_range(pl.len()))
        others = texts.to_frame("text").with_columns(other=pl.int_range(pl.len()))
        return others.join(own, on="text").drop("text").sort("row", "other")
