"""What `agreement` returns. Every interval is (low, high), at 95%."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import polars as pl

from lineage.model.display import Result

Interval: TypeAlias = tuple[float, float]
# table[x][y] counts the times that x met y. Empty cells are left out.
Table: TypeAlias = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Pair:
    """Two annotators on the rows that both labelled. `table` goes by a's label and then b's."""

    a: str
    b: str
    rows: int
    raw: float
    chance: float
    kappa: float | None
    intervals: Mapping[str, Interval]
    undefined: str | None
    table: Table | None


@dataclass(frozen=True)
class OrdinalPair(Pair):
    linear: float | None
    quadratic: float | None


@dataclass(frozen=True)
class ClassAgreement:
    """Where one annotator gives `label`, another does too with probability `agreement`."""

    label: str
    votes: int
    share: float
    agreement: float
    kappa: float | None
    interval: Interval | None


@dataclass(frozen=True)
class Confusion:
    """`rows` got both labels. `share` is this pair's part of all disagreement."""

    a: str
    b: str
    rows: int
    share: float


@dataclass(frozen=True)
class Figures:
    """Agreement on the `rows` that have two votes or more.

    Of their `votes`, the `unnamed` came without a name, and so from none of the `annotators`.
    `undefined` gives the reason for each figure that is None; `intervals` go by the same names.
    """

    rows: int
    votes: int
    annotators: int
    unnamed: int
    raw: float | None
    fleiss: float | None
    alpha: float | None
    alphas: Mapping[str, float | None]
    span_f1: float | None
    intervals: Mapping[str, Interval]
    undefined: Mapping[str, str]
    classes: tuple[ClassAgreement, ...]
    confusions: tuple[Confusion, ...]
    _coincidences: Table = field(repr=False)


@dataclass(frozen=True)
class Difference:
    """A group's alpha less that of the group `against`. `rows` are in either."""

    against: str | None
    rows: int
    alpha: float
    interval: Interval
    verdict: Literal["higher", "lower", "unclear"]


@dataclass(frozen=True)
class AgreementGroup(Figures):
    """`on_shared_rows` is the difference again, on the rows labelled under both guidelines."""

    value: str | None
    difference: Difference | None
    on_shared_rows: Difference | None


@dataclass(frozen=True)
class AgreementReport(Figures, Result):
    """`level` says which of `alphas` is `alpha`. `pairs` always has models and rules."""

    version: str
    task: str
    level: str
    scale: tuple[str, ...]
    voters: Literal["people", "all"]
    pairs: tuple[Pair, ...]
    by: str | None
    groups: tuple[AgreementGroup, ...]
    notes: tuple[str, ...]

    @property
    def table(self) -> pl.DataFrame:
        """One line a pair of annotators, with its kappa's interval as `low` and `high`."""
        weighted = ("linear", "quadratic") if self.level in ("ordinal", "interval") else ()
        figures = ("raw", "chance", "kappa", "low", "high", *weighted)
        schema = pl.Schema(
            {"a": pl.String(), "b": pl.String(), "rows": pl.Int64()}
            | dict.fromkeys(figures, pl.Float64())
        )
        lines = [
            vars(pair) | dict(zip(("low", "high"), pair.intervals.get("kappa", ()), strict=False))
            for pair in self.pairs
        ]
        return pl.DataFrame({name: [line.get(name) for line in lines] for name in schema}, schema)
