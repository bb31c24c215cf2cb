"""Read stored labels under the names that their classes have after a remap."""

from collections.abc import Sequence

import polars as pl

from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.columns import DEPTH, Task, column_key
from lineage.model.kinds.base import with_names
from lineage.model.remaps import Remaps, renaming
from lineage.store.commits import Commit


def remaps_at(commit: Commit, task: str) -> Remaps:
    key = column_key(task)
    return next((each.remaps for each in commit.body.tasks if column_key(each.name) == key), ())


def as_now(labels: pl.Series, commit: Commit, task: Task) -> pl.Series:
    """Labels as `commit` had them, with the names that `task` has for their classes."""
    return with_names(labels, task, renaming(remaps_at(commit, task.name), task.remaps))


def each_as_now(lines: pl.DataFrame, commits: Sequence[Commit], task: Task) -> pl.Series:
    """`as_now` for the `label` of each line, as the one of `commits` in its `commit` had it."""
    labels, eras = lines["label"], dict[Remaps, list[Commit]]()
    for commit in commits:
        eras.setdefault(remaps_at(commit, task.name), []).append(commit)
    for own in (own for remaps, own in eras.items() if remaps != task.remaps):
        places = lines["commit"].is_in([commit.id for commit in own]).arg_true()
        labels = labels.clone().scatter(places, as_now(labels[places], own[0], task))
    return labels


def labels_given(timeline: Timeline, task: Task, *groups: str) -> pl.DataFrame:
    """The `count` of the task's events, retracted or not, by `label` and these other columns."""
    events = timeline.scan("events").filter(
        pl.col("task") == task.name, pl.col("label").is_not_null(), pl.col("kind") != "remap"
    )
    is_remapped = task.remaps or has_remaps(timeline.commits)
    places = ("origin_commit", DEPTH) if is_remapped else ()
    with reading_store():
        counts = events.group_by("label", *groups, *places).agg(count=pl.len()).collect()
    if is_remapped:
        ids = pl.Series([commit.id for commit in timeline.commits], dtype=pl.String)
        counts = counts.with_columns(
            commit=counts["origin_commit"].fill_null(ids[counts[DEPTH] - 1])
        )
        counts = counts.with_columns(each_as_now(counts, timeline.ancestry, task))
    return counts.group_by("label", *groups).agg(pl.col("count").sum().cast(pl.Int64))


def has_remaps(commits: Sequence[Commit]) -> bool:
    return any("remaps" in task for commit in commits for task in commit.record.body["tasks"])


def cells_as_now(lines: pl.DataFrame, tasks: Sequence[Task]) -> pl.DataFrame:
    """Lines of `labels` as a file's would be read now: without the former names of classes."""
    for task in (task for task in tasks if task.former_names):
        places = (lines["task"] == task.name).arg_true()
        own = with_names(lines["label"][places], task, task.former_names)
        lines = lines.with_columns(lines["label"].clone().scatter(places, own))
    return lines
