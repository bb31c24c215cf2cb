"""How far each row is from its nearest text, as bars."""

from dataclasses import dataclass

import polars as pl

_BARS = 40


@dataclass(frozen=True)
class Bar:
    """The rows from distance `low` to below `high`. The `approximate` ones are not matched."""

    low: float
    high: float
    matched: int
    unmatched: int
    approximate: int

    @property
    def rows(self) -> int:
        return self.matched + self.unmatched + self.approximate


@dataclass(frozen=True)
class Histogram:
    """`unplaced` rows were compared with nothing, and are in no bar."""

    bars: tuple[Bar, ...]
    threshold: float
    unplaced: int

    @property
    def tallest(self) -> int:
        return max(1, *(bar.rows for bar in self.bars))


def nearest_histogram(nearest: pl.DataFrame, threshold: float) -> Histogram:
    matched, approximate = pl.col("matched"), pl.col("approximate")
    # A distance of exactly 0.3 belongs to the bar that begins there, however its float is rounded.
    bar = (pl.col("distance") * _BARS + 1e-6).floor().clip(0, _BARS - 1).cast(pl.Int64)
    counts = nearest.group_by(bar).agg(
        matched=matched.sum(),
        unmatched=(~matched & ~approximate).sum(),
        approximate=(~matched & approximate).sum(),
    )
    by_bar = {number: rest for number, *rest in counts.iter_rows()}
    bars = (Bar(n / _BARS, (n + 1) / _BARS, *by_bar.get(n, (0, 0, 0))) for n in range(_BARS))
    return Histogram(tuple(bars), threshold, nearest["distance"].null_count())
