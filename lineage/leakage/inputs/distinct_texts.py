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
    def of(cls, texts: pl.Series, raw: bool) -> Self:
        rows = pl.DataFrame({"text": texts if raw else normalized(texts)})
        rows = rows.with_columns(place=pl.int_range(pl.len())).filter(pl.col("text") != "")
        groups = rows.group_by("text", maintain_order=True).agg("place")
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

    def numbers_of(self, texts: pl.Series) -> Array:
        """Each text's number, or -1 if it is not one of these."""
        own = self.texts.to_frame("text").with_columns(number=pl.int_range(pl.len()))
        found = texts.to_frame("text").join(own, on="text", how="left", maintain_order="left")
        return found["number"].fill_null(-1).to_numpy()
