"""Joining two commits on the branch in use."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from lineage.errors import ConflictError, quoted
from lineage.history import lock_checks
from lineage.history.commit import prepared
from lineage.history.diff import Filters, compare
from lineage.history.draft import Draft
from lineage.history.merging import labels
from lineage.history.merging.conflicts import Conflicts
from lineage.history.merging.rows import MergedRows, merge_rows
from lineage.history.merging.sides import Parent, Sides
from lineage.history.outcome import Outcome, settle
from lineage.history.timeline import Timeline, touched_apart
from lineage.model import progress
from lineage.model.columns import Column, Task, are_alike, column_key
from lineage.model.records import CommitBody, Counts, Stamp
from lineage.model.results import CommitResult
from lineage.model.tables import TableName
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit, merge_bases, shared_depth
from lineage.store.transaction import Transaction


@dataclass(frozen=True)
class Renumbered:
    commit: str
    old: str
    new: str


@dataclass(frozen=True, kw_only=True)
class Merge(CommitResult):
    """`counts` compares the branch with what it was. A `fast_forward` needed no new commit.

    `conflicts` were settled. `renumbered` are versions of this branch that have another name now.
    """

    fast_forward: bool = False
    conflicts: int = 0
    renumbered: tuple[Renumbered, ...] = ()


def merge(transaction: Transaction, ours: Commit, theirs: Commit, conflicts: Conflicts) -> Merge:
    """The side that is `conflicts.first` keeps its version numbers."""
    transaction.require_own_branch()
    first, second = (ours, theirs) if conflicts.first == "ours" else (theirs, ours)
    extends_first = shared_depth(first.line, second.line) == first.depth
    if second.id in first.made_of:
        return _moved(transaction, ours, first)
    # Only a new commit can record why a lock was overridden.
    if extends_first and not any(lock_checks.breaches(transaction.catalog, second, first.made_of)):
        return _moved(transaction, ours, second)

    with progress.step("Merging"):
        timeline, outcome, warnings = _joined(
            transaction.catalog, first, second, conflicts, transaction.stamp
        )
    result = _moved(transaction, ours, prepared(transaction, timeline, outcome))
    return replace(result, conflicts=conflicts.settled(), warnings=warnings)


def _moved(transaction: Transaction, old: Commit, new: Commit) -> Merge:
    body, catalog = new.body, transaction.catalog
    if new.id == old.id:
        return Merge(
            None,
            None,
            body.dataset_hash,
            body.rows,
            dry_run=transaction.dry_run,
            branch=catalog.branch,
        )
    exists = new.id in catalog.all_commits
    counts: Counts = body.counts
    if old not in new.parents[:1] and (exists or not transaction.dry_run):
        counts = compare(old, new, Filters(), ("", ""), catalog.aliases).counts
    transaction.publish(*([] if exists else [new.record]), heads={catalog.branch: new.id})
    names = {commit.id: f"v{number}" for number, commit in enumerate(new.versions, 1)}
    arrived = (commit for commit in new.versions if commit.id not in old.made_of)
    return Merge(
        version=names[new.id],
        commit=new.id if exists or not transaction.dry_run else None,
        dataset_hash=body.dataset_hash,
        rows=body.rows,
        votes=sum(commit.body.events.get("vote", 0) for commit in arrived),
        counts=counts,
        dry_run=transaction.dry_run,
        branch=catalog.branch,
        fast_forward=exists,
        renumbered=tuple(
            Renumbered(c.id, c.version, names[c.id])
            for c in old.versions
            if c.version != names[c.id]
        ),
    )


def _joined(
    catalog: Catalog, first: Commit, second: Commit, conflicts: Conflicts, stamp: Stamp
) -> tuple[Timeline, Outcome, tuple[str, ...]]:
    tasks = _tasks(catalog, first, second)
    one, other = Timeline(first.line), Timeline(second.line)
    ids = touched_apart(one, other, "rows", "events")
    bases = [Timeline(commit.line) for commit in merge_bases(first, second)] or [Timeline()]
    sides = Sides(
        Parent(one.narrowed(ids), ids, second.made_of),
        Parent(_with_task_names(other.narrowed(ids), tasks), ids, first.made_of),
        bases,
    )
    timeline = replace(one, merging=second).with_aliases(catalog.aliases)
    columns = _columns(first.body, second.body, tasks)
    rows = merge_rows(sides, columns, conflicts)
    events = labels.merge_events(timeline, sides, rows, conflicts, stamp)
    conflicts.settled()

    order = labels.guideline_order(timeline, sides)
    draft = Draft(
        columns, tasks, rows.revision, events, order, _dropped(sides, rows), guideline_order=order
    )
    if [name for name in order if name in one.guidelines] != one.guidelines:
        draft = replace(draft, recount=one.lines("events", columns=["id"])["id"].unique())
    outcome = settle(timeline, draft, stamp).made_by("merge")
    return timeline, outcome, tuple(labels.overturned(sides, outcome.labels))


def _columns(first: CommitBody, second: CommitBody, tasks: Mapping[str, Task]) -> list[Column]:
    known = {(column.role, column.key) for column in first.columns}
    new = (column for column in second.columns if (column.role, column.key) not in known)
    named = (Column(tasks[c.key].name if c.role == "label" else c.name, c.role) for c in new)
    return [*first.columns, *named]


def _dropped(sides: Sides, rows: MergedRows) -> frozenset[tuple[str, str]]:
    """The columns that one side removed. Each goes unless the other has since put cells in it."""
    first, second, base = (
        {(column.role, column.key) for column in timeline.head.columns}
        for timeline in (sides.first.timeline, sides.second.timeline, sides.bases[-1])
    )
    return frozenset(
        (role, key)
        for role, key in base & (first ^ second)
        if role != "text" or not sides.first.timeline.has_text(key, rows.texts)
    )


def _tasks(catalog: Catalog, first: Commit, second: Commit) -> dict[str, Task]:
    ours, theirs = catalog.tasks_at(first), catalog.tasks_at(second)
    used = [{c.key for c in each.body.columns if c.filled} for each in (first, second)]
    for key in ours.keys() & theirs.keys() & used[1]:
        if are_alike(ours[key].kind, theirs[key].kind):
            continue
        if key in used[0]:
            raise ConflictError(
                f"the task {quoted(ours[key].name)} has {ours[key].kind} labels on one side, and "
                f"{theirs[key].kind} labels on the other",
                "They cannot be counted together. Export one side's, and revert their commit.",
            )
        ours[key] = replace(theirs[key], name=ours[key].name)
    return theirs | ours


def _with_task_names(timeline: Timeline, tasks: Mapping[str, Task]) -> Timeline:
    """Two clones may each have started one task, as `Topic` and as `topic`."""
    task = pl.col("task").replace(
        {t.name: tasks[column_key(t.name)].name for t in timeline.head.tasks}
    )
    renamed: dict[TableName, pl.DataFrame] = {
        table: timeline.loaded[table].with_columns(task) for table in ("events", "labels")
    }
    return replace(timeline, loaded={**timeline.loaded, **renamed})
