"""A version in detail, as `show` describes it, and the list of erasures."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from lineage.history.records.checks import Check, check_of
from lineage.history.records.log import Version, version_of
from lineage.model.columns import Column, Role, Task, ValueType
from lineage.model.display import Result
from lineage.model.record_kinds import CHECK, ERASURE
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    role: Role
    type: ValueType
    structured: bool = False

    @classmethod
    def of(cls, column: Column) -> "ColumnInfo":
        return cls(column.name, column.role, column.value_type, column.structured)


@dataclass(frozen=True)
class TaskSummary:
    """How many rows have each status, and each of the commonest labels.

    For sets and spans, `classes` has how many rows name each class.
    """

    task: Task
    statuses: Mapping[str, int]
    labels: Mapping[str, int]
    distinct_labels: int
    stale: int
    classes: Mapping[str, int] | None = None


@dataclass(frozen=True)
class VersionDetails(Version):
    """`erased` counts those of its rows that were erased since."""

    columns: tuple[ColumnInfo, ...]
    tasks: tuple[TaskSummary, ...]
    checks: tuple[Check, ...]
    erased: int


@dataclass(frozen=True)
class RecordedErasure(Result):
    ids: tuple[str, ...]
    reason: str
    time: datetime
    author: str


_LABELS_SHOWN = 100


def erasures(catalog: Catalog) -> list[RecordedErasure]:
    """List the recorded erasures, oldest first."""
    catalog.require_store()
    return [
        r.shown_as(RecordedErasure, ids=tuple(r.body["ids"]))
        for r in catalog.records(ERASURE)
        if r.body["ids"]
    ]


def details_of(catalog: Catalog, commit: Commit) -> VersionDetails:
    from lineage.history.read.timeline import Timeline
    from lineage.model.kinds.base import class_names, kind_of

    timeline, body = Timeline(commit.line), commit.body
    tasks = []
    for column in body.columns:
        if column.role != "label":
            continue
        labels = timeline.labels(column.name, columns=("label", "status", "stale"))
        statuses = dict(labels["status"].value_counts().sort("status").iter_rows())
        statuses.pop("unlabelled", None)
        if unlabelled := body.rows - sum(statuses.values()):
            statuses["unlabelled"] = unlabelled
        shares = labels["label"].drop_nulls().value_counts()
        commonest = shares.sort("count", "label", descending=[True, False]).head(_LABELS_SHOWN)
        task = next(task for task in body.tasks if task.name == column.name)
        stale = int(labels["stale"].sum())
        classes = None
        if kind_of(task).is_list and kind_of(task).is_measurable:
            named = shares.with_columns(label=class_names(shares["label"], task).list.unique())
            named = named.explode("label").drop_nulls().group_by("label").sum()
            classes = dict(named.sort("count", "label", descending=[True, False]).iter_rows())
        rows = dict(commonest.iter_rows())
        tasks.append(TaskSummary(task, statuses, rows, shares.height, stale, classes))
    columns = tuple(map(ColumnInfo.of, body.columns))
    checks = tuple(check_of(record, commit) for record in catalog.records(CHECK, of=commit))
    return VersionDetails(
        **vars(version_of(catalog, commit)),
        columns=columns,
        tasks=tuple(tasks),
        checks=checks,
        erased=len(timeline.erased_rows()),
    )
