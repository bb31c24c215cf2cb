"""Find metadata that predicts the label."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.shortcuts.features import Feature, FeatureKind
from lineage.leakage.shortcuts.rows import LabelledRows
from lineage.leakage.shortcuts.statistics import GroupingScorer, Target, accuracy, holm, p_value
from lineage.model import progress
from lineage.model.display import Result
from lineage.model.kinds.base import kind_of
from lineage.model.results import FileReading

LEVEL = 0.05
_FEWEST_ROWS = 16
# Shuffling is the dear part, so it works on a sample: runs of rows that are alike in the feature,
# which keeps together the few rows of each value of an attribute that has very many.
_MOST_SHUFFLED_ROWS, _RUN = 20_000, 16


@dataclass(frozen=True)
class Predictor:
    """How well one `feature` predicts the label out of fold, unless that is `undefined`.

    `explained` is the share of the label's variance: 1 for all, about 0 or less for none.
    `p_value` is corrected for the number of features, and a `shortcut` has one of at most 0.05.
    """

    feature: str
    kind: FeatureKind
    shortcut: bool = False
    explained: float | None = None
    accuracy: float | None = None
    p_value: float | None = None
    undefined: str | None = None


@dataclass(frozen=True)
class ShortcutReport(Result):
    """`rows` have a label. `predictors` has the shortcuts first, the strongest at the top.

    `baseline_accuracy` is that of always guessing the commonest class. If the whole question is
    `undefined`, that says why and there are no predictors.
    """

    source: str
    version: str | None
    task: str
    labels_as: Literal["classes", "numbers"]
    rows: int
    read: tuple[FileReading, ...]
    baseline_accuracy: float | None = None
    undefined: str | None = None
    predictors: tuple[Predictor, ...] = ()

    @property
    def shortcuts(self) -> tuple[Predictor, ...]:
        return tuple(each for each in self.predictors if each.shortcut)

    @property
    def table(self) -> pl.DataFrame:
        """`predictors`, as `-o` writes them."""
        schema = {"feature": str, "kind": str, "shortcut": bool, "explained": float}
        schema |= {"accuracy": float, "p_value": float, "undefined": str}
        return pl.DataFrame([vars(each) for each in self.predictors], schema=schema)


def find_shortcuts(rows: LabelledRows) -> ShortcutReport:
    labels, numeric = rows.labels, _are_numbers(rows)
    report = ShortcutReport(
        rows.source,
        rows.version,
        rows.task.name,
        "numbers" if numeric else "classes",
        len(labels),
        rows.read,
    )
    labels = labels.cast(pl.Float64) if numeric else labels
    if reason := _why_undefined(rows, labels, numeric):
        return replace(report, undefined=reason)
    if numeric:  # by rank, so that a few outliers are not all the variance there is
        target = Target(labels.rank().to_numpy(), 0)
    else:
        target = Target(labels.rank("dense").to_numpy().astype(np.int64) - 1, labels.n_unique())
        report = replace(
            report, baseline_accuracy=np.bincount(target.values).max().item() / len(labels)
        )

    # Enough that a p-value can still pass the level once it is corrected.
    shuffles = max(999, round(2 * len(rows.features) / LEVEL))
    predictors = []
    with (
        progress.step("Testing features", len(rows.features)) as advance,
        ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool,
    ):
        for predictor in pool.map(lambda f: _tested(f, target, shuffles), rows.features):
            predictors.append(predictor)
            advance(1)
    tested = [(each, each.p_value) for each in predictors if each.p_value is not None]
    corrected = [
        replace(each, p_value=p, shortcut=p <= LEVEL)
        for (each, _), p in zip(tested, holm([p for _, p in tested]), strict=True)
    ]
    corrected.sort(key=lambda each: (not each.shortcut, -(each.explained or 0)))
    return replace(report, predictors=(*corrected, *(p for p in predictors if p.undefined)))


def _are_numbers(rows: LabelledRows) -> bool:
    """An undeclared task's labels are numbers where they are too many to be numbered classes."""
    if (kind := kind_of(rows.task)).is_ordered or not kind.is_one_class or rows.task.labels:
        return kind.is_numeric
    values = rows.labels.unique().cast(pl.Float64, strict=False)
    if values.has_nulls() or not values.is_finite().all():
        return False
    return len(values) > (
        10 if (values != values.round()).any() else min(200, len(rows.labels) // 2 + 10)
    )


def _why_undefined(rows: LabelledRows, labels: pl.Series, numeric: bool) -> str | None:
    if (kind := kind_of(rows.task)).marks_text:
        return "spans are places in a text, not one answer for a row"
    if not kind.is_measurable:
        return f"{kind.plural} are neither classes nor numbers"
    if len(labels) < _FEWEST_ROWS:
        return f"it takes at least {_FEWEST_ROWS} labelled rows to tell a shortcut from chance"
    if labels.n_unique() == 1:
        return "every row has the same label"
    if not numeric and labels.n_unique() == len(labels):
        return "no two rows have the same label"
    return None


def _tested(feature: Feature, target: Target, shuffles: int) -> Predictor:
    if feature.values.n_unique() == 1:
        reason = "it is the same in every row" if feature.values.count() else "no row has it"
        return Predictor(feature.name, feature.kind, undefined=reason)
    random, ranks = np.random.default_rng(0), feature.ranks()
    groupings = feature.groupings(ranks, target.classes)
    scorer = GroupingScorer(groupings, target)
    explained = scorer.explained(scorer.labels[None])[:, 0]
    if len(ranks) > _MOST_SHUFFLED_ROWS:
        sample = _sample(ranks, random)
        scorer = GroupingScorer([groups[sample] for groups in groupings], target.of(sample))
    best = groupings[explained.argmax()]
    return Predictor(
        feature.name,
        feature.kind,
        explained=round(float(explained.max()), 6),
        accuracy=accuracy(best, target, random) if target.classes else None,
        p_value=p_value(scorer, shuffles, random),
    )


def _sample(ranks: Array, random: np.random.Generator) -> Array:
    # Equal values are shuffled, or their runs could share a label through the file's order.
    order = np.argsort(ranks + random.random(len(ranks)))
    runs = random.choice(len(order) // _RUN, _MOST_SHUFFLED_ROWS // _RUN, replace=False)
    rows: Array = order[(runs[:, None] * _RUN + np.arange(_RUN)).ravel()]
    return rows
