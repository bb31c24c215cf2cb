"""A commit in the making: the rows that it changes and the events that it adds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from lineage.history.revision import Revision
from lineage.history.timeline import Timeline
from lineage.model.columns import DEPTH, Column, Task
from lineage.model.records import Stamp
from lineage.model.tables import conform


@dataclass(frozen=True)
class Draft:
    """`events` lack only `seq`. Columns in `optional` go if they end up empty."""

    columns: Sequence[Column]
    tasks: Mapping[str, Task]
    revision: Revision
    events: pl.DataFrame
    guidelines: Sequence[str] = ()
    optional: frozenset[tuple[str, str]] = field(default_factory=frozenset)
    # The guideline and reason under which removed rows lose their labels.
    guideline: str | None = None
    reason: str | None = None
    # Replaces the order of first use.
    guideline_order: tuple[str, ...] | None = None
    # Rows whose votes are to be counted again, though they gain no event.
    recount: pl.Series = field(default_factory=lambda: pl.Series("id", dtype=pl.String))


def pending(events: pl.DataFrame, timeline: Timeline, stamp: Stamp) -> pl.DataFrame:
    """Events that are yet to be committed, in the shape that `Timeline.events` gives."""
    return events.with_columns(
        pl.lit(timeline.head.depth + 1, pl.Int32).alias(DEPTH),
        timeline.voter,
        commit=pl.lit(""),
        time=pl.col("labelled_at").fill_null(stamp.time.replace(tzinfo=None)),
    )


def clearing(
    ids: pl.Series, task: Task, stamp: Stamp, guideline: str | None, reason: str | None
) -> pl.DataFrame:
    """Events that leave rows unlabelled, whatever came before."""
    events = ids.to_frame("id").with_columns(
        task=pl.lit(task.name),
        kind=pl.lit("set"),
        annotator=pl.lit(stamp.author),
        annotator_kind=pl.lit("person"),
        guideline=pl.lit(guideline),
        reason=pl.lit(reason),
        snapshot=True,
    )
    return conform(events, "events")
