"""What `annotators` returns. Every interval is (low, high), at 95%."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import polars as pl

from lineage.model.columns import AnnotatorKind
from lineage.model.display import Result
from lineage.model.ordering import in_order
from lineage.model.results import FileReading
from lineage.quality.agreement.results import Interval, Table

Flag: TypeAlias = Literal["random", "constant", "contrary"]
_ENOUGH_GOLD = 20


@dataclass(frozen=True)
class Accuracy:
    rows: int
    correct: int
    accuracy: float
    interval: Interval


@dataclass(frozen=True)
class MarkScore:
    """Of the spans, or members of sets, that were `given` and `expected`, `correct` are both."""

    given: int
    expected: int
    correct: int
    precision: float | None
    recall: float | None
    f1: float | None

    @classmethod
    def of(cls, given: int, expected: int, correct: int) -> "MarkScore":
        wholes = (given, expected, (given + expected) / 2)
        return cls(given, expected, correct, *(correct / n if n else None for n in wholes))


@dataclass(frozen=True)
class Marking:
    """An annotator's scores on `rows`, against the gold or against the others' votes."""

    rows: int
    overall: MarkScore
    classes: Mapping[str, MarkScore]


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
class Bias:
    """On `rows` of a scale, the annotator rates so many `steps` above the gold or the others.

    It is `clear` if it is beyond chance, and not small.
    """

    rows: int
    steps: float
    interval: Interval
    clear: bool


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
    gold_marking: Marking | None = None
    consensus_marking: Marking | None = None
    bias: Bias | None = None

    @property
    def marking(self) -> Marking | None:
        """The one to rank by: the gold's, unless it has only a few of their rows."""
        gold, others = self.gold_marking, self.consensus_marking
        is_enough = gold and (not others or gold.rows >= min(others.rows, _ENOUGH_GOLD))
        return gold if is_enough else others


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

    `undefined` says why there are no abilities, if there are none. They are correlations if the
    labels were taken as `ordinal`.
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
    ordinal: bool
    _classes: tuple[str, ...] = field(repr=False)
    _difficulty: pl.DataFrame = field(repr=False, compare=False)

    @property
    def difficulty(self) -> pl.DataFrame:
        """id, votes, agreeing (with the commonest) and difficulty, the hardest rows first."""
        return self._difficulty

    @property
    def table(self) -> pl.DataFrame:
        """One line an annotator. A scale adds the bias, and spans and sets their scores."""
        lines = [_line(each) for each in self.annotators]
        table = pl.DataFrame(lines, schema=_COLUMNS, orient="row")
        if self.ordinal:
            biases = [each.bias and each.bias.steps for each in self.annotators]
            return table.with_columns(bias=pl.Series(biases, dtype=pl.Float64))
        if not any(each.marking for each in self.annotators):
            return table
        scores = [_scores(each, self.marked_classes) for each in self.annotators]
        schema = dict.fromkeys(scores[0], pl.Float64()) | {"against": pl.String()}
        return table.hstack(pl.DataFrame(scores, schema=schema))

    @property
    def marked_classes(self) -> list[str]:
        markings = (each.marking for each in self.annotators)
        return in_order({name for marking in markings if marking for name in marking.classes})


_COLUMNS = pl.Schema(
    dict.fromkeys(("annotator", "kind"), pl.String())
    | dict.fromkeys(("votes", "abstentions", "gold_rows"), pl.Int64())
    | dict.fromkeys(("gold_accuracy", "consensus_accuracy", "ability", "low", "high"), pl.Float64())
    | dict.fromkeys(("flag", "lean"), pl.String())
)


def _scores(each: Annotator, classes: list[str]) -> dict[str, object]:
    marking = each.marking
    scores = {"": marking and marking.overall}
    scores |= {f"_{name}": marking and marking.classes.get(name) for name in classes}
    against = marking and ("gold" if marking is each.gold_marking else "others")
    return {"against": against} | {
        figure + suffix: score and getattr(score, figure)
        for suffix, score in scores.items()
        for figure in ("precision", "recall", "f1")
    }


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
