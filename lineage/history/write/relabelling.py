"""Recompute one task's labels for the rows that a draft touches."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lineage.history import rules
from lineage.history.read.row_parts import row_parts
from lineage.history.read.timeline import Timeline, in_event_order
from lineage.history.write import old_labels
from lineage.history.write.draft import Draft, clearing, pending
from lineage.model.batches import GOLD_VOTE
from lineage.model.columns import Task
from lineage.model.frames import aligned, among, is_among
from lineage.model.records import Stamp
from lineage.model.tables import conform

STATE = (
    "label",
    "status",
    "stale",
    "votes",
    "agreeing",
    "annotators",
    "guideline",
    "reason",
    "labelled_at",
    "rules",
)


def label_states(outcome: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """What the rules resolved, as the `STATE` of each of `rows`, which have id and text_hash."""
    states = aligned(rows["id"], outcome).with_columns(rows["text_hash"].alias("text"))
    return states.with_columns(
        pl.col("status").fill_null("unlabelled"),
        pl.col("votes", "agreeing").fill_null(0),
        stale=rules.is_stale(pl.col("label"), pl.col("text_hash"), pl.col("text")),
    ).drop("text", "text_hash")


@dataclass(frozen=True)
class Relabelling:
    """Recomputes one task's labels. `rows` is the new state of every row that the draft touches."""

    timeline: Timeline
    task: Task
    guidelines: Sequence[str]
    stamp: Stamp
    draft: Draft
    rows: pl.DataFrame

    def run(self, before: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The task's new events, and its new lines in `labels`."""
        events = self.draft.events.filter(pl.col("task") == self.task.name)
        revised = self.draft.revision.rows.filter(
            pl.col("text_edited") | (pl.col("change") == "removed")
        )
        rows = among(self.rows, pl.concat([events["id"], revised["id"], self.draft.recount]))
        states = self._states(rows, events)
        gone = states.filter(rows["text_hash"].is_null(), pl.col("status") != "unlabelled")["id"]
        if len(gone):
            cleared = clearing(gone, self.task, self.stamp, self.draft.guideline, self.draft.reason)
            events = pl.concat([events, cleared])
            states = self._states(rows, events)
        return events, self._lines(among(before, rows["id"]), states, events)

    def _states(self, rows: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
        votes = int((events["kind"] == "vote").sum())
        parts = row_parts(self.timeline, rows["id"], events, new_votes=votes)
        outcome = pl.concat(self._resolved(timeline, ids, own) for timeline, ids, (own,) in parts)
        return label_states(outcome, rows)

    def _resolved(self, timeline: Timeline, ids: pl.Series, events: pl.DataFrame) -> pl.DataFrame:
        history = timeline.events(ids, self.task.name)
        everything = in_event_order(pl.concat([history, pending(events, timeline, self.stamp)]))
        return old_labels.resolve_next(everything, self.task, self.guidelines, timeline)

    def _lines(
        self, before: pl.DataFrame, states: pl.DataFrame, events: pl.DataFrame
    ) -> pl.DataFrame:
        retracts = pl.col("kind").is_in(rules.MARKS)
        kept = states.filter(before["label"] == states["label"]).select("id", "label")
        agreeing = (
            among(events.select("id", "kind", "label"), kept["id"])
            .filter(~retracts, ~pl.col("kind").is_in(["gold", GOLD_VOTE]))
            .join(kept, on=["id", "label"])
        )
        retractions = events.filter(retracts).select("id", "reason").unique("id")
        lines = states.with_columns(
            task=pl.lit(self.task.name),
            old_label=before["label"],
            confirmed=is_among(agreeing["id"]),
            retraction_reason=aligned(states["id"], retractions)["reason"],
        )
        differs = before["status"].fill_null("unlabelled") != states["status"]
        if not differs.all():
            for name in STATE:
                differs |= before["status"].is_not_null() & before[name].ne_missing(states[name])
        return conform(lines.filter(differs | lines["confirmed"]), "labels")
