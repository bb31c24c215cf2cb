"""Joining two commits on the branch in use."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from lineage.errors import ConflictError, quoted
from lineage.history import locks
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
from lineage.model.columns import Column, Task, column_key
from lineage.model.records import CommitBody, Counts, Stamp
from lineage.model.results import CommitResult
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
    first, second = (ours, theirs) if conflicts.first == "ours" else (theirs, ours)
    extends_first = shared_depth(first.line, second.line) == first.depth
    # Only a new commit is checked against the locks.
    unchecked = second is theirs and locks.listing(transaction.catalog)
    if second.id in first.made_of:
        return _moved(transaction, ours, first)
    if extends_first and not unchecked:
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
        return Merge(None, None, body.dataset_hash, body.rows, dry_run=transaction.dry_run)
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
    tasks = _tasks(catalog, first.body, second.body)
    one, other = Timeline(first.line), Timeline(second.line)
    ids = touched_apart(one, other, "rows", "events")
    bases = [Timeline(commit.line) for commit in merge_bases(first, second)] or [Timeline()]
    sides = Sides(
        Parent(one.narrowed(ids), ids, second.made_of),
        Parent(other.narrowed(ids), ids, first.made_of),
        bases,
    )
    timeline = replace(one, merging=second).with_aliases(catalog.aliases)
    columns = _columns(first.body, second.body)
    rows = merge_rows(sides, columns, conflicts)
    events = labels.merge_events(timeline, sides, rows, conflicts, stamp)
    conflicts.settled()

    order = labels.guideline_order(timeline, sides)
    draft = Draft(columns, tasks, rows.revision, events, order, _dropped(sides, rows))
    if [name for name in order if name in one.guidelines] != one.guidelines:
        draft = replace(draft, recount=one.lines("events", columns=["id"])["id"].unique())
    outcome = settle(timeline, replace(draft, guideline_order=order), stamp).made_by("merge")
    return timeline, outcome, tuple(labels.overturned(sides, outcome.labels))


def _columns(first: CommitBody, second: CommitBody) -> list[Column]:
    known = {(column.role, column.key) for column in first.columns}
    new = (Column(c.name, c.role) for c in second.columns if (c.role, c.key) not in known)
    return [*first.columns, *new]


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


def _tasks(catalog: Catalog, *heads: CommitBody) -> Mapping[str, Task]:
    tasks = dict(catalog.tasks)
    for head in heads:
        in_use = {
            column.name for column in head.columns if column.role == "label" and column.filled
        }
        for own in head.tasks:
            task = tasks.setdefault(column_key(own.name), own)
            alike = task.kind == own.kind or {task.kind, own.kind} == {"class", "ordinal"}
            if own.name in in_use and not (alike and task.name == own.name):
                raise ConflictError(
                    f"one side has the {own.kind} task {quoted(own.name)}, and the other the "
                    f"{task.kind} task {quoted(task.name)}",
                    "Their labels cannot be counted together. Export one side's rows, and commit "
                    "them on the other.",
                )
    return tasks
