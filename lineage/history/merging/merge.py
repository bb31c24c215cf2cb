"""Joining two commits on the branch in use."""

from dataclasses import dataclass, replace

from lineage.history.commit.committing import prepared
from lineage.history.edit import guideline_order
from lineage.history.merging.columns import (
    dropped_columns,
    merged_columns,
    merged_tasks,
    with_task_names,
)
from lineage.history.merging.conflicts import Conflicts
from lineage.history.merging.events import merge_events
from lineage.history.merging.namesakes import refuse_namesakes
from lineage.history.merging.rows import merge_rows
from lineage.history.merging.sides import Parent, Sides
from lineage.history.merging.warnings import of_another_kind, overturned, remapped_apart, undeclared
from lineage.history.query.diff import Filters
from lineage.history.query.differences import compare
from lineage.history.read.timeline import Timeline, touched_apart
from lineage.history.records import lock_checks
from lineage.history.records.guidelines import handed_out
from lineage.history.write.draft import Draft
from lineage.history.write.outcome import settle
from lineage.model import progress
from lineage.model.frames import union
from lineage.model.records import Counts
from lineage.model.results import CommitResult
from lineage.store.commits import Commit, merge_bases, shared_depth
from lineage.store.transaction import Transaction


@dataclass(frozen=True)
class Renumbered:
    commit: str
    old: str
    new: str


@dataclass(frozen=True, kw_only=True)
class Merge(CommitResult):
    """What `merge` did. `counts` is against the branch before; a `fast_forward` made no commit.

    `conflicts` were settled. `renumbered` are versions of this branch that have another name now.
    """

    fast_forward: bool = False
    conflicts: int = 0
    renumbered: tuple[Renumbered, ...] = ()


def merge(transaction: Transaction, ours: Commit, theirs: Commit, conflicts: Conflicts) -> Merge:
    """The side that is `conflicts.first` keeps its version numbers."""
    transaction.require_own_branch()
    first, second = (ours, theirs) if conflicts.first == "ours" else (theirs, ours)
    catalog, warnings = transaction.catalog, list[str]()
    extends_first = shared_depth(first.line, second.line) == first.depth
    if second.id in first.made_of:
        new = first
    # Only a new commit can record why a lock was overridden.
    elif extends_first and not any(lock_checks.breaches(catalog, second, first.made_of)):
        new = second
    else:
        with progress.step("Merging"):
            new, warnings = _joined(transaction, first, second, conflicts)
    if new.id != ours.id:
        warnings += undeclared(catalog.tasks_at(new), ours, theirs)
        warnings += remapped_apart(catalog.tasks_at(new), ours, theirs)
    result = _moved(transaction, ours, new)
    return replace(result, conflicts=conflicts.settled(), warnings=tuple(warnings))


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
    transaction: Transaction, first: Commit, second: Commit, conflicts: Conflicts
) -> tuple[Commit, list[str]]:
    """The merge's commit, written but not yet published, and its warnings."""
    catalog, stamp = transaction.catalog, transaction.stamp
    tasks = merged_tasks(catalog, first, second)
    one, other = (Timeline(each.line).with_aliases(catalog.aliases) for each in (first, second))
    ids = union(touched_apart(one, other, "rows", "events"), [one.erased])
    sides = Sides(
        Parent(one.narrowed(ids), ids, second.made_of),
        Parent(with_task_names(other.narrowed(ids), tasks), ids, first.made_of),
        merge_bases(first, second),
    )
    if conflicts.prefer is None:
        refuse_namesakes(sides)
    timeline = replace(one, merging=second)
    columns = merged_columns(first.body, second.body, tasks)
    rows = merge_rows(sides, columns, conflicts)
    events = merge_events(timeline, sides, rows, tasks, conflicts, stamp)
    conflicts.settled()

    order = guideline_order.merged(timeline, other, handed_out(catalog))
    draft = Draft(
        columns,
        tasks,
        rows.revision,
        events,
        order,
        dropped_columns(sides, rows.texts),
        guideline_order=order,
        recount=guideline_order.rows_to_recount(one, order),
    )
    outcome = settle(timeline, draft, stamp).made_by("merge")
    commit = prepared(transaction, timeline, outcome)
    kinds = catalog.with_write([commit.record], {catalog.branch: commit.id}).annotator_kinds
    return commit, [*overturned(sides, outcome.labels), *of_another_kind(sides, kinds)]
