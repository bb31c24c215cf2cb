"""Committing the labels that an aggregation method drew from the votes."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from lineage.history import rules
from lineage.history.commit.committing import publish
from lineage.history.read.timeline import Timeline
from lineage.history.write.draft import Draft
from lineage.history.write.outcome import Outcome, counted_otherwise, joined, settle
from lineage.model.columns import Task
from lineage.model.frames import aligned, among
from lineage.model.results import CommitResult
from lineage.model.tables import conform
from lineage.store.transaction import Transaction

_SMALLEST_PART, _MOST_PARTS = 25_000, 4


def commit_consensus(
    transaction: Transaction,
    task: Task,
    labels: pl.DataFrame,
    method: str,
    settings: Mapping[str, Any],
) -> CommitResult:
    """Commit `labels` (id, label), which must come from the votes at this transaction's head.

    Adjudicated rows are left alone, and so are those on which this consensus stands already.
    """
    labels = labels.select("id", "label").drop_nulls().sort("id")
    reason = ", ".join([f"consensus by {method}", *(f"{k}={v}" for k, v in settings.items())])
    timeline = Timeline.of(transaction.catalog)
    # The label rules hold several copies of the votes, so they get a part of the rows at a time.
    size = max(_SMALLEST_PART, math.ceil(labels.height / _MOST_PARTS))
    # Every part would make a pending recount again, and it must happen only once.
    if len(counted_otherwise(timeline, transaction.catalog.tasks)):
        size = max(size, labels.height)

    whole = Draft.of_events(timeline, transaction.catalog.tasks, pl.DataFrame())

    def settled(part: pl.DataFrame) -> Outcome:
        narrowed = timeline.narrowed(part["id"])
        events = conform(_events(narrowed, task, part, method, reason), "events")
        return settle(narrowed, replace(whole, events=events), transaction.stamp)

    parts = [settled(part) for part in list(labels.iter_slices(size)) or [labels]]
    outcome = joined(parts, timeline.head, whole)
    described = {"task": task.name, "method": method, **settings}
    return publish(transaction, timeline, outcome.made_by("aggregate", settings=described))


def _events(
    timeline: Timeline, task: Task, labels: pl.DataFrame, method: str, reason: str
) -> pl.DataFrame:
    now = aligned(labels["id"], timeline.labels(task.name, columns=("label", "status", "reason")))
    stands = (now["status"] == "consensus") & (now["label"] == labels["label"])
    settled = now.select(rules.IS_DECIDED).to_series() | stands & (now["reason"] == reason)
    labels = labels.filter(~settled.fill_null(False))

    history = timeline.events(labels["id"]).filter(pl.col("task") == task.name)
    bases = rules.bases(rules.counted_votes(history, task, timeline.guidelines), task)
    labels = among(labels, bases["id"])
    return labels.with_columns(
        aligned(labels["id"], bases)["basis"],
        aligned(labels["id"], timeline.rows())["text_hash"],
        task=pl.lit(task.name),
        kind=pl.lit("consensus"),
        annotator=pl.lit(method),
        annotator_kind=pl.lit("model"),
        reason=pl.lit(reason),
        snapshot=False,
    )
