"""Auditing one task's labels in one version."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from lineage.errors import InputError, UsageError, quoted
from lineage.history.query.cells import words_of_rows
from lineage.history.query.selection import ids_where
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task
from lineage.model.frames import among
from lineage.model.kinds.base import classes_in_order, kind_of
from lineage.quality.arrays import Array
from lineage.quality.audit import sources
from lineage.quality.audit.confident_learning import METHODS, Method, find_noise
from lineage.quality.audit.results import SUSPECT, AuditedClass, AuditReport
from lineage.quality.audit.sources import FileReader, FoldMaker, Predicted
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

MAX_CLASSES = 2000
# A model that mends less than this share of a constant guess's mistakes has learned little.
_LITTLE = 0.25


def audit(
    catalog: Catalog,
    commit: Commit,
    task: Task,
    where: str | None,
    method: Method,
    read_file: FileReader | None,
    make_folds: FoldMaker | None = None,
) -> AuditReport:
    """Without a file, a model makes the probabilities on the folds of `make_folds`."""
    _require_classes(task, method)
    timeline = Timeline.at(catalog, commit)
    labelled = timeline.labels(task.name, columns=["label"]).drop_nulls()
    rows = among(labelled, ids_where(catalog, commit, where)).sort("id")
    if rows.is_empty():
        meeting = "" if where is None else f" where {where}"
        raise InputError(
            f"{commit.version} has no labelled row{meeting}", "There is nothing to audit."
        )
    classes = classes_in_order(labelled["label"], task)
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{quoted(task.name)} has {len(classes):,} classes, past the limit of {MAX_CLASSES:,}"
        )

    if read_file:
        predicted = sources.from_file(read_file(rows, classes), rows, classes)
    else:
        assert make_folds is not None
        predicted = sources.from_model(timeline, rows, classes, make_folds)
    report = AuditReport(
        version=commit.version,
        dataset_hash=commit.body.dataset_hash,
        task=task.name,
        method=method,
        probabilities=predicted.source,
        rows=predicted.rows.height,
        left_out=rows.height - predicted.rows.height,
        warnings=tuple(predicted.warnings),
    )
    if rows["label"].n_unique() < 2:
        return replace(report, undefined=f"every row has the label {quoted(rows['label'][0])}")
    if predicted.rows["label"].n_unique() < 2:
        return replace(report, undefined="the rows that can be judged have fewer than two classes")
    return _estimated(report, predicted, method, timeline)


def _require_classes(task: Task, method: str) -> None:
    if method not in METHODS:
        raise UsageError(
            f"there is no method {quoted(method)}", f"Use one of: {', '.join(METHODS)}."
        )
    if not kind_of(task).is_one_class:
        raise InputError(
            f"an audit needs one class a row, and {quoted(task.name)} is a {task.kind} task",
            "`lineage agreement` and `lineage review` work on its votes.",
        )


def _estimated(
    report: AuditReport, predicted: Predicted, method: Method, timeline: Timeline
) -> AuditReport:
    names, values = predicted.classes, predicted.values
    labels = sources.numbered(predicted.rows["label"], names)
    noise = find_noise(labels, values, method)
    sizes, right = noise.joint.sum(axis=1).tolist(), noise.joint.diagonal().tolist()
    flagged = np.bincount(labels[noise.suspect], minlength=len(names)).tolist()
    accuracy = float((values.argmax(axis=1) == labels).mean())
    return replace(
        report,
        suspect_count=sum(flagged),
        noise_rate=1 - sum(right) / len(labels),
        accuracy=accuracy,
        classes=tuple(
            AuditedClass(name, rows, float(noise.thresholds[n]), flagged[n], 1 - right[n] / rows)
            if rows
            else AuditedClass(name, 0, None, 0, None)
            for n, (name, rows) in enumerate(zip(names, sizes, strict=True))
        ),
        joint=tuple(map(tuple, noise.joint.T.tolist())),
        noise_matrix=tuple(
            tuple((line / line.sum()).tolist()) if line.any() else None for line in noise.joint.T
        ),
        warnings=(*report.warnings, *_warnings(accuracy, max(sizes) / len(labels), report)),
        _suspects=_ranked(predicted, labels, noise.suspect, timeline),
    )


def _warnings(accuracy: float, baseline: float, report: AuditReport) -> Iterator[str]:
    if accuracy - baseline < _LITTLE * (1 - baseline):
        yield (
            f"The likeliest class is the label in {accuracy:.1%} of the rows, and always guessing "
            f"the commonest gives {baseline:.1%}. With so weak a model, many suspects and much of "
            "the noise rate are its own mistakes."
        )
    elif accuracy == 1 and report.probabilities.kind != "model":
        yield (
            "The probabilities agree with every label. If their model was trained on these rows, "
            "it cannot doubt them: give out-of-fold probabilities."
        )


def _ranked(
    predicted: Predicted, labels: Array, suspect: Array, timeline: Timeline
) -> pl.DataFrame:
    values, rows = predicted.values[suspect], predicted.rows.filter(suspect)
    own = values[np.arange(len(values)), labels[suspect]]
    texts = words_of_rows(timeline, rows["id"])
    joined = pl.concat_str(texts.get_columns() or [pl.lit("")], separator="\n", ignore_nulls=True)
    return (
        rows.with_columns(
            suggested=pl.Series(predicted.classes).gather(values.argmax(axis=1)),
            score=pl.Series(values.max(axis=1) - own).round(6),
            text=joined,
        )
        .select(*SUSPECT, "text")
        .sort("score", "id", descending=[True, False])
    )
