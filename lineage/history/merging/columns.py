"""The tasks and columns that a merge ends with."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from lineage.errors import ConflictError, quoted
from lineage.history.merging.sides import Sides
from lineage.history.read.class_names import remaps_at
from lineage.history.read.timeline import Timeline
from lineage.model import remaps
from lineage.model.columns import Column, Task, column_key
from lineage.model.kind_registry import are_alike
from lineage.model.records import CommitBody
from lineage.model.tables import TableName
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit, merge_bases


def merged_columns(
    first: CommitBody, second: CommitBody, tasks: Mapping[str, Task]
) -> list[Column]:
    known = {(column.role, column.key) for column in first.columns}
    new = (column for column in second.columns if (column.role, column.key) not in known)
    named = (replace(c, name=tasks[c.key].name) if c.role == "label" else c for c in new)
    marked = {(column.role, column.key) for column in second.columns if column.structured}
    kept = (replace(c, structured=True) if (c.role, c.key) in marked else c for c in first.columns)
    return [*kept, *(column.blank() for column in named)]


def dropped_columns(sides: Sides, texts: pl.DataFrame) -> frozenset[tuple[str, str]]:
    """The columns that one side removed. Each goes unless the other has since put cells in it."""
    first, second = (
        {(column.role, column.key) for column in side.timeline.head.columns}
        for side in (sides.first, sides.second)
    )
    base = {(column.role, column.key) for each in sides.bases for column in each.body.columns}
    return frozenset(
        (role, key)
        for role, key in base & (first ^ second)
        if role != "text" or not sides.first.timeline.has_text(key, texts)
    )


def merged_tasks(catalog: Catalog, first: Commit, second: Commit) -> dict[str, Task]:
    ours, theirs = catalog.tasks_at(first), catalog.tasks_at(second)
    used = [{c.key for c in each.body.columns if c.filled} for each in (first, second)]
    for key in ours.keys() & theirs.keys() & used[1]:
        if are_alike(ours[key].kind, theirs[key].kind):
            continue
        if key in used[0]:
            raise ConflictError(
                f"the task {quoted(ours[key].name)} has {ours[key].kind} labels on one side, and "
                f"{theirs[key].kind} labels on the other",
                "They cannot be counted together. Export one side's, and revert their commit.",
            )
        ours[key] = replace(theirs[key], name=ours[key].name)
    tasks, bases = theirs | ours, merge_bases(first, second)
    for key in ours.keys() & theirs.keys():
        start = remaps_at(bases[-1], key) if bases else ()
        tasks[key] = ours[key].under(remaps.joined(start, ours[key].remaps, theirs[key].remaps))
    return tasks


def with_task_names(timeline: Timeline, tasks: Mapping[str, Task]) -> Timeline:
    """Give each task one spelling, as two clones may have begun it as `Topic` and `topic`."""
    task = pl.col("task").replace(
        {t.name: tasks[column_key(t.name)].name for t in timeline.head.tasks}
    )
    renamed: dict[TableName, pl.DataFrame] = {
        table: timeline.loaded[table].with_columns(task) for table in ("events", "labels")
    }
    return replace(timeline, loaded={**timeline.loaded, **renamed})
