"""What `aggregate` returns. Its `--json` output has the same fields."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import polars as pl

from lineage.model.display import Result
from lineage.model.results import CommitResult

# A row whose label is less likely than this is unsure.
SURE = 0.9

Confusion: TypeAlias = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class FittedAnnotator:
    """`confusion[k][l]` is the chance that they say l of a row of class k. GLAD gives `ability`."""

    annotator: str
    votes: int
    confusion: Confusion | None
    ability: float | None


@dataclass(frozen=True)
class SampledParameter:
    """A class's prior, an annotator's ability, or a cell of their confusion matrix.

    `interval` is its central 95% credible interval.
    """

    kind: str
    annotator: str | None
    true: str | None
    said: str | None
    mean: float
    interval: tuple[float, float]
    r_hat: float
    ess: float


@dataclass(frozen=True)
class Sampling:
    """`r_hat` and `ess` are the worst of any parameter. `draws` are kept from each chain."""

    chains: int
    draws: int
    seed: int
    thinning: int
    r_hat: float
    ess: float
    parameters: tuple[SampledParameter, ...]


@dataclass(frozen=True)
class Aggregation(Result):
    """`source` is the version whose votes were weighed. So is `version`, unless a commit was
    asked for: then it is the version made, or None if nothing was new.

    `method` is the one that gave the labels: majority, if `undefined` says why no other can.
    """

    source: str
    version: str | None
    task: str
    method: str
    ordinal: bool = False
    undefined: str | None = None
    classes: tuple[str, ...] = ()
    rows: int = 0
    votes: int = 0
    adjudicated: int = 0
    gold: int = 0
    changed: int = 0
    newly_labelled: int = 0
    tied: int = 0
    unsure: int = 0
    log_likelihood: float | None = None
    converged: bool = True
    priors: Mapping[str, float] | None = None
    annotators: tuple[FittedAnnotator, ...] = ()
    sampling: Sampling | None = None
    committed: CommitResult | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    _labels: pl.DataFrame = field(default_factory=pl.DataFrame, repr=False, compare=False)
    _posteriors: Callable[[], pl.DataFrame] | None = field(default=None, repr=False, compare=False)
    _spans: pl.DataFrame | None = field(default=None, repr=False, compare=False)

    @property
    def spans(self) -> pl.DataFrame | None:
        """On a task of spans, a line for each: id, start, end, label, on, probability and text."""
        return self._spans

    @property
    def labels(self) -> pl.DataFrame:
        """Each row that has votes: id, label, confidence, old_label and votes."""
        return self._labels

    @property
    def table(self) -> pl.DataFrame:
        """`labels`, and each class's probability as p_CLASS, or each span's in p_spans."""
        return self._labels if self._posteriors is None else self._labels.hstack(self._posteriors())
