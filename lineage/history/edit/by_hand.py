"""Labelling and removing rows without a file."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from lineage.errors import InputError, UsageError, listed, quoted
from lineage.formats.options import ReadOptions
from lineage.history.commit.checks.warnings import warnings_on
from lineage.history.commit.committing import Committing, publish
from lineage.history.commit.labels.name_spellings import as_stored
from lineage.history.commit.labels.stored_labels import StoredLabels
from lineage.history.commit.settings import CommitSettings
from lineage.history.edit.removal import removal
from lineage.history.query.row_names import rows_chosen
from lineage.history.query.selection import task_of
from lineage.history.read.timeline import Timeline
from lineage.history.write.draft import Draft, clearing
from lineage.history.write.outcome import settle
from lineage.model.columns import Task, column_key, keys_of
from lineage.model.kinds.base import class_names
from lineage.model.results import CommitResult
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction, checked_name, checked_text


def set_label(
    transaction: Transaction,
    names: Sequence[str],
    where: str | None,
    label: object,
    options: ReadOptions,
    settings: CommitSettings,
    clear: bool = False,
) -> CommitResult:
    """Commit a table of these rows and this label, so that every rule for files holds."""
    catalog = transaction.catalog
    head = catalog.resolve("HEAD")
    task = _task(catalog, head, options.get("task"))
    ids = rows_chosen(catalog, head, names, where)
    cell = label if isinstance(label, str) else json.dumps(label, ensure_ascii=False)
    if clear:
        if label is not None or settings.adjudicate:
            raise UsageError("--clear takes no label, and makes no adjudication")
        return _clear(transaction, ids, task, settings)
    if label is None or checked_text(cell, "the label") is None:
        raise UsageError("the label is empty", "To leave rows without a label, pass --clear.")
    table = pl.DataFrame({"id": ids}).with_columns(pl.lit(cell).alias(task.name))
    reading: ReadOptions = {**options, "id": "id", "label": task.name, "task": task.name}
    committing = Committing([table], reading, replace(settings, overrule=True))
    try:
        intake, planned, _ = committing.plan(catalog, Timeline.of(catalog), transaction.stamp)
    except InputError as error:
        # The table is ours, so a place in it would tell the user nothing.
        _, _, message = error.message.partition(": ")
        hint = error.hint and error.hint.replace("Correct the file", "Correct it")
        raise InputError(message or error.message, hint) from None
    given = intake.labels.get(column_key(task.name))
    if given is None or given.is_empty() or given["label"][0] == task.abstain:
        raise UsageError(f"{quoted(cell)} gives a row no label")
    outcome = planned.outcome.made_by("set", sources=(), copies=(), column_names={})
    warnings = (*planned.warnings, *warnings_on(planned.timeline, outcome))
    warnings += tuple(
        _new_classes(given["label"].head(1), intake.tasks[column_key(task.name)], head)
    )
    result = publish(transaction, planned.timeline, outcome)
    return replace(result, notes=tuple(planned.notes), warnings=warnings)


def _clear(
    transaction: Transaction, ids: pl.Series, task: Task, settings: CommitSettings
) -> CommitResult:
    """Leave these rows unlabelled, so that they can be handed out afresh."""
    catalog, stamp = transaction.catalog, transaction.stamp
    timeline = Timeline.of(catalog)
    guideline = settings.guideline and checked_name(settings.guideline, "a guideline")
    guideline = as_stored(CommitSettings(guideline), timeline).guideline
    labelled = timeline.labels(task.name, ids, ["status"]).filter(pl.col("status") != "unlabelled")
    reason = checked_text(settings.reason, "the reason")
    events = clearing(labelled["id"], task, stamp, guideline, reason)
    draft = Draft.of_events(timeline, catalog.tasks, events)
    draft = replace(draft, guidelines=[guideline] if guideline else [])
    return publish(transaction, timeline, settle(timeline, draft, stamp).made_by("set"))


def _new_classes(label: pl.Series, task: Task, head: Commit) -> Iterator[str]:
    """A label that is typed is easily mistyped."""
    known = StoredLabels(Timeline(head.line), task).classes["name"]
    for name in class_names(label, task)[0].unique().sort() if len(known) else ():
        if name not in known:
            yield f"{quoted(name)} is a new class, beside {listed(known, len(known))}."


def _task(catalog: Catalog, head: Commit, name: str | None) -> Task:
    """This may be a task's first label."""
    if name is not None:
        return catalog.task_named(name)
    if keys_of(head.body.columns, "label"):
        return task_of(catalog, head, None)
    declared = list(catalog.tasks.values()) or [Task()]
    if len(declared) > 1:
        raise UsageError("the store has several tasks", "Say which with --task.")
    return declared[0]


def remove_rows(
    transaction: Transaction, names: Sequence[str], where: str | None, reason: str | None
) -> CommitResult:
    catalog, stamp = transaction.catalog, transaction.stamp
    ids = rows_chosen(catalog, catalog.resolve("HEAD"), names, where)
    timeline = Timeline.of(catalog)
    draft = removal(timeline, catalog.tasks, ids, stamp.author, checked_text(reason, "the reason"))
    return publish(transaction, timeline, settle(timeline, draft, stamp).made_by("rm"))
