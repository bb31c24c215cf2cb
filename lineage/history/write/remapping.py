"""The events that give earlier labels the names that their classes have now."""

from collections.abc import Iterable, Sequence

import polars as pl

from lineage.history import rules
from lineage.history.read.class_names import each_as_now
from lineage.history.write.draft import marking
from lineage.model.columns import Task
from lineage.model.records import Stamp
from lineage.model.tables import conform
from lineage.store.commits import Commit


def remap_marks(
    events: pl.DataFrame,
    commits: Sequence[Commit],
    tasks: Iterable[Task],
    stamp: Stamp,
    reason: str | None,
) -> pl.DataFrame:
    """A mark on each of `events` whose label reads otherwise under its task's remaps.

    Each is worked out from the label as it was first given, so undoing a merge of classes parts
    them again. Retracted events are marked too, since they may be restored.
    """
    marks = [conform(pl.DataFrame(), "events")]
    for task in tasks:
        own = events.filter(task=task.name)
        given = own.filter(pl.col("kind") != "remap")
        wanted = each_as_now(given, commits, task)
        differs = wanted.ne_missing(rules.remapped(own)["label"])
        if differs.any():
            marked = marking(given.filter(differs), "remap", stamp, reason)
            marks.append(marked.with_columns(wanted.filter(differs)))
    return pl.concat(marks)
