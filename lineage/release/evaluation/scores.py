"""Turn computed metrics into results, with a reason for each that is undefined."""

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.release.evaluation.answers import TrueLabels
from lineage.release.evaluation.auc import BIAS_AUCS
from lineage.release.evaluation.bootstrap import interval, number
from lineage.release.evaluation.metrics import (
    METRICS,
    NO_ROWS,
    ROW_SCORES,
    UNDEFINED,
    Figures,
    Scorer,
)
from lineage.release.evaluation.results import (
    ClassScore,
    ConfusionCell,
    Interval,
    PartScore,
    SubgroupScore,
)
from lineage.release.evaluation.version import Measured

_ONLY_ABOUT_LABELS = ("label", "value", "prediction", "estimate", *ROW_SCORES)


def part(name: str, rows: int, figures: Figures) -> PartScore:
    values = {metric: number(figures[metric]) for metric in METRICS if metric in figures}
    metrics = {metric: value for metric, value in values.items() if value is not None}
    reasons = UNDEFINED if rows else dict.fromkeys(METRICS, NO_ROWS)
    return PartScore(name, rows, metrics, {m: reasons[m] for m in values if m not in metrics})


def part_of(scorer: Scorer, name: str, rows: pl.Series) -> PartScore:
    weights = np.zeros(scorer.height)
    weights[rows.to_numpy()] = 1
    return part(name, len(rows), scorer.figures(weights))


def intervals(samples: dict[str, Array]) -> dict[str, Interval]:
    return {name: span for name, each in samples.items() if (span := interval(each))}


def class_scores(scorer: Scorer) -> tuple[ClassScore, ...]:
    if scorer.tallies is None:
        return ()
    counts = (each.astype(int).tolist() for each in scorer.tallies.counts(np.ones(scorer.height)))
    return tuple(
        ClassScore(
            name,
            true,
            predicted,
            hits / predicted if predicted else None,
            hits / true if true else None,
            2 * hits / (true + predicted),
        )
        for name, true, predicted, hits in zip(scorer.tallies.classes, *counts, strict=True)
        if true or predicted
    )


def confusion(rows: pl.DataFrame, scorer: Scorer) -> tuple[ConfusionCell, ...]:
    """The cells that hold any rows, in the order of the classes."""
    if scorer.tallies is None or not scorer.tallies.one_a_row:
        return ()
    cells = rows.group_by("label", "prediction").len()
    in_order = pl.col("label", "prediction").cast(pl.Enum(scorer.tallies.classes))
    return tuple(ConfusionCell(*cell) for cell in cells.sort(in_order).iter_rows())


def subgroup_scores(
    whole: Measured, answers: TrueLabels, positive: str | None
) -> tuple[SubgroupScore, ...]:
    rows, figures, samples = whole.rows, whole.figures, whole.samples
    narrow = rows.select(name for name in _ONLY_ABOUT_LABELS if name in rows.columns)
    is_positive = (rows["label"] == positive) if "subgroup_auc" in figures else None
    sampled = {"accuracy": "subgroup_accuracy"} | {name: name for name in BIAS_AUCS}
    scores = []
    for n, group in enumerate(whole.groups):
        own = part(group.name, len(group.rows), Scorer(narrow[group.rows], answers).figures())
        aucs = {name: number(figures[name][n]) if name in figures else None for name in BIAS_AUCS}
        reasons = {} if is_positive is None else _why_no_aucs(is_positive, group.rows)
        spans = {name: samples[key][:, n] for name, key in sampled.items() if key in samples}
        scores.append(
            SubgroupScore(
                name=own.name,
                rows=own.rows,
                metrics=own.metrics,
                undefined={**own.undefined, **reasons},
                column=group.column,
                value=group.value,
                **aucs,
                intervals=intervals(spans),
            )
        )
    return tuple(scores)


def _why_no_aucs(is_positive: pl.Series, rows: pl.Series) -> dict[str, str]:
    positives, all_positives = int(is_positive.gather(rows).sum()), int(is_positive.sum())
    negatives, all_negatives = len(rows) - positives, len(is_positive) - all_positives
    own_positives = (positives, "the subgroup has no positive rows")
    own_negatives = (negatives, "the subgroup has no negative rows")
    needs = {
        "subgroup_auc": (own_positives, own_negatives),
        "bpsn_auc": (own_negatives, (all_positives - positives, "no other row is positive")),
        "bnsp_auc": (own_positives, (all_negatives - negatives, "no other row is negative")),
    }
    return {
        name: reason if len(rows) else NO_ROWS
        for name, pair in needs.items()
        for count, reason in reversed(pair)
        if not count
    }
