"""An evaluation, for the terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lineage.cli import output
from lineage.cli.summaries import reading_in_words
from lineage.errors import counted, listed, quoted

if TYPE_CHECKING:
    from lineage.release.evaluation.results import (
        Comparison,
        Evaluation,
        Interval,
        PartScore,
        SubmissionCheck,
    )

_MOST_IN_MATRIX, _MOST_CLASSES = 10, 20
_FAULTS = {
    "missing": "missing",
    "extra": "extra",
    "repeated": "repeated",
    "empty": "without a prediction",
    "wrong_fold": "not in the committed fold",
}
_AUCS = {"subgroup_auc": "subgroup AUC", "bpsn_auc": "BPSN AUC", "bnsp_auc": "BNSP AUC"}


def print_evaluation(result: Evaluation) -> None:
    for reading in result.read:
        output.line(reading_in_words(reading))
    _print_check(result.read[0].file, result.check, result.version)
    if result.comparison:
        _print_check(result.comparison.file, result.comparison.check, result.version)
    if not result.rows:
        return
    _print_metrics(result)
    _print_classes(result)
    if result.subgroups:
        _print_subgroups(result)
    if result.folds:
        _print_parts("fold", result.folds)
    if leaks := result.leaks:
        _print_parts(f"by {leaks.source}", [leaks.leaked, leaks.without_leaked])
        if leaks.unchecked_rows:
            output.line(f"{counted(leaks.unchecked_rows, 'row')} may not have been checked.")
    if noise := result.noise:
        span = f" ({_span(noise.interval)})" if noise.interval else ""
        output.line()
        output.line(
            f"With {noise.rate:.1%} of the labels wrong, a perfect model measures "
            f"{noise.ceiling:.4f}, and this one's accuracy is {noise.corrected_accuracy:.4f}{span}."
        )
    if result.comparison and result.comparison.rows:
        _print_comparison(result.read[0].file, result.comparison)


def _figure(value: float | None) -> str | None:
    return None if value is None else f"{value:.4f}"


def _span(interval: Interval | None) -> str | None:
    return f"{interval.low:.4f} to {interval.high:.4f}" if interval else None


def _print_check(file: str, check: SubmissionCheck, version: str) -> None:
    rows = f"{check.expected} in {version} ({check.rows:,})"
    if check.ok:
        folds = ", in the committed folds" if check.wrong_fold else ""
        output.line(f"{file} covers {rows}, once each{folds}", colour="green")
        return
    output.line(f"{file} does not match {rows}", colour="red")
    for name, wording in _FAULTS.items():
        if (fault := getattr(check, name)) and fault.ids:
            examples = listed(fault.examples, fault.ids)
            output.line(f"  {counted(fault.ids, 'id')} {wording}: {examples}")


def _print_metrics(result: Evaluation) -> None:
    output.heading(f"{counted(result.rows, 'row')} scored against {result.version}")
    if result.labels_as == "fractions":
        output.line("Labels are fractions: class 1 has those of 0.5 and more.")
    if result.positive is not None:
        start = "" if result.cutoff is None else f", predicted from {result.cutoff:g}"
        output.line(f"Scores speak for the class {quoted(result.positive)}{start}.")
    output.line()
    lines = [(n, _figure(x), _span(result.intervals.get(n))) for n, x in result.metrics.items()]
    if lines:
        output.sparse_table(("metric", "value", "95% interval"), lines)
    for name, reason in result.undefined.items():
        output.line(f"{name} is undefined: {reason}")


def _print_classes(result: Evaluation) -> None:
    classes, cells = result.classes, {(c.label, c.prediction): c.rows for c in result.confusion}
    if not classes:
        return
    if len(classes) > _MOST_CLASSES:
        classes = tuple(sorted(classes, key=lambda each: each.f1)[:_MOST_CLASSES])
    across = [each.label for each in classes] if cells and len(classes) <= _MOST_IN_MATRIX else []
    output.line()
    output.table(
        (
            *("class", "spans" if result.labels_as == "spans" else "rows"),
            *("precision", "recall", "F1"),
            *(f"as {output.clipped(name, 14)}" for name in across),
        ),
        (
            (
                *(output.clipped(each.label, 40), each.rows),
                *map(_figure, (each.precision, each.recall, each.f1)),
                *(cells.get((each.label, name), 0) for name in across),
            )
            for each in classes
        ),
    )
    if len(classes) < len(result.classes):
        output.line(f"These are the weakest of {len(result.classes):,} classes; --json gives all.")


def _print_parts(title: str, parts: Sequence[PartScore]) -> None:
    metrics = list({name: None for part in parts for name in part.metrics})
    output.line()
    output.table(
        (title, "rows", *metrics),
        ((p.name, p.rows, *(_figure(p.metrics.get(name)) for name in metrics)) for p in parts),
    )


def _print_subgroups(result: Evaluation) -> None:
    metrics = list({name: None for part in result.subgroups for name in part.metrics})
    lines: list[Sequence[object]] = [
        (
            *(output.clipped(each.name, 40), each.rows),
            *(_figure(each.metrics.get(name)) for name in metrics),
            *(_figure(getattr(each, name)) for name in _AUCS),
            "; ".join(dict.fromkeys(each.undefined.values())),
        )
        for each in result.subgroups
    ]
    if means := result.power_means:
        blank = [None] * (len(metrics) + 1)
        lines.append(("power mean", *blank, *map(_figure, vars(means).values()), None))
    output.line()
    output.sparse_table(("subgroup", "rows", *metrics, *_AUCS.values(), "undefined"), lines)


def _print_comparison(first: str, comparison: Comparison) -> None:
    output.heading(f"{first} against {comparison.file}, on {counted(comparison.rows, 'row')}")
    if not comparison.differences:
        output.line("They have no metric in common.")
        return
    output.line()
    output.sparse_table(
        ("metric", "first", "second", "difference", "95% interval", "p"),
        (
            (
                *(name, _figure(each.first), _figure(each.second), f"{each.difference:+.4f}"),
                _span(each.interval),
                _figure(each.p_value),
            )
            for name, each in comparison.differences.items()
        ),
    )
    if comparison.mcnemar_p is not None:
        output.line(
            f"Only the first is right on {comparison.only_first_right:,} rows, and only the second "
            f"on {comparison.only_second_right:,} (McNemar's p = {comparison.mcnemar_p:.3g})."
        )
