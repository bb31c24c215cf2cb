"""Scoring a file of predictions against a version."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lineage.errors import UsageError, counted, listed, quoted
from lineage.history.commit.intake import known_to
from lineage.history.query.cells import FOLD
from lineage.history.read.timeline import Timeline
from lineage.model import progress
from lineage.release.evaluation import bootstrap, leaked, scores
from lineage.release.evaluation.answers import TrueLabels
from lineage.release.evaluation.auc import BIAS_AUCS
from lineage.release.evaluation.comparison import compared
from lineage.release.evaluation.entries import PredictionReader, Predictions, entered
from lineage.release.evaluation.metrics import ROW_SCORES, Scorer
from lineage.release.evaluation.noise import under_noise
from lineage.release.evaluation.results import (
    Comparison,
    Evaluation,
    FoldScore,
    LeakScores,
    PowerMeans,
)
from lineage.release.evaluation.version import Measured, read_version
from lineage.release.scored_rows import rows_hash
from lineage.release.subgroups import subgroups
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

# Below this AUC, the scores likely speak for the other class.
_BACKWARDS = 0.4


@dataclass(frozen=True)
class EvaluationSettings:
    task: str | None = None
    where: str | None = None
    by: Sequence[str] = ()
    compare: Any = None
    leaks: Any = None
    noise: float | None = None
    resamples: int | None = None
    seed: int = 0


def evaluate(
    catalog: Catalog,
    commit: Commit,
    data: Any,
    reading: PredictionReader,
    settings: EvaluationSettings,
) -> Evaluation:
    _check_numbers(reading, settings)
    with progress.step(f"Reading {commit.version}"):
        version = read_version(catalog, commit, settings.task, settings.by, settings.where)
    timeline = Timeline.at(catalog, commit)
    answers, known = version.answers, known_to(catalog, timeline)
    files = [data] if settings.compare is None else [data, settings.compare]
    if answers and answers.kind == "spans":
        from lineage.release.evaluation.tagged_file import with_row_ids

        files = [with_row_ids(each, reading.options, known, timeline) for each in files]
    entries = [first := entered(files[0], reading, known, answers, version.scope)]
    entries += [entered(each, reading, known, answers, version.scope, first) for each in files[1:]]
    notes = [note for each in entries for note in each.notes]
    if unlabelled := first.submission.lines.count() - int(first.scored.sum()):
        notes.append(f"Not scored, for want of a label: {counted(unlabelled, 'row')}.")
    result = Evaluation(
        ok=all(each.submission.check.ok for each in entries),
        version=commit.version,
        dataset_hash=commit.body.dataset_hash,
        task=answers.task.name if answers else None,
        labels_as=answers.kind if answers else None,
        read=tuple(each.read for each in entries),
        check=first.submission.check,
        seed=settings.seed,
        notes=tuple(dict.fromkeys(notes)),
        warnings=tuple(w for each in (answers, *entries) if each for w in each.warnings),
    )
    second = entries[1] if len(entries) > 1 else None
    if second:
        unscored = Comparison(second.read.file, second.submission.check, 0, {})
        result = replace(result, comparison=unscored)
    if answers is None or not first.scored.any():
        return result

    resamples, seed = settings.resamples, settings.seed
    if resamples is None:
        resamples = bootstrap.usual_resamples(int(first.scored.sum()), first.rows.width)
    ours = version.measure(first, first.scored, resamples, seed)
    if settings.leaks is None:
        found = leaked.by_checks(catalog, commit, ours.rows["id"])
    else:
        found = leaked.by_file(settings.leaks, ours.rows["id"], version.scope.rows["id"])
    result = _scored(replace(result, resamples=resamples), answers, first, ours, found)
    if settings.noise is not None:
        result = replace(result, noise=under_noise(settings.noise, answers, result))
    if second and (both := first.scored & second.scored).any():
        if not both.equals(first.scored):
            ours = version.measure(first, both, resamples, seed)
        theirs = version.measure(second, both, resamples, seed)
        result = replace(result, comparison=compared(second, ours, theirs))
    return replace(
        result,
        notes=(*result.notes, *_notes(result, settings)),
        warnings=(*result.warnings, *(found.warnings if found else ()), *_warnings(result)),
    )


def _check_numbers(reading: PredictionReader, settings: EvaluationSettings) -> None:
    if not 0 <= (settings.resamples or 0) <= bootstrap.MOST_RESAMPLES:
        raise UsageError(f"--resamples must be from 0 to {bootstrap.MOST_RESAMPLES:,}")
    if settings.seed < 0:
        raise UsageError("--seed must not be negative")
    if not math.isfinite(reading.cutoff or 0):
        raise UsageError("--cutoff must be a finite number")


def _scored(
    result: Evaluation,
    answers: TrueLabels,
    entry: Predictions,
    own: Measured,
    found: leaked.Leaked | None,
) -> Evaluation:
    rows, scorer, figures, samples = own.rows, own.scorer, own.figures, own.samples
    overall = scores.part("all", rows.height, figures)
    means = [bootstrap.number(figures.get(f"mean {name}", np.nan)) for name in BIAS_AUCS]

    shown = ("id", "label", "prediction", "score", *ROW_SCORES)
    table = rows.select(name for name in shown if name in rows.columns)
    if "estimate" in rows.columns:
        table = table.with_columns(score=rows["estimate"])
    if scorer.right is not None:
        table = table.with_columns(correct=scorer.right)
    ids, stored = rows["id"], answers.stored.gather(own.places)
    folds = []
    if entry.submission.folds is not None:
        table = table.with_columns(entry.submission.folds.gather(own.places).alias(FOLD))
        for each in subgroups({FOLD: table[FOLD]}):
            score = scores.part_of(scorer, each.value or "none", each.rows)
            digest = rows_hash(ids.gather(each.rows), stored.gather(each.rows))
            folds.append(FoldScore(**vars(score), rows_hash=digest))
    return replace(
        result,
        rows=rows.height,
        rows_hash=rows_hash(ids, stored),
        positive=entry.positive,
        cutoff=entry.cutoff,
        metrics=overall.metrics,
        undefined=overall.undefined,
        intervals=scores.intervals({n: samples[n] for n in overall.metrics if n in samples}),
        classes=scores.class_scores(scorer),
        confusion=scores.confusion(rows, scorer),
        subgroups=scores.subgroup_scores(own, answers, entry.positive),
        power_means=PowerMeans(*means) if "bias_score" in figures else None,
        folds=tuple(folds),
        leaks=_leak_scores(scorer, found) if found else None,
        _table=table.with_columns(leaked=found.rows) if found else table,
    )


def _leak_scores(scorer: Scorer, found: leaked.Leaked) -> LeakScores:
    return LeakScores(
        found.source,
        scores.part_of(scorer, "leaked", found.rows.arg_true()),
        scores.part_of(scorer, "without leaked", (~found.rows).arg_true()),
        found.unchecked_rows,
    )


def _notes(result: Evaluation, settings: EvaluationSettings) -> Iterator[str]:
    if settings.resamples is None and not result.resamples:
        yield "So many rows get no intervals unless you ask, as with --resamples 200."
    ranks_every_class = result.positive is None and "auc" in result.metrics and result.confusion
    if result.subgroups and ranks_every_class:
        yield "The bias AUCs need a score for one class; among several, --positive names it."


def _warnings(result: Evaluation) -> Iterator[str]:
    partial = [each.name for each in result.subgroups if each.undefined.keys() & set(BIAS_AUCS)]
    if partial and "bias_score" in result.metrics:
        yield f"The bias score leaves out the AUCs that are undefined, of {listed(partial)}."
    accuracy = result.metrics.get("accuracy", 0)
    if result.noise and accuracy > result.noise.ceiling:
        yield "Accuracy is above the ceiling: the noise is lower, or the model has learned it."
    if accuracy == 1 or result.metrics.get("mae") == 0:
        taken = result.read[0].columns
        for column in taken.get("prediction") or taken.get("score", ()):
            yield f"Every prediction is right. Is {quoted(column)} a copy of the answers?"
    if result.positive is not None and result.metrics.get("auc", 1) < _BACKWARDS:
        yield (
            f"The scores rank {quoted(result.positive)} below the other rows. "
            "If they speak for another class, name it with --positive."
        )
