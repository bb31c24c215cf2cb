"""Renaming and merging a task's classes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from lineage.errors import NotFoundError, UsageError, counted, listed, quoted
from lineage.history.commit.committing import publish
from lineage.history.commit.labels.stored_labels import StoredLabels
from lineage.history.query.selection import task_of
from lineage.history.read.timeline import Timeline
from lineage.history.write.draft import Draft
from lineage.history.write.outcome import Outcome, settle
from lineage.history.write.remapping import remap_marks
from lineage.model.columns import Task, column_key
from lineage.model.frames import aligned
from lineage.model.kinds.base import kind_of, refusal
from lineage.model.labels import are_abstentions
from lineage.model.ordering import in_order
from lineage.model.remaps import Remap, merged_classes
from lineage.model.results import CommitResult
from lineage.model.spellings import alike
from lineage.store.transaction import Transaction, checked_name, checked_text


@dataclass(frozen=True, kw_only=True)
class Remapping(CommitResult):
    """What `remap` did. `renamed` counts the votes and other labels that read otherwise now.

    `settled` rows were tied between classes that are now one.
    """

    task: str
    names: Mapping[str, str]
    renamed: int
    settled: int


def remap(
    transaction: Transaction, names: Mapping[str, str], task_name: str | None, reason: str | None
) -> Remapping:
    """Commit new names for classes. Events keep their labels, and each gains a mark."""
    catalog, stamp = transaction.catalog, transaction.stamp
    old = task_of(catalog, catalog.resolve("HEAD"), task_name)
    if not kind_of(old).names_classes or kind_of(old).has_fixed_classes:
        raise refusal(old, "remapped")
    timeline = Timeline.of(catalog)
    classes = in_order(StoredLabels(timeline, old).classes["name"], old.labels)
    pairs = _checked(names, old, classes)
    task = old.under((*old.remaps, pairs))
    names = {was: new for was, new in pairs if was != new}
    reason = checked_text(reason, "the reason") or (
        "classes merged" if merged_classes(pairs) else "class renamed"
    )

    timeline = timeline.narrowed(None)
    marks = remap_marks(timeline.events(None), timeline.ancestry, [task], stamp, reason)
    tasks = catalog.tasks | {column_key(task.name): task}
    outcome = settle(timeline, Draft.of_events(timeline, tasks, marks), stamp)
    outcome = outcome.made_by("remap", settings={"task": task.name, "names": names})
    settled, tied = _changes(timeline, outcome, task, "tied")
    ended, _ = _changes(timeline, outcome, task, "consensus")
    result = replace(
        publish(transaction, timeline, outcome),
        notes=tuple(_notes(pairs, task, settled, tied, ended)),
    )
    return Remapping(
        **vars(result), task=task.name, names=names, renamed=marks.height, settled=settled
    )


def _checked(names: Mapping[str, str], task: Task, classes: Sequence[str]) -> Remap:
    given = {checked_name(a, "a label"): checked_name(b, "a label") for a, b in names.items()}
    if not given:
        raise UsageError("there is no class to remap", "Write OLD=NEW.")
    every = pl.Series([*given, *given.values()])
    if len(abstaining := every.filter(are_abstentions(every, task))):
        raise UsageError(f"{quoted(abstaining[0])} abstains, and is no class")
    for old, new in given.items():
        if old not in classes:
            now = task.former_names.get(old)
            raise NotFoundError(
                f"the task {quoted(task.name)} has no class {quoted(old)}",
                f"It has been remapped to {quoted(now)}."
                if now
                else f"Its classes are {listed(classes, most=20)}.",
            )
        if old == new:
            raise UsageError(f"{quoted(old)} has that name already")
    _refuse_namesakes(given, classes)
    if kind_of(task).is_ordered:
        _refuse_another_order(given, task, classes)
    return tuple((n, given.get(n, n)) for n in classes if n in given or n in given.values())


def _refuse_namesakes(given: Mapping[str, str], classes: Sequence[str]) -> None:
    """A slip in a new name would leave two classes where one was meant."""
    after = list(dict.fromkeys(given.get(name, name) for name in classes))
    keys = dict(zip(after, alike(after), strict=True))
    for new in (name for name in given.values() if name not in classes):
        if others := [name for name in after if name != new and keys[name] == keys[new]]:
            raise UsageError(
                f"{quoted(new)} is the class {quoted(others[0])} but for its spelling",
                "To merge them, write it the same way.",
            )


def _refuse_another_order(given: Mapping[str, str], task: Task, classes: Sequence[str]) -> None:
    """A scale that is not declared is ordered by its numbers."""
    if not task.labels and pl.Series(given.values()).cast(pl.Float64, strict=False).has_nulls():
        raise UsageError(
            f"the scale of {quoted(task.name)} would have no order",
            f"First declare it from low to high: `lineage init --labels {','.join(classes)}`.",
        )


def _changes(timeline: Timeline, outcome: Outcome, task: Task, status: str) -> tuple[int, int]:
    """How many rows have lost a status, and how many have gained it."""
    lines = outcome.labels.filter(task=task.name)
    before = aligned(lines["id"], timeline.labels(task.name, columns=["status"]))
    was, now = (each["status"].eq_missing(status) for each in (before, lines))
    return int((was & ~now).sum()), int((now & ~was).sum())


def _notes(pairs: Remap, task: Task, settled: int, tied: int, ended: int) -> Iterator[str]:
    if merged_classes(pairs) and (settled or tied):
        yield f"The merge settles {counted(settled, 'tie')}" + (
            f", and makes {tied:,}." if tied else "."
        )
    moved = [old for old, new in pairs if old != new]
    if gone := [name for name in moved if name in task.former_names]:
        yield f"Files may still say {listed(gone)}."
    if reused := [name for name in moved if name not in task.former_names]:
        yield (
            f"From now on a file means the new class by {listed(reused)}. For a file from before, "
            "give `commit` its version with --base; an exported workbook knows it."
        )
    if ended:
        yield (
            f"The consensus on {counted(ended, 'row')} weighed these classes apart, and gives way "
            "to a count of the votes. `lineage aggregate --commit` draws it again."
        )
