"""Declaring tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import TypedDict

import polars as pl

from lineage.errors import ConflictError, UsageError, advice, listed, quoted
from lineage.history.read.class_names import labels_given
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task, column_key, is_pattern
from lineage.model.kind_registry import TaskKind, are_alike
from lineage.model.kinds.base import class_names, kind_of
from lineage.model.labels import are_abstentions
from lineage.model.record_kinds import TASK
from lineage.model.records import Record, Stamp, task_from_json
from lineage.model.spellings import folded, label_keys
from lineage.store.catalog import Catalog
from lineage.store.transaction import checked_name


class Declared(TypedDict, total=False):
    """The keywords of `init`."""

    kind: TaskKind
    labels: list[str]
    abstain: str


def declaration(
    catalog: Catalog,
    stamp: Stamp,
    name: str,
    kind: TaskKind | None,
    labels: Sequence[str] | None,
    abstain: str | None,
) -> tuple[Task, list[Record]]:
    """A new task, or one changed by what is given here; and the record to publish, if any."""
    name = checked_name(name, "a task")
    key, timeline = column_key(name), Timeline(catalog.commits)
    if (
        key == "id"
        or is_pattern(key)
        or any(c.key == key and c.role != "label" for c in timeline.head.columns)
    ):
        raise UsageError(
            f"{quoted(name)} cannot name a task: it is another column's name or a pattern"
        )
    old = catalog.tasks.get(key)
    task = old or Task(name, open_kind=True)
    task = replace(
        task,
        kind=kind or task.kind,
        labels=task.labels
        if labels is None
        else tuple(checked_name(each, "a label") for each in labels),
        abstain=task.abstain if abstain is None else checked_name(abstain, "a label"),
        open_kind=task.open_kind and kind is None,
        open_labels=task.open_labels and labels is None,
    )
    if not task.open_labels:
        task = replace(task, labels=tuple(label for label in task.labels if label != task.abstain))
    _check(task)
    if old is not None:
        _check_against_history(old, task, timeline)
    # A declaration from another clone may be on record, though it does not fit these labels.
    stated = {column_key(record.body["name"]): record.body for record in catalog.records(TASK)}
    on_record = task_from_json(stated[key]).under(task.remaps) if key in stated else task
    if old is None or asdict(task) != asdict(old) or task != on_record:
        # A reader of format 1 would take such labels for one.
        are_apart = folded(pl.Series(task.labels, dtype=pl.String)).is_duplicated().any()
        format = max(kind_of(task).format, 2 if are_apart or task.remaps else 1)
        body = task.to_json() | ({"format": format} if format > 1 else {})
        return task, [TASK.new(stamp, body)]
    return task, []


def with_declared(
    catalog: Catalog, stamp: Stamp, tasks: Mapping[str, Declared]
) -> tuple[Catalog, list[Record]]:
    """The catalog as it will be once these are declared, and the records that do that."""
    records = []
    for name, given in tasks.items():
        stated = given.get("kind"), given.get("labels"), given.get("abstain")
        records += declaration(catalog, stamp, name, *stated)[1]
    return catalog.with_write(records, {}) if records else catalog, records


def _check(task: Task) -> None:
    if not kind_of(task).names_classes and task.labels:
        hint = "For a fixed scale, use ordinal."
        raise UsageError(f"a {task.kind} task has no list of labels", hint)
    names = pl.Series(task.labels, dtype=pl.String)
    if len(repeated := names.filter(names.is_duplicated())):
        raise UsageError(f"the label {quoted(repeated[0])} is listed twice")
    if len(alike := names.filter(are_abstentions(names, task))) and not task.open_labels:
        raise UsageError(
            f"the labels {listed([*alike, task.abstain])} are the same but for their spelling"
        )


def _check_against_history(old: Task, new: Task, timeline: Timeline) -> None:
    """A declaration may not change what the events already stored mean."""
    used = labels_given(timeline, old)["label"]
    answers = used.filter(used.ne_missing(old.abstain))
    if len(answers) and not are_alike(old.kind, new.kind):
        raise ConflictError(
            f"the task {quoted(old.name)} already has labels of the kind {old.kind}",
            advice("Declare a new task for the other kind, with {--task}."),
        )
    names = class_names(answers, old).explode().drop_nulls().unique()
    # A spelling that is declared beside the stored one is meant to be another class.
    left_out = names.filter(~names.is_in(list(new.labels))).sort()
    spellings = dict(zip(label_keys(left_out), left_out, strict=True))
    added = [label for label in new.labels if label not in old.labels and label not in names]
    for label, fold in zip(added, label_keys(pl.Series(added, dtype=pl.String)), strict=True):
        if fold in spellings:
            raise ConflictError(
                f"the store spells the label {quoted(label)} as {quoted(spellings[fold])}",
                "Declare that spelling, so that old and new votes are counted together. "
                "Declare both if they are two classes.",
            )
    if old.abstain != new.abstain and (clash := set(used) & {old.abstain, new.abstain}):
        raise ConflictError(
            f"the label {listed(clash)} is in use, so whether it abstains cannot change",
            "Choose another abstaining label, or declare a new task.",
        )
