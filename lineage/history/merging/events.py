"""Merging label events: their union, less repeated votes and the decisions that lost a conflict."""

from collections.abc import Iterator, Mapping

import polars as pl

from lineage.history import rules
from lineage.history.commit.plan.new_votes import SAME_VOTE
from lineage.history.merging.conflicts import Conflicts
from lineage.history.merging.late_labels import late_labels
from lineage.history.merging.rows import MergedRows
from lineage.history.merging.sides import CELL, Parent, Sides, is_decision
from lineage.history.merging.unseen_corrections import predating_marks
from lineage.history.read.class_names import as_now
from lineage.history.read.timeline import Timeline, in_event_order
from lineage.history.rules import EVENT
from lineage.history.write.draft import marking
from lineage.history.write.remapping import remap_marks
from lineage.model.columns import RANK, Task, column_key
from lineage.model.frames import aligned, among
from lineage.model.records import Stamp
from lineage.model.tables import conform

_SAME_VOTE = ["task", *SAME_VOTE]
_SETTLED = "settled a merge conflict"
_REMAPPED = "remapped on one side of a merge"
_LATE = "given to a text that has been replaced"


def merge_events(
    timeline: Timeline,
    sides: Sides,
    rows: MergedRows,
    tasks: Mapping[str, Task],
    conflicts: Conflicts,
    stamp: Stamp,
) -> pl.DataFrame:
    """The events that the merge adds to its first parent, whose `timeline` is given."""
    copies = sides.second.own_events.with_columns(origin_commit="commit", origin_seq="seq")
    ranks = {commit.id: rank for rank, commit in enumerate(timeline.ancestry)}
    rank = pl.col("commit").replace_strict(ranks, return_dtype=pl.Int32).alias(RANK)
    united = in_event_order(pl.concat([sides.first.events, copies]).with_columns(rank))
    # What one side gave in ignorance of the other's remap gets its new name here.
    renames = remap_marks(united, timeline.ancestry, tasks.values(), stamp, _REMAPPED)
    united = rules.remapped(pl.concat([united, renames], how="diagonal"))
    live, withdrawn = rules.live(united), _withdrawn(sides, united)
    events = [
        conform(copies, "events"),
        marking(withdrawn, "retract", stamp, "withdrawn before").with_columns(withdrawn=True),
        *_repeated(sides, live.join(withdrawn, on=EVENT, how="anti", maintain_order="left"), stamp),
        *_reverted(sides, united, withdrawn, stamp),
    ]
    winners = pl.concat([*_one_sided(sides, rows), *_settled(sides, rows, tasks, conflicts)])
    for parent, is_second in ((sides.first, False), (sides.second, True)):
        # The winner's decisions stand just as they do on its side. Everyone's votes stay.
        cells = winners.filter(by_second=is_second)
        wanted, standing = (
            each.filter(is_decision).join(cells, on=CELL, how="semi")
            for each in (parent.live, live)
        )
        events += [
            marking(standing.join(wanted, on=EVENT, how="anti"), "retract", stamp, _SETTLED),
            marking(wanted.join(standing, on=EVENT, how="anti"), "restore", stamp, _SETTLED),
        ]

    def live_so_far() -> pl.DataFrame:
        marks = (each.select("kind", "target_commit", "target_seq") for each in events[1:])
        return rules.live(pl.concat([united, *marks], how="diagonal"))

    if rows.texts_apart.height:
        predating = united.filter(pl.col("predates").is_not_null(), kind="restore")
        late = late_labels(sides, rows, pl.concat([live_so_far(), predating]), tasks)
        events += [marking(each, "retract", stamp, _LATE) for each in late]
    unseen = predating_marks(sides, among(live_so_far(), rows.in_both), stamp)
    return pl.concat([*events, unseen, renames])


def _withdrawn(sides: Sides, united: pl.DataFrame) -> pl.DataFrame:
    """The votes that one side withdrew, and that the other has since recorded or restored."""
    found = []
    for parent, other in sides.either_way:
        votes = rules.withdrawn(parent.events)
        again = other.own_live.filter(kind="vote")
        found += [
            again.join(votes, on=_SAME_VOTE, how="semi", nulls_equal=True),
            votes.join(rules.subjects(parent.own_events.filter("withdrawn")), on=EVENT, how="semi"),
        ]
    return pl.concat(found).unique(EVENT).join(rules.withdrawn(united), on=EVENT, how="anti")


