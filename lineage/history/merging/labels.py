"""Merging label events: their union, less the decisions that lost a conflict."""

import heapq
from collections.abc import Iterator

import polars as pl

from lineage.errors import counted, listed
from lineage.history import rules
from lineage.history.draft import marking
from lineage.history.merging.conflicts import Conflicts
from lineage.history.merging.rows import MergedRows
from lineage.history.merging.sides import EVENT, Parent, Sides, is_decision
from lineage.history.new_votes import SAME_VOTE
from lineage.history.timeline import Timeline, in_event_order
from lineage.model.columns import RANK
from lineage.model.frames import among, without
from lineage.model.records import Stamp
from lineage.model.tables import conform

_CELL = ["id", "task"]
_SETTLED = "settled a merge conflict"


def merge_events(
    timeline: Timeline, sides: Sides, rows: MergedRows, conflicts: Conflicts, stamp: Stamp
) -> pl.DataFrame:
    """The events that the merge adds to its first parent, whose `timeline` is given."""
    first, second = sides.first, sides.second
    copies = second.own_events.with_columns(origin_commit="commit", origin_seq="seq")
    ranks = {commit.id: rank for rank, commit in enumerate(timeline.ancestry)}
    rank = pl.col("commit").replace_strict(ranks, return_dtype=pl.Int32).alias(RANK)
    united = rules.live(in_event_order(pl.concat([first.events, copies]).with_columns(rank)))

    tasks = pl.DataFrame({"task": united["task"].unique()})
    winners = pl.concat(
        [rows.rescued.join(tasks, how="cross"), *_settled(sides, rows, conflicts)], how="diagonal"
    )
    events = [conform(copies, "events"), *_repeated_votes(sides, united, stamp)]
    for parent, won in ((first, ~pl.col("by_second")), (second, pl.col("by_second"))):
        # The winner's decisions stand just as they do on its side. Everyone's votes stay.
        cells = winners.filter(won)
        wanted, live = (each.join(cells, on=_CELL, how="semi") for each in (parent.live, united))
        lost = live.filter(is_decision()).join(wanted, on=EVENT, how="anti")
        back = wanted.filter(is_decision()).join(live, on=EVENT, how="anti")
        events += [
            marking(lost, "retract", stamp, _SETTLED),
            marking(back, "restore", stamp, _SETTLED),
        ]
    return pl.concat(events)


def _repeated_votes(sides: Sides, united: pl.DataFrame, stamp: Stamp) -> Iterator[pl.DataFrame]:
    """Both sides may have committed one export. As on one branch, its votes are recorded once, and
    those that either side withdrew stay withdrawn."""
    votes = united.filter(kind="vote")
    for parent, other in ((sides.first, sides.second), (sides.second, sides.first)):
        own = votes.join(parent.own_events, on=EVENT, how="semi")
        withdrawn = rules.withdrawn(other.events)
        again = own.join(withdrawn, on=["task", *SAME_VOTE], how="semi", nulls_equal=True)
        yield marking(again, "retract", stamp, "withdrawn before").with_columns(withdrawn=True)
        votes = votes.join(again, on=EVENT, how="anti", maintain_order="left")
    timed = votes.filter(pl.col("labelled_at").is_not_null())
    later = timed.filter(~pl.struct("task", *SAME_VOTE).is_first_distinct())
    # Where one side already holds a vote twice, it was confirmed or cleared in between.
    for parent, other in ((sides.first, sides.second), (sides.second, sides.first)):
        copies = later.join(parent.own_events, on=EVENT, how="semi")
        copies = copies.join(other.own_events, on=["task", *SAME_VOTE], how="semi")
        yield marking(copies, "retract", stamp, "recorded on both sides of a merge")


def _settled(sides: Sides, rows: MergedRows, conflicts: Conflicts) -> Iterator[pl.DataFrame]:
    """id, task and by_second of each label that both sides decided, each in its own way."""
    both = sides.first.decided.join(sides.second.decided, on=_CELL)
    both = without(among(both, rows.present), rows.rescued["id"]).sort(_CELL)
    for (task,), cells in both.partition_by("task", as_dict=True).items():
        for name, parent in (("first", sides.first), ("second", sides.second)):
            cells = cells.join(_states(parent, name, str(task), cells["id"]), on="id")
        statuses = pl.concat_list("first_status", "second_status")
        # A consensus leaves adjudicated rows alone, on whichever side it was drawn.
        overruled = statuses.list.contains("consensus") & (
            statuses.list.contains("adjudicated") | statuses.list.contains("contested")
        )
        cells = cells.filter(pl.col("first").ne_missing(pl.col("second")), ~overruled)
        base = sides.bases[-1].labels(str(task), cells["id"], ["label"]).rename({"label": "base"})
        cells = cells.join(base, on="id", how="left")
        wins = conflicts.takes_second(str(task), cells)
        yield cells.select(*_CELL, by_second=wins.fill_null(False))


def _states(parent: Parent, name: str, task: str, ids: pl.Series) -> pl.DataFrame:
    """Where votes have replaced a side's decision, there is none left to conflict."""
    states = parent.timeline.labels(task, ids, ("label", "status", "annotators"))
    return states.filter(~pl.col("status").is_in(["voted", "tied"])).select(
        "id",
        pl.col("label").alias(name),
        pl.col("status").alias(f"{name}_status"),
        pl.col("annotators").list.join(", ").alias(f"{name}_by"),
    )


def guideline_order(timeline: Timeline, sides: Sides) -> tuple[str, ...]:
    """Each side's order, interleaved by when each guideline was first used."""
    used = {
        name: commit.record.time
        for commit in sorted(timeline.ancestry, key=lambda c: c.record.time, reverse=True)
        for name in commit.record.body["guidelines"]
    }
    orders = (sides.first.timeline.guidelines, sides.second.timeline.guidelines)
    start = timeline.commits[0].record.time
    return tuple(dict.fromkeys(heapq.merge(*orders, key=lambda name: used.get(name, start))))


def overturned(sides: Sides, merged: pl.DataFrame) -> Iterator[str]:
    """Warns where votes and a set label, each given without sight of the other, disagree."""
    lines = [sides.first.timeline.lines("labels"), merged]
    after = pl.concat(each.select(*_CELL, "label") for each in lines).unique(_CELL, keep="last")
    found: dict[str, list[pl.Series]] = {"set": [], "voted": []}
    for one, other in ((sides.first, sides.second), (sides.second, sides.first)):
        setting, voting = (
            p.timeline.lines("labels").unique(_CELL, keep="last") for p in (one, other)
        )
        setting = setting.filter(status="set").join(one.decided, on=_CELL)
        voting = voting.filter(pl.col("status").is_in(["voted", "tied"]))
        voting = voting.join(other.own_events.filter(kind="vote"), on=_CELL, how="semi")
        for lost, states, rivals in (("set", setting, voting), ("voted", voting, setting)):
            pairs = states.join(rivals, on=_CELL, how="semi").join(after, on=_CELL)
            found[lost].append(
                pairs.filter(pl.col("label").ne_missing(pl.col("label_right")))["id"]
            )
    for lost, what in (
        ("set", "one side's votes replace the other's correction"),
        ("voted", "one side's correction replaces the other's votes"),
    ):
        if len(ids := pl.concat(found[lost]).unique().sort()):
            yield f"In {counted(len(ids), 'row')}, {what}: {listed(ids, len(ids))}."
