"""What `evaluate` returns. Its `--json` output has the same fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from lineage.model.display import Result
from lineage.model.results import FileReading
from lineage.release.label_kinds import LabelsAs

Metrics = Mapping[str, float]
_NO_ROWS = pl.Schema({"id": pl.String, "label": pl.String})


class Interval(NamedTuple):
    """95% of the resamples' figures lie within it."""

    low: float
    high: float


@dataclass(frozen=True)
class Fault:
    """How many `ids` are at fault in one way, and the first few."""

    ids: int = 0
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class SubmissionCheck:
    """A file's ids against the `rows` that are `expected` of it.

    `empty` ids have no prediction. `wrong_fold` is None where there were no folds to compare.
    """

    ok: bool
    expected: str
    rows: int
    missing: Fault
    extra: Fault
    repeated: Fault
    empty: Fault
    wrong_fold: Fault | None


@dataclass(frozen=True)
class ClassScore:
    """`rows` have the class, and it is `predicted` for so many. For spans, these count spans."""

    label: str
    rows: int
    predicted: int
    precision: float | None
    recall: float | None
    f1: float


@dataclass(frozen=True)
class ConfusionCell:
    label: str
    prediction: str
    rows: int


@dataclass(frozen=True)
class PartScore:
    """Some of the rows. A metric that they leave `undefined` is there, with the reason."""

    name: str
    rows: int
    metrics: Metrics
    undefined: Mapping[str, str]


@dataclass(frozen=True)
class FoldScore(PartScore):
    """One fold's rows. `rows_hash` tells them and their labels from any others."""

    rows_hash: str


@dataclass(frozen=True)
class SubgroupScore(PartScore):
    """The rows with `value` in `column`, or that mention it, if it is an identity column."""

    column: str
    value: str | None
    subgroup_auc: float | None
    bpsn_auc: float | None
    bnsp_auc: float | None
    intervals: Mapping[str, Interval]


@dataclass(frozen=True)
class PowerMeans:
    """Over the subgroups in which each is defined, with p = -5."""

    subgroup_auc: float | None
    bpsn_auc: float | None
    bnsp_auc: float | None


@dataclass(frozen=True)
class LeakScores:
    """`source` names the file or the recorded checks that tell which rows leaked.

    `unchecked_rows` are among the others, and no check of a whole version saw their present text.
    For a file that is not known.
    """

    source: str
    leaked: PartScore
    without_leaked: PartScore
    unchecked_rows: int | None


@dataclass(frozen=True)
class Noise:
    """What labels that are wrong at this `rate` do to accuracy."""

    rate: float
    ceiling: float
    corrected_accuracy: float
    interval: Interval | None


@dataclass(frozen=True)
class ScoreDifference:
    """`difference` is `first` less `second`. `p_value` is two-sided, from the resamples."""

    first: float
    second: float
    difference: float
    interval: Interval | None
    p_value: float | None


@dataclass(frozen=True)
class Comparison:
    """With a second `file`, on the `rows` that both could be scored on."""

    file: str
    check: SubmissionCheck
    rows: int
    differences: Mapping[str, ScoreDifference]
    only_first_right: int | None = None
    only_second_right: int | None = None
    mcnemar_p: float | None = None


@dataclass(frozen=True)
class Evaluation(Result):
    """`metrics` are over the `rows` that have a label and one prediction, even if a check failed.

    `ok` says that every check passed. `positive` is the class that scores speak for, and
    `cutoff` the score from which it was taken as predicted. `rows_hash` tells the scored rows
    and their labels from any others.
    """

    ok: bool
    version: str
    dataset_hash: str
    task: str | None
    labels_as: LabelsAs | None
    read: tuple[FileReading, ...]
    check: SubmissionCheck
    rows: int = 0
    rows_hash: str | None = None
    positive: str | None = None
    cutoff: float | None = None
    metrics: Metrics = field(default_factory=dict)
    undefined: Mapping[str, str] = field(default_factory=dict)
    intervals: Mapping[str, Interval] = field(default_factory=dict)
    resamples: int = 0
    seed: int = 0
    classes: tuple[ClassScore, ...] = ()
    confusion: tuple[ConfusionCell, ...] = ()
    subgroups: tuple[SubgroupScore, ...] = ()
    power_means: PowerMeans | None = None
    folds: tuple[FoldScore, ...] = ()
    leaks: LeakScores | None = None
    noise: Noise | None = None
    comparison: Comparison | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    _table: pl.DataFrame = field(default_factory=_NO_ROWS.to_frame, repr=False, compare=False)

    @property
    def table(self) -> pl.DataFrame:
        """The rows scored: id, label, and what applies of prediction, score, correct and so on."""
        return self._table
