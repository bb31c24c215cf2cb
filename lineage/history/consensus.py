"""Committing the labels that an aggregation method drew from the votes."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import astuple, replace
from operator import add
from typing import Any

import polars as pl

from lineage.history import rules
from lineage.history.commit import publish
from lineage.history.draft import Draft
from lineage.history.outcome import Outcome, counted_otherwise, settle
from lineage.history.timeline import Timeline
from lineage.model.columns import Task
from lineage.model.frames import aligned, among
from lineage.model.hashing import dataset_hash, vote_hashes
from lineage.model.records import CommitBody, Counts
from lineage.model.results import CommitResult
from lineage.store.transaction import Transaction

_SMALLEST_PART, _MOST_PARTS = 25_000, 4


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
    reason = ", ".join([f"consensus by {method}", *(f"{k}={v}" for k, v in settings.items())])
    timeline = Timeline.of(transaction.catalog)
    # The label rules hold several copies of the votes, so they get a part of the rows at a time.
    size = max(_SMALLEST_PART, math.ceil(labels.height / _MOST_PARTS))
    # Every part would make a pending recount again, and it must happen only once.
    if len(counted_otherwise(timeline, transaction.catalog.tasks)):
        size = max(size, labels.height)

    def settled(part: pl.DataFrame, before: CommitBody) -> Outcome:
        narrowed = timeline.narrowed(part["id"])
        events = _events(narrowed, task, part, method, reason)
        draft = Draft.of_events(narrowed, transaction.catalog.tasks, events)
        return settle(narrowed, replace(draft, columns=before.columns), transaction.stamp)

    outcome = settled(labels.head(size), timeline.head)
    for part in labels.slice(size).iter_slices(size):
        outcome = _joined(outcome, settled(part, outcome.body), timeline.head)
    described = {"task": task.name, "method": method, **settings}
    return publish(transaction, timeline, outcome.made_by("aggregate", settings=described))


def _events(
    timeline: Timeline, task: Task, labels: pl.DataFrame, method: str, reason: str
) -> pl.DataFrame:
    now = aligned(labels["id"], timeline.labels(task.name, columns=("label", "status", "reason")))
    stands = (now["status"] == "consensus") & (now["label"] == labels["label"])
    settled = now["status"].is_in(["adjudicated", "contested"]) | stands & (now["reason"] == reason)
    labels = labels.filter(~settled.fill_null(False))

    history = timeline.events(labels["id"]).filter(pl.col("task") == task.name)
    bases = vote_hashes(rules.counted_votes(history, task, timeline.guidelines))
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


def _joined(first: Outcome, second: Outcome, head: CommitBody) -> Outcome:
    """Two outcomes on different rows of `head`. The second's columns include the first's."""
    one, other = first.body, second.body
    total = int(one.dataset_hash, 16) + int(other.dataset_hash, 16) - int(head.dataset_hash, 16)
    body = replace(
        other,
        dataset_hash=dataset_hash(total),
        counts=Counts(*map(add, astuple(one.counts), astuple(other.counts))),
        events=dict(Counter(one.events) + Counter(other.events)),
    )
    events = pl.concat([first.events, second.events]).with_columns(seq=pl.int_range(pl.len()))
    return replace(
        second, body=body, events=events, labels=pl.concat([first.labels, second.labels])
    )
