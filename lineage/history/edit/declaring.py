"""Declare a task, and count its votes again if they now stand on another scale."""

from collections.abc import Sequence

import polars as pl

from lineage.history.commit.committing import publish
from lineage.history.read.timeline import Timeline
from lineage.history.records.tasks import declaration
from lineage.history.write.draft import Draft
from lineage.history.write.outcome import rescaled, settle
from lineage.model.columns import Task, column_key
from lineage.model.kind_registry import TaskKind
from lineage.store.transaction import Transaction


def declare(
    transaction: Transaction,
    name: str,
    kind: TaskKind | None,
    labels: Sequence[str] | None,
    abstain: str | None,
) -> Task:
    catalog, stamp = transaction.catalog, transaction.stamp
    task, records = declaration(catalog, stamp, name, kind, labels, abstain)
    timeline = Timeline.of(catalog)
    tasks = {**catalog.tasks, column_key(task.name): task}
    if task.name in rescaled(timeline, tasks):
        draft = Draft.of_events(timeline, tasks, pl.DataFrame())
        outcome = settle(timeline, draft, stamp)
        publish(transaction, timeline, outcome.made_by("recount"), *records)
    elif records:
        transaction.publish(*records)
    return task
