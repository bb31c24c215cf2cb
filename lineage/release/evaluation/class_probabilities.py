"""Any file of predictions that `eval` reads, as the probabilities that an audit needs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from lineage.errors import InputError, counted, listed
from lineage.formats.files.source import Source
from lineage.formats.predictions.probabilities import Probabilities
from lineage.formats.readers import opened
from lineage.history.commit.intake import known_to
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task
from lineage.model.frames import aligned
from lineage.release.evaluation.answers import TrueLabels
from lineage.release.evaluation.entries import PredictionReader, Predictions, entered
from lineage.release.evaluation.guesses import OF_CLASS
from lineage.release.evaluation.version import read_version
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


def read_probabilities(
    catalog: Catalog,
    commit: Commit,
    task: Task,
    data: Any,
    reading: PredictionReader,
    rows: pl.DataFrame,
    classes: Sequence[str],
) -> Probabilities:
    """Those that the file has for `rows`, which have an id and a label among `classes`."""
    scope = read_version(catalog, commit, task.name, (), None).scope
    ids = scope.rows["id"]
    labels = aligned(ids, rows)["label"]
    used = set(rows["label"].unique())
    # As they are stored: to an audit, a misspelt label is a class of its own.
    answers = TrueLabels(
        task,
        "classes",
        pl.DataFrame([ids, labels]),
        labels,
        classes,
        [name for name in classes if name in used],
    )
    data, known = opened(data, reading.options), known_to(catalog, Timeline.at(catalog, commit))
    entry = entered(data, reading, known, answers, replace(scope, where=labels.is_not_null()))
    name, check = entry.read.file, entry.submission.check
    if not entry.scored.any():
        theirs = f"its ids are {listed(check.extra.examples, check.extra.ids, 3)}, and "
        raise InputError(
            f"{name} has none of the labelled rows: {theirs if check.extra.ids else ''}"
            f"theirs are {listed(rows['id'], rows.height, 3)}",
            "If another column holds the ids, name it with --id.",
        )
    if check.repeated.ids and (entry.submission.given & ~entry.scored & labels.is_not_null()).any():
        raise InputError(
            f"{name} repeats {listed(check.repeated.examples, check.repeated.ids)}",
            "Give each row once, with the probabilities from the fold that held it out.",
        )
    values, warnings = _values(entry, answers)
    if check.extra.ids:
        warnings.append(
            f"{name} has {counted(check.extra.ids, 'id')} that the version lacks: "
            f"{listed(check.extra.examples, check.extra.ids)}."
        )
    digest = data.sha256() if isinstance(data, Source) else None
    return Probabilities(name, ids.filter(entry.scored), values, digest, tuple(warnings))


def _values(entry: Predictions, answers: TrueLabels) -> tuple[pl.DataFrame, list[str]]:
    """A column for each class, and warnings."""
    rows, name, warnings = entry.rows.filter(entry.scored), entry.read.file, list(entry.warnings)
    if of_classes := [column for column in rows.columns if column.startswith(OF_CLASS)]:
        return rows.select(of_classes).rename(lambda n: n.removeprefix(OF_CLASS)), warnings
    if entry.positive is not None and answers.are_binary:
        score = pl.col("score")
        if not rows["score"].is_between(0, 1).all():
            are_logits = (rows["score"] < 0).any()
            score = 1 / (1 + (-score).exp()) if are_logits else score / score.max()
            how = "taken for logits" if are_logits else "divided by the largest"
            warnings.append(f"The scores in {name} are no probabilities, so they are {how}.")
        shares = {each: score if each == entry.positive else 1 - score for each in answers.classes}
        return rows.select(share.alias(each) for each, share in shares.items()), warnings
    if "prediction" not in rows.columns:
        raise InputError(
            f"{name} scores one class of {len(answers.classes)}, and an audit needs them all",
            "Give a column p_CLASS for each class, or the predicted labels.",
        )
    warnings.append(
        f"{name} has predicted labels and no probabilities, so any row that the model gets wrong "
        "may be a suspect, and none ranks above another."
    )
    names = dict.fromkeys([*answers.used, *rows["prediction"].unique().sort()])
    return rows.select(
        (pl.col("prediction") == n).cast(pl.Float64).alias(n) for n in names
    ), warnings
