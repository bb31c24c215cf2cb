"""What `judge` returns. Its `--json` output has the same fields."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from lineage.model.display import Result

Verdict = Literal["passes", "fails", "cannot tell"]
Measure = Literal["agreement", "rmse"]
Interval = tuple[float, float]


@dataclass(frozen=True)
class Match:
    """The model against one `person`, on their `rows`.

    `advantage` is the share of those where it is at least as near to the other people.
    """

    person: str
    rows: int
    advantage: float
    p_value: float
    won: bool


@dataclass(frozen=True)
class AtEpsilon:
    epsilon: float
    winning_rate: float


@dataclass(frozen=True)
class Constant:
    """What the best single answer scores on the model's rows, and whether the model beats it."""

    label: str
    winning_rate: float
    advantage: float
    beaten: bool


@dataclass(frozen=True)
class Part:
    """How near the model comes to one person's vote, beside how near a second person does.

    A subgroup's votes are those on its rows, and a class's are those that name it. `difference`
    is on the rows with two people. `instead` is what the model most often says when it differs.
    """

    name: str | None
    rows: int
    model: float
    people: float | None
    difference: float | None
    interval: Interval | None
    instead: str | None = None


@dataclass(frozen=True)
class OnScale:
    """`bias` is how far the model stands above the people's mean, and `spearman` its rank
    correlation with that mean. `spearman_of_people` is one person's with the mean of the others."""

    bias: float
    interval: Interval | None
    spearman: float | None
    spearman_of_people: float | None


@dataclass(frozen=True)
class Pick:
    """Of `rows` pairs, the share in which the model picks the answer; and the share of people."""

    rows: int
    model: float
    interval: Interval
    people: float | None


@dataclass(frozen=True)
class Judgement:
    """One model. The test's figures are None where there are too few people or shared `rows`.

    It then takes `more_people`, or `more_rows` labelled by the model and by three people. Where it
    fails for want of evidence, `more_rows` is about how many each person would have to add.
    """

    annotator: str
    verdict: Verdict
    sentence: str
    rows: int
    abstentions: int
    winning_rate: float | None = None
    advantage: float | None = None
    people: tuple[Match, ...] = ()
    by_epsilon: tuple[AtEpsilon, ...] = ()
    least_epsilon: float | None = None
    constant: Constant | None = None
    more_people: int = 0
    more_rows: int = 0
    overall: Part | None = None
    classes: tuple[Part, ...] = ()
    subgroups: tuple[Part, ...] = ()
    scale: OnScale | None = None
    picks_first: Pick | None = None
    picks_longer: Pick | None = None


@dataclass(frozen=True)
class JudgeReport(Result):
    """The `models`, best first. `measure` says what each `Part`'s figures are."""

    version: str
    task: str
    epsilon: float
    measure: Measure
    people: int
    by: str | None
    models: tuple[Judgement, ...]
    notes: tuple[str, ...]

    _previewed = ("table",)

    @property
    def table(self) -> pl.DataFrame:
        """One line a model, as `-o` writes them."""
        return pl.DataFrame(list(map(self._line, self.models)), schema=_TABLE)

    def _line(self, each: Judgement) -> dict[str, object]:
        parts = {"constant_": each.constant, "": each.scale}
        return {
            **vars(each),
            **{p + k: v for p, part in parts.items() if part for k, v in vars(part).items()},
            "epsilon": self.epsilon,
            "people": len(each.people),
            "won": sum(match.won for match in each.people),
            "picks_first": each.picks_first and each.picks_first.model,
            "picks_longer": each.picks_longer and each.picks_longer.model,
        }


_TABLE = {
    "annotator": str,
    "verdict": str,
    "winning_rate": float,
    "advantage": float,
    "epsilon": float,
    "least_epsilon": float,
    "people": int,
    "won": int,
    "rows": int,
    "constant_winning_rate": float,
    "constant_advantage": float,
    "bias": float,
    "spearman": float,
    "picks_first": float,
    "picks_longer": float,
    "more_people": int,
    "more_rows": int,
}
