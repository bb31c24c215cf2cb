"""The metadata features that are tested as shortcuts, and how each groups the rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from lineage.formats.records.times import parse_times
from lineage.leakage.arrays import Array

FeatureKind = Literal["order", "length", "time", "number", "category"]

_BIN_COUNTS = (2, 8, 64, 512)
_FEWEST_IN_BIN = 8
_ID_PARTS = r"(?s)^(?<stem>.*?)(?<number>[0-9]*)(?<rest>[^0-9]*)$"


@dataclass(frozen=True)
class Feature:
    """`values` sort as the feature does, and are null where a row lacks it."""

    name: str
    kind: FeatureKind
    values: pl.Series

    def ranks(self) -> Array:
        """How many rows have a smaller value. A missing one is the largest."""
        ranks = self.values.rank("min").fill_null(self.values.count() + 1) - 1
        return ranks.to_numpy().astype(np.int64)

    def groupings(self, ranks: Array, classes: int) -> list[Array]:
        """Each gives every row a group's number. No label has a say in them."""
        rows, distinct = len(ranks), int(np.count_nonzero(np.bincount(ranks)))
        missing = self.values.is_null().to_numpy()
        finest = rows // _FEWEST_IN_BIN
        counts = [count for count in _BIN_COUNTS if count < min(distinct, finest)]
        counts += [finest] if finest < distinct else []
        groupings = [np.where(missing, count, ranks * count // rows) for count in counts]
        if distinct < rows:
            groupings.append(ranks)
        if self.kind == "order":
            # Generated data often takes its labels in turn.
            groupings += [ranks % turn for turn in sorted({2, max(2, classes)}) if turn <= finest]
        if self.kind == "time":
            parts = self.values.dt.hour(), self.values.dt.weekday()
            groupings += [part.cast(pl.Int64).fill_null(24).to_numpy() for part in parts]
        return groupings


def id_order(ids: pl.Series) -> Feature:
    """Ids as people count them: `r2` before `r10`."""
    parts = ids.str.extract_groups(_ID_PARTS).struct.unnest()
    order = parts.select(
        pl.arg_sort_by("stem", pl.col("number").str.len_bytes(), "number", "rest")
    ).to_series()
    return Feature("id order", "order", order.arg_sort())


def attribute(name: str, cells: pl.Series) -> Feature:
    cells = cells.str.strip_chars().replace("", None)
    numbers = cells.cast(pl.Float64, strict=False)
    # Long ids would be rounded into each other.
    if numbers.count() == cells.count() and not (numbers.abs() > 2**53).any():
        return Feature(name, "number", numbers.fill_nan(None))
    if parse_times(cells.drop_nulls().head(100)).null_count() == 0:
        times = parse_times(cells)
        if times.count() == cells.count():
            return Feature(name, "time", times)
    return Feature(name, "category", cells)
