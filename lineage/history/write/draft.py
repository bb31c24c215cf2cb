"""A commit in the making: the rows that it changes and the events that it adds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from lineage.history.read.timeline import Timeline
from lineage.history.write.revision import Revision, no_revision
from lineage.model.columns import DEPTH, Column, Task, keys_of
from lineage.model.records import Stamp
from lineage.model.tables import conform


@dataclass(frozen=True)
class Draft:
    """A commit being built. `events` lack only `seq`. Columns in `optional` go if left empty."""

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

    @classmethod
    def of_events(cls, timeline: Timeline, tasks: Mapping[str, Task], events: pl.DataFrame) -> Self:
        """A draft that changes no text or attribute."""
        columns = timeline.head.columns
        unchanged = no_revision(keys_of(columns, "attribute"))
        return cls(columns, tasks, unchanged, conform(events, "events"))

    def parts(self, size: int) -> Iterator[Self]:
        """Drafts on `size` rows each. It must add every row that its events are on."""
        from lineage.model.id_index import IdIndex

        revision = self.revision
        part_of = pl.Series(IdIndex(revision.rows["id"]).places(self.events["id"]) // size)
        in_order = self.events
        if not part_of.is_sorted():
            in_order, part_of = in_order.sort(part_of, maintain_order=True), part_of.sort()
        starts = part_of.search_sorted(pl.Series(range(revision.rows.height // size + 2)), "left")
        for number, rows in enumerate(revision.rows.iter_slices(size)):
            own = slice(number * size, (number + 1) * size)
            attributes = revision.attributes[own], revision.old_attributes[own]
            events = in_order[starts[number] : starts[number + 1]]
            yield replace(self, revision=Revision(rows, revision.texts, *attributes), events=events)


def pending(events: pl.DataFrame, timeline: Timeline, stamp: Stamp) -> pl.DataFrame:
    """Give uncommitted events the shape that `Timeline.events` returns."""
    events = events.with_columns(pl.lit(timeline.head.depth + 1, pl.Int32).alias(DEPTH))
    return timeline.placed(events, pl.repeat("", events.height, eager=True), stamp.time)


def marking(events: pl.DataFrame, kind: str, stamp: Stamp, reason: str | None) -> pl.DataFrame:
    """Events that retract, restore or remap these stored ones."""
    marks = events.select("id", "task", target_commit="commit", target_seq="seq").with_columns(
        kind=pl.lit(kind),
        annotator=pl.lit(stamp.author),
        annotator_kind=pl.lit("person"),
        reason=pl.lit(reason),
        snapshot=False,
    )
    return conform(marks, "events")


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
