"""Committing the labels that an aggregation method drew from the votes."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from lineage.history import rules
from lineage.history.commit import publish
from lineage.history.draft import Draft
from lineage.history.outcome import settle
from lineage.history.timeline import Timeline
from lineage.model.columns import Task
from lineage.model.frames import aligned, among
from lineage.model.hashing import vote_hashes
from lineage.model.results import CommitResult
from lineage.store.transaction import Transaction


def commit_consensus(
    transaction: Transaction,
    task: Task,
    labels: pl.DataFrame,
    method: str,
    settings: Mapping[str, Any],
) -> CommitResult:
    """`labels` (id, label) must come from the votes at the head of this very transaction.

    Adjudicated rows are left alone, and so are those on which this consensus stands already.
    """
    labels = labels.select("id", "label").drop_nulls().sort("id")
    timeline = Timeline.of(transaction.catalog).narrowed(labels["id"])
    reason = ", ".join([f"consensus by {method}", *(f"{k}={v}" for k, v in settings.items())])
    now = aligned(labels["id"], timeline.labels(task.name, columns=("label", "status", "reason")))
    stands = (now["status"] == "consensus") & (now["label"] == labels["label"])
    settled = now["status"].is_in(["adjudicated", "contested"]) | stands & (now["reason"] == reason)
    labels = labels.filter(~settled.fill_null(False))

    history = timeline.events(labels["id"]).filter(pl.col("task") == task.name)
    bases = vote_hashes(rules.counted_votes(history, task, timeline.guidelines))
    labels = among(labels, bases["id"])
    events = labels.with_columns(
        aligned(labels["id"], bases)["basis"],
        aligned(labels["id"], timeline.rows())["text_hash"],
        task=pl.lit(task.name),
        kind=pl.lit("consensus"),
        annotator=pl.lit(method),
        annotator_kind=pl.lit("model"),
        reason=pl.lit(reason),
        snapshot=False,
    )
    draft = Draft.of_events(timeline, transaction.catalog.tasks, events)
    outcome = settle(timeline, draft, transaction.stamp)
    described = {"task": task.name, "method": method, **settings}
    return publish(transaction, timeline, outcome.made_by("aggregate", settings=described))
