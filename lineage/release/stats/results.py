"""What `stats` returns. Its `--json` output has the same fields."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from lineage.model.display import Result
from lineage.release.label_kinds import LabelsAs


@dataclass(frozen=True)
class Spread:
    """Of `count` numbers. Percentiles are interpolated."""

    count: int
    mean: float
    min: float
    p5: float
    median: float
    p95: float
    max: float


@dataclass(frozen=True)
class ClassCount:
    """`share` is of the labelled rows. Those of sets and spans need not sum to 1."""

    label: str
    rows: int
    share: float


@dataclass(frozen=True)
class Estimate:
    """The share that people would give the class `label` or, without one, their mean label.

    `alone` is the sample's own, and `weight` how much the model's labels count, from 0 to 1.
    """

    label: str | None
    value: float
    interval: tuple[float, float]
    alone: float
    interval_alone: tuple[float, float]
    weight: float


@dataclass(frozen=True)
class Estimates:
    """From this `model`'s labels, and people's on a random `sample` of so many rows."""

    model: str
    sample: int
    figures: tuple[Estimate, ...]


@dataclass(frozen=True)
class Summary:
    """Some rows in numbers.

    `values` are the labels, where they are numbers or fractions. `lengths` has each text column's,
    in characters. `votes` are each annotator's latest, on the rows that have any. `guidelines`
    counts the labelled rows that name one, and `filled` each column's cells that are not empty.
    """

    rows: int
    labelled: int
    classes: tuple[ClassCount, ...]
    values: Spread | None
    lengths: Mapping[str, Spread | None]
    votes: Spread | None
    statuses: Mapping[str, int]
    stale: int
    guidelines: Mapping[str, int]
    filled: Mapping[str, int]
    estimates: Estimates | None

    def _measures(self) -> Iterator[tuple[str, str | None, float]]:
        yield from ((name, None, getattr(self, name)) for name in ("rows", "labelled", "stale"))
        for each in self.classes:
            yield "class_rows", each.label, each.rows
            yield "class_share", each.label, each.share
        for figure in self.estimates.figures if self.estimates else ():
            yield "estimate", figure.label, figure.value
            yield "estimate_low", figure.label, figure.interval[0]
            yield "estimate_high", figure.label, figure.interval[1]
        spreads = [("values", None, self.values), ("votes", None, self.votes)]
        for measure, of, spread in (*spreads, *(("length", *x) for x in self.lengths.items())):
            figures = vars(spread) if spread else {}
            yield from ((f"{measure}_{name}", of, value) for name, value in figures.items())
        counts = {"status": self.statuses, "guideline": self.guidelines, "filled": self.filled}
        for measure, rows in counts.items():
            yield from ((measure, name, number) for name, number in rows.items())


@dataclass(frozen=True)
class SubgroupSummary(Summary):
    """The rows with `value` in `column`, or that mention it, if it is an identity column."""

    name: str
    column: str
    value: str | None


@dataclass(frozen=True)
class Stats(Summary, Result):
    """A version's rows, and each subgroup's. `task` is None if the version has no labels.

    `before` is the version compared with, and `class_shift` half the sum of the changes in the
    classes' shares since then: 0 for the same balance, 1 for no class in common.
    """

    version: str
    dataset_hash: str
    task: str | None
    labels_as: LabelsAs | None
    subgroups: tuple[SubgroupSummary, ...]
    before: "Stats | None" = None
    class_shift: float | None = None
    notes: tuple[str, ...] = ()

    @property
    def table(self) -> pl.DataFrame:
        """One line a figure, as `-o` writes them."""
        lines = [
            (stats.version, name, *measure)
            for stats in filter(None, (self.before, self))
            for name, part in ((None, stats), *((each.name, each) for each in stats.subgroups))
            for measure in part._measures()
        ]
        schema = {"version": str, "subgroup": str, "measure": str, "of": str, "value": float}
        return pl.DataFrame(lines, schema=schema, orient="row")