def _repeated(sides: Sides, live: pl.DataFrame, stamp: Stamp) -> Iterator[pl.DataFrame]:
    """Both sides may have committed one export. As on one branch, its votes are recorded once."""
    timed = live.filter(pl.col("labelled_at").is_not_null(), kind="vote")
    later = timed.filter(~pl.struct(_SAME_VOTE).is_first_distinct())
    # Where one side already holds a vote twice, it was confirmed or cleared in between.
    for parent, other in sides.either_way:
        copies = later.join(parent.own_events, on=EVENT, how="semi")
        copies = copies.join(other.own_events, on=_SAME_VOTE, how="semi")
        yield marking(copies, "retract", stamp, "recorded on both sides of a merge")


def _reverted(
    sides: Sides, united: pl.DataFrame, withdrawn: pl.DataFrame, stamp: Stamp
) -> Iterator[pl.DataFrame]:
    """One side's revert of a vote holds even if the other later reverted and restored it."""
    marked = sides.apart.filter(kind="vote")
    for parent in (sides.first, sides.second):
        marks = parent.own_events.filter(pl.col("kind").is_in(rules.RETRACTIONS))
        marked = marked.join(rules.subjects(marks), on=EVENT, how="semi")
    if marked.is_empty():
        return
    for gone in (withdrawn, rules.withdrawn(united)):
        marked = marked.join(gone, on=EVENT, how="anti")
    was, now = rules.live(sides.first.shared_events), rules.live(united)
    still_live = marked.join(was, on=EVENT, how="semi").join(now, on=EVENT, how="semi")
    still_undone = marked.join(was, on=EVENT, how="anti").join(now, on=EVENT, how="anti")
    yield marking(still_live, "retract", stamp, "reverted on one side of a merge")
    yield marking(still_undone, "restore", stamp, "restored on one side of a merge")


def _one_sided(sides: Sides, rows: MergedRows) -> Iterator[pl.DataFrame]:
    """The side that has a row wins over one that removed it, and cleared its labels in doing so."""
    for loser, by_second in ((sides.first, True), (sides.second, False)):
        cells = loser.own_events.select(CELL).unique()
        yield cells.join(rows.one_sided.filter(by_second=by_second), on="id")


def _settled(
    sides: Sides, rows: MergedRows, tasks: Mapping[str, Task], conflicts: Conflicts
) -> Iterator[pl.DataFrame]:
    """id, task and by_second of each label that both sides decided, each in its own way."""
    both = sides.decided_by(sides.first).join(sides.decided_by(sides.second), on=CELL)
    start = Timeline(sides.bases[-1].line if sides.bases else ())
    by_task = among(both, rows.in_both).sort(CELL).partition_by("task", as_dict=True)
    for (task,), cells in by_task.items():
        for name, parent in (("first", sides.first), ("second", sides.second)):
            cells = cells.join(
                _states(parent, name, tasks[column_key(str(task))], cells["id"]), on="id"
            )
        statuses = pl.concat_list("first_status", "second_status")
        # A consensus leaves adjudicated rows alone, on whichever side it was drawn.
        overruled = statuses.list.contains("consensus") & (
            statuses.list.contains("adjudicated") | statuses.list.contains("contested")
        )
        cells = cells.filter(pl.col("first").ne_missing(pl.col("second")), ~overruled)
        base = start.labels(str(task), cells["id"], ["label"]).rename({"label": "base"})
        cells = cells.join(base, on="id", how="left")
        yield cells.select(*CELL, by_second=conflicts.takes_second(str(task), cells))


def _states(parent: Parent, name: str, task: Task, ids: pl.Series) -> pl.DataFrame:
    """Where votes have replaced a side's decision, there is none left to conflict."""
    states = aligned(ids, parent.timeline.labels(task.name, ids, ("label", "status", "annotators")))
    states = states.with_columns(
        as_now(states["label"], parent.timeline.commits[-1], task),
        pl.col("status").fill_null("unlabelled"),
    )
    return states.filter(~pl.col("status").is_in(["voted", "tied"])).select(
        "id",
        pl.col("label").alias(name),
        pl.col("status").alias(f"{name}_status"),
        pl.col("annotators").list.join(", ").alias(f"{name}_by"),
    )
