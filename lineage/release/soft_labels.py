"""Each class's share of a row's counted votes, as columns of an export."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from lineage.errors import UsageError, listed, quoted
from lineage.history.query.transforms import Transform
from lineage.history.query.votes import TaskVotes
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Column, Task, column_key
from lineage.model.frames import aligned
from lineage.model.kinds.base import class_names, classes_in_order, kind_of, refusal, with_names
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


def soft_labels(
    catalog: Catalog,
    commit: Commit,
    columns: Sequence[Column],
    masks: Mapping[str, Mapping[str, str]],
) -> Transform:
    """Adds `p_CLASS`, or `p_TASK_CLASS` where several of the exported tasks have votes.

    `masks` has, by task, the names under which classes are exported.
    """
    names = {column.name for column in columns if column.role == "label"}
    tasks = [task for task in commit.body.tasks if task.name in names]
    if tasks and not any(kind_of(task).classifies for task in tasks):
        raise refusal(tasks[0], "given as shares of classes")
    found = [(t, TaskVotes(catalog, commit, t).counted) for t in tasks if kind_of(t).classifies]
    voted = {task.name: (task, votes) for task, votes in found if votes.height}
    if not voted:
        raise UsageError(
            f"{commit.version} has no votes to make soft labels of",
            "Commit labels with an annotator column, or with --votes or --vote-counts.",
        )
    timeline = Timeline.at(catalog, commit)
    parts = [
        _shares(
            timeline, task, votes, f"p_{name}_" if len(voted) > 1 else "p_", masks.get(name, {})
        )
        for name, (task, votes) in voted.items()
    ]
    added = [name for part in parts for name in part.columns[1:]]
    if taken := [c.name for c in columns if c.key in map(column_key, added)]:
        raise UsageError(
            f"{commit.version} has its own {listed(taken)}",
            f"Leave out {quoted(taken[0])} and the like, by naming the others with --columns.",
        )

    def with_shares(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        for rows in batches:
            yield rows.with_columns(c for p in parts for c in aligned(rows["id"], p).drop("id"))

    return Transform(with_shares, added)


def _shares(
    timeline: Timeline, task: Task, votes: pl.DataFrame, prefix: str, masks: Mapping[str, str]
) -> pl.DataFrame:
    """A column for each class of the whole version, so that its parts have the same ones."""
    labels = timeline.labels(task.name, columns=["label"])["label"]
    classes = classes_in_order(pl.concat([votes["label"], labels]), task)
    classes = list(dict.fromkeys(masks.get(name, name) for name in classes))
    named = votes.select("id", names=class_names(with_names(votes["label"], task, masks), task))
    shares = {prefix + name: pl.col("names").list.contains(name) for name in classes}
    return named.select("id", **shares).group_by("id").mean()
