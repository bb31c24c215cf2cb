"""What `card` returns. Its `--json` output has the same fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from lineage.history.records.audits import RecordedAudit
from lineage.history.records.checks import Check
from lineage.history.records.details import ColumnInfo
from lineage.history.records.guidelines import Guideline
from lineage.history.records.log import Version
from lineage.history.records.masked_exports import Masking
from lineage.history.records.models import Model
from lineage.model.display import Result
from lineage.model.kind_registry import TaskKind
from lineage.quality.judging.results import Verdict
from lineage.release.card.shapes import Shape
from lineage.release.label_kinds import LabelsAs
from lineage.release.stats.results import ClassCount, Spread


@dataclass(frozen=True)
class Labeller:
    """`rows` have their vote, and `decisions` their adjudication.

    `kind` is `unstated` where no commit said; the label rules then count a person.
    """

    name: str
    kind: Literal["person", "model", "rule", "unstated"]
    rows: int
    decisions: int


@dataclass(frozen=True)
class CardAgreement:
    """On the `rows` with two votes or more. `interval` is alpha's, at 95%."""

    rows: int
    annotators: int
    voters: Literal["people", "all"]
    raw: float | None
    fleiss: float | None
    alpha: float | None
    level: str
    interval: tuple[float, float] | None
    undefined: str | None


@dataclass(frozen=True)
class ModelLabels:
    """A model annotator, the `labels` that it gave with no person, and what `judge` found."""

    name: str
    labels: int
    verdict: Verdict
    sentence: str
    winning_rate: float | None
    advantage: float | None


@dataclass(frozen=True)
class TaskSheet:
    """Of the `labelled` rows, the `unattributed` have a label that came without an annotator, and
    the `machine_labelled` have nothing but the votes and decisions of models and rules.
    """

    name: str
    kind: TaskKind
    labels_as: LabelsAs | None
    labelled: int
    classes: tuple[ClassCount, ...]
    values: Spread | None
    statuses: Mapping[str, int]
    stale: int
    guidelines: Mapping[str, int]
    labellers: tuple[Labeller, ...]
    unnamed_votes: int
    unattributed: int
    machine_labelled: int
    model_annotators: tuple[ModelLabels, ...]
    consensus_methods: tuple[str, ...]
    agreement: CardAgreement | None


@dataclass(frozen=True)
class Part:
    """The rows with one `value` of the column `split` or `fold`."""

    column: str
    value: str | None
    rows: int
    locked: bool


@dataclass(frozen=True)
class DataFile:
    """An export. It is `whole` if it hashes to the version."""

    name: str
    format: str
    sha256: str
    bytes: int
    columns: tuple[ColumnInfo, ...]
    whole: bool
    _path: Path = field(repr=False, compare=False)
    _shapes: Mapping[str, Shape] = field(default_factory=dict, repr=False, compare=False)


@dataclass(frozen=True)
class Card(Result):
    """`rows` leaves out those of the version that were `erased`, of all the `erased_in_store`.

    Checks, audits, masked exports and models are those of the version and the ones before it.
    """

    name: str
    license: str | None
    version: Version
    created: datetime
    rows: int
    columns: tuple[ColumnInfo, ...]
    lengths: Mapping[str, Spread | None]
    tasks: tuple[TaskSheet, ...]
    splits: tuple[Part, ...]
    guidelines: tuple[Guideline, ...]
    audits: tuple[RecordedAudit, ...]
    checks: tuple[Check, ...]
    maskings: tuple[Masking, ...]
    erased: int
    erased_in_store: int
    models: tuple[Model, ...]
    data: DataFile | None
    open_questions: Mapping[str, str]
