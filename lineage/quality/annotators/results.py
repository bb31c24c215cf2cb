"""What `annotators` returns. Every interval is (low, high), at 95%."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import polars as pl

from lineage.model.columns import AnnotatorKind
from lineage.model.display import Result
from lineage.model.results import FileReading
from lineage.quality.agreement.results import Interval, Table

Flag: TypeAlias = Literal["random", "constant", "contrary"]


@dataclass(frozen=True)
class Accuracy:
    rows: int
    correct: int
    accuracy: float
    interval: Interval


@dataclass(frozen=True)
class Lean:
    """On `rows`, the annotator gave `label` with `share`, and the `others` there with theirs.

    `interval` is that of the difference. It is `clear` if it is beyond chance, and not small.
    """

    label: str
    rows: int
    share: float
    others: float
    interval: Interval
    clear: bool


@dataclass(frozen=True)
class GroupLean(Lean):
    """`elsewhere` is the same difference on the annotator's rows outside `group`."""

    group: str | None
    elsewhere: float | None


@dataclass(frozen=True)
class Annotator:
    """`consensus` is the accuracy against the others' votes, without the annotator's own.

    `confusion` goes by the gold label, or else the others' consensus, and then by the answer.
    """

    annotator: str
    kind: AnnotatorKind
    votes: int
    abstentions: int
    gold: Accuracy | None = None
    consensus: Accuracy | None = None
    ability: float | None = None
    interval: Interval | None = None
    flag: Flag | None = None
    lean: Lean | None = None
    group_leans: tuple[GroupLean, ...] = ()
    confusion: Table = field(default_factory=dict)


@dataclass(frozen=True)
class ModelClass:
    """Where a person gives `label`, the model does with probability `recall`, and another person
    with `people`. `difference` compares the two on the rows that have a second person."""

    label: str
    rows: int
    recall: float | None
    precision: float | None
    people: float | None
    difference: float | None
    interval: Interval | None


@dataclass(frozen=True)
class ModelComparison:
    """A model or rule against the people, on the `rows` that it shares with any."""

    annotator: str
    rows: int
    classes: tuple[ModelClass, ...]


@dataclass(frozen=True)
class AnnotatorsReport(Result):
    """The flagged annotators come first, and then the weakest.

    `undefined` says why there are no abilities, if there are none.
    """

    version: str
    task: str
    rows: int
    votes: int
    gold_rows: int
    voters: Literal["people", "all"]
    by: str | None
    annotators: tuple[Annotator, ...]
    models: tuple[ModelComparison, ...]
    undefined: str | None
    read: tuple[FileReading, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    _classes: tuple[str, ...] = field(repr=False)
    _difficulty: pl.DataFrame = field(repr=False, compare=False)

    @property
    def difficulty(self) -> pl.DataFrame:
        """id, votes, agreeing (with the commonest) and difficulty, the hardest rows first."""
        return self._difficulty

    @property
    def table(self) -> pl.DataFrame:
        """One line an annotator."""
        lines = [_line(each) for each in self.annotators]
        return pl.DataFrame(lines, schema=_COLUMNS, orient="row")


_COLUMNS = pl.Schema(
    dict.fromkeys(("annotator", "kind"), pl.String())
    | dict.fromkeys(("votes", "abstentions", "gold_rows"), pl.Int64())
    | dict.fromkeys(("gold_accuracy", "consensus_accuracy", "ability", "low", "high"), pl.Float64())
    | dict.fromkeys(("flag", "lean"), pl.String())
)


def _line(each: Annotator) -> tuple[object, ...]:
    return (
        *(each.annotator, each.kind, each.votes, each.abstentions),
        *((each.gold.rows, each.gold.accuracy) if each.gold else (0, None)),
        each.consensus.accuracy if each.consensus else None,
        each.ability,
        *(each.interval or (None, None)),
        each.flag,
        each.lean.label if each.lean and each.lean.clear else None,
    )
