"""The labelled rows of a version or file, reduced to their labels and features."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import polars as pl

from lineage.errors import InputError, UsageError, listed, quoted
from lineage.formats.columns.assigning import assign_roles
from lineage.formats.options import ReadOptions
from lineage.formats.readers import open_table
from lineage.formats.tables.cells import joined_ids, trimmed
from lineage.history.commit.intake import known_to
from lineage.history.query import export
from lineage.history.query.naming import version_or_data
from lineage.history.query.selection import task_of
from lineage.history.query.votes import TaskVotes
from lineage.history.read.timeline import Timeline
from lineage.leakage.inputs.file_choices import (
    all_records,
    by_role,
    meeting,
    no_records,
    require_task,
)
from lineage.leakage.shortcuts.features import Feature, attribute, id_order
from lineage.model import progress
from lineage.model.cell_words import words_in
from lineage.model.columns import LINE, Column, Task, column_key
from lineage.model.frames import aligned, are_distinct
from lineage.model.kinds.base import canonical_labels, inferred_kind
from lineage.model.results import FileReading
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_TIME, _ANNOTATOR = "labelled time", "annotator column"


@dataclass(frozen=True)
class LabelledRows:
    source: str
    version: str | None
    task: Task
    labels: pl.Series
    features: list[Feature]
    read: tuple[FileReading, ...] = ()


def labelled_rows(
    catalog: Catalog, source: Any, options: ReadOptions, where: str | None
) -> LabelledRows:
    named = version_or_data(catalog, source)
    if isinstance(named, Commit):
        return of_version(catalog, named, options.get("task"), where)
    return of_file(catalog, named, options, where)


def of_version(
    catalog: Catalog, commit: Commit, task_name: str | None, where: str | None
) -> LabelledRows:
    task = task_of(catalog, commit, task_name)
    columns, label = export.exported_columns(catalog, commit, task.name), column_key(task.name)
    names = {column.name: column.key for column in columns}
    batches = export.rows_of(catalog, commit, columns, where, typed=False)
    rows = _measured((batch.rename(names) for batch in batches), columns)

    events = Timeline(commit.line).lines("events", columns=("id", "task", "labelled_at"))
    timed = events.filter(pl.col("task") == task.name).drop_nulls("labelled_at")
    if timed.height:
        latest = aligned(rows["id"], timed.group_by("id").agg(pl.max("labelled_at")))
        rows = rows.with_columns(latest["labelled_at"].alias(_TIME))
    if any(each.body.events.get("vote") for each in commit.versions):
        # All who voted, since who agreed with the label would depend on the label.
        voters = pl.col("annotator").sort().str.join("\n")
        named = TaskVotes(catalog, commit, task).latest.drop_nulls("annotator")
        panels = named.group_by("id").agg(voters)
        if panels.height:
            rows = rows.with_columns(aligned(rows["id"], panels)["annotator"].alias(_ANNOTATOR))
    rows = rows.drop_nulls(label)
    return LabelledRows(commit.version, commit.version, task, rows[label], _features(rows, columns))


def of_file(catalog: Catalog, data: Any, options: ReadOptions, where: str | None) -> LabelledRows:
    table, _ = open_table(data, options)
    known = known_to(catalog, Timeline())
    require_task(table, options, known)
    roles = assign_roles(table, options, known)
    if roles.vote_columns:
        raise _votes_error(f"{table.name} has a column of votes for each annotator")
    columns = list(roles.columns.values())
    label = _label_column(columns, table.name)
    kept = {key: column.key for key, column in roles.columns.items()}
    kept |= {
        key: _TIME if detail == "time" else f"{detail} column"
        for detail, key in roles.details.items()
    }

    def cells(batch: pl.DataFrame) -> pl.DataFrame:
        advance(batch.height)
        ids = [joined_ids(batch, roles.id, roles.id_prefix)] if roles.id else []
        return batch.select(LINE, *(pl.col(key).alias(new) for key, new in kept.items()), *ids)

    with progress.step(f"Reading {table.name}") as advance:
        if where is None:
            batches = chain([no_records(table)], table.batches())
            rows = _measured(map(cells, batches), columns)
            records = rows.height
        else:
            whole = all_records(table)
            rows = _measured([cells(whole.filter(meeting(whole, roles, where)))], columns)
            records = whole.height

    rows = rows.with_columns(trimmed(rows[label.key]).alias(label.key)).drop_nulls(label.key)
    if roles.id and not are_distinct(rows["id"].drop_nulls()):
        again = rows.drop_nulls("id").filter(~pl.col("id").is_first_distinct())
        raise _votes_error(
            f"{table.place(again[LINE][0])}: the id {quoted(again['id'][0])} repeats"
        )
    task = catalog.tasks.get(label.key) or Task(label.name, inferred_kind(rows[label.key]))
    labels = canonical_labels(rows[label.key], Task(task.name, task.kind, abstain=task.abstain))
    answered = labels.ne_missing(task.abstain)

    keys = {"id": roles.id, "text": roles.keys("text"), "label": roles.keys("label")}
    keys |= {
        "annotator": [key for key, new in kept.items() if new == _ANNOTATOR],
        "time": [key for key, new in kept.items() if new == _TIME],
        "attributes": roles.keys("attribute"),
    }
    features = _features(rows.filter(answered), columns)
    read = (FileReading(table.name, records, by_role(table, keys)),)
    return LabelledRows(table.name, None, task, labels.filter(answered), features, read)


def _votes_error(cause: str) -> InputError:
    return InputError(
        cause, "Shortcuts need one label a row. Commit the file, and check that version."
    )


def _label_column(columns: Sequence[Column], source: str) -> Column:
    labels = [column for column in columns if column.role == "label"]
    if not labels:
        raise InputError(f"{source} has no labels", "Name their column with --label.")
    usual = [column for column in labels if column.key == column_key(Task().name)]
    if len(labels) > 1 and not usual:
        names = listed(column.name for column in labels)
        raise UsageError(f"{source} has several tasks: {names}", "Say which with --task.")
    return (usual or labels)[0]


def _measured(batches: Iterable[pl.DataFrame], columns: Sequence[Column]) -> pl.DataFrame:
    """The rows, with each text's length in its place."""
    lengths = [words_in(c).str.len_chars().fill_null(0) for c in columns if c.role == "text"]
    return pl.concat(batch.with_columns(lengths) for batch in batches)


def _features(rows: pl.DataFrame, columns: Sequence[Column]) -> list[Feature]:
    features = [id_order(rows["id"])] if "id" in rows.columns else []
    features.append(Feature("file order", "order", pl.int_range(rows.height, eager=True)))
    if _TIME in rows.columns:
        times = rows[_TIME]
        features.append(
            attribute(_TIME, times) if times.dtype == pl.String else Feature(_TIME, "time", times)
        )
    if _ANNOTATOR in rows.columns:
        features.append(Feature("annotator", "category", trimmed(rows[_ANNOTATOR])))
    for column in columns:
        if column.role == "text":
            features.append(Feature(f"{column.name} length", "length", rows[column.key]))
        elif column.role == "attribute":
            features.append(attribute(column.name, rows[column.key]))
    return features
