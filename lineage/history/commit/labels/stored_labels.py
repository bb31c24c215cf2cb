"""Look up the labels that a task already has, to compare new ones with."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from lineage.history.read.class_names import labels_given
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.columns import Task
from lineage.model.kinds.base import class_names

_label = pl.col("label")
_IS_PERSON = pl.col("annotator_kind").ne_missing("model")


@dataclass(frozen=True)
class StoredLabels:
    """Nothing is read before it is asked for. Abstentions are left out."""

    timeline: Timeline
    task: Task

    @cached_property
    def labels(self) -> pl.DataFrame:
        """Each `label`, with its `count` and how many of those are `by_people`."""
        given = labels_given(self.timeline, self.task, "annotator_kind")
        given = given.filter(_label.ne_missing(pl.lit(self.task.abstain, pl.String)))
        count = pl.col("count")
        return given.group_by("label").agg(count.sum(), by_people=count.filter(_IS_PERSON).sum())

    @cached_property
    def classes(self) -> pl.DataFrame:
        """As `labels`, for each `name` of a class. One that is only listed has counts of 0."""
        named = self.labels.select(
            "count", "by_people", name=class_names(self.labels["label"], self.task)
        )
        listed = pl.DataFrame({"name": self.task.labels}, schema={"name": pl.String})
        uses = pl.concat([named.explode("name"), listed], how="diagonal").drop_nulls("name")
        return uses.group_by("name").sum().sort("name")

    def judged(self, ids: pl.Series) -> pl.Series:
        """Those of these rows that a person has labelled."""
        events = self._events().filter(_IS_PERSON, pl.col("id").is_in(ids.implode()))
        with reading_store():
            return events.select("id").collect()["id"]

    def _events(self) -> pl.LazyFrame:
        return self.timeline.scan("events").filter(
            pl.col("task") == self.task.name,
            _label.is_not_null(),
            pl.col("kind") != "remap",
            _label.ne_missing(pl.lit(self.task.abstain, pl.String)),
        )
