"""Warnings about results of a merge that neither side may have intended."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from lineage.errors import counted, listed, quoted
from lineage.history import rules
from lineage.history.merging.sides import CELL, Sides
from lineage.history.read.class_names import each_as_now, remaps_at
from lineage.history.read.timeline import Timeline
from lineage.model.columns import DEPTH, AnnotatorKind, Task, column_key
from lineage.model.kind_registry import are_alike
from lineage.model.kinds.base import class_names
from lineage.model.remaps import former_names
from lineage.store.commits import Commit, in_order


def overturned(sides: Sides, merged: pl.DataFrame) -> Iterator[str]:
    """Warn where votes and a set label, each given without sight of the other, disagree."""
    lines = [sides.first.timeline.lines("labels"), merged]
    after = pl.concat(each.select(*CELL, "label") for each in lines).unique(CELL, keep="last")
    found: dict[str, list[pl.Series]] = {"set": [], "voted": []}
    for one, other in sides.either_way:
        setting, voting = (
            p.timeline.lines("labels").unique(CELL, keep="last") for p in (one, other)
        )
        setting = setting.filter(status="set").join(sides.decided_by(one), on=CELL)
        voting = voting.filter(pl.col("status").is_in(["voted", "tied"]))
        voting = voting.join(other.own_events.filter(kind="vote"), on=CELL, how="semi")
        for lost, states, rivals in (("set", setting, voting), ("voted", voting, setting)):
            pairs = states.join(rivals, on=CELL, how="semi").join(after, on=CELL)
            found[lost].append(
                pairs.filter(pl.col("label").ne_missing(pl.col("label_right")))["id"]
            )
    for lost, what in (
        ("set", "one side's votes replace the other's correction"),
        ("voted", "one side's correction replaces the other's votes"),
    ):
        if len(ids := pl.concat(found[lost]).unique().sort()):
            yield f"In {counted(len(ids), 'row')}, {what}: {listed(ids, len(ids))}."


def of_another_kind(sides: Sides, kinds: Mapping[str, AnnotatorKind]) -> Iterator[str]:
    """Warn of votes recorded under another kind of annotator, which they keep."""
    for voting, stating in sides.either_way:
        own = (c for c in stating.timeline.ancestry if c.id not in stating.other_commits)
        for name in sorted(kinds.keys() & {name for c in own for name in c.body.annotator_kinds}):
            other_kind = pl.col("annotator_kind") != kinds[name]
            votes = voting.own_live.filter(other_kind, kind="vote", annotator=name)
            if votes.height:
                yield (
                    f"One side says that {quoted(name)} is a {kinds[name]}, but the other's "
                    f"{counted(votes.height, 'vote')} will still count as a "
                    f"{votes['annotator_kind'][0]}'s. To change that, revert them and commit "
                    "them again."
                )


def remapped_apart(tasks: Mapping[str, Task], one: Commit, other: Commit) -> Iterator[str]:
    """Warn where each side has given a class a name of its own."""
    for task in tasks.values():
        ours, theirs = (former_names(remaps_at(each, task.name)) for each in (one, other))
        for name in sorted(n for n in ours.keys() & theirs.keys() if ours[n] != theirs[n]):
            if now := task.former_names.get(name):
                yield (
                    f"One side remapped {quoted(name)} to {quoted(ours[name])} and the other to "
                    f"{quoted(theirs[name])}. It is {quoted(now)} now."
                )


def undeclared(tasks: Mapping[str, Task], one: Commit, other: Commit) -> Iterator[str]:
    """Warn of labels that one side gave and the other side's declaration does not allow."""
    shared = one.made_of & other.made_of
    apart = in_order(c for c in (*one.versions, *other.versions) if c.id not in shared)
    for task in (task for task in tasks.values() if not task.takes_any_label):
        given = _names_given(task, apart)
        outside = given.filter(~given.is_in([*task.labels, *filter(None, [task.abstain])]))
        if len(outside):
            yield (
                f"The task {quoted(task.name)} does not declare {listed(outside, len(outside))}, "
                "which came with these versions. Relabel those rows, or declare it with "
                "`lineage init --labels`."
            )


def _names_given(task: Task, commits: Sequence[Commit]) -> pl.Series:
    """The classes, or the members of sets and spans, in the live events of these commits."""
    known_as = {
        place: each
        for place, commit in enumerate(commits, 1)
        for each in commit.body.tasks
        if column_key(each.name) == column_key(task.name) and are_alike(each.kind, task.kind)
    }
    columns = ("task", "kind", "label", "seq", "target_commit", "target_seq", "origin_commit")
    events = Timeline(commits).lines("events", columns=columns)
    events = events.filter(
        pl.col(DEPTH).is_in(list(known_as)),
        pl.col("task").is_in([each.name for each in known_as.values()]),
        pl.col("origin_commit").is_null(),
        pl.col("kind") != "remap",
    )
    ids = pl.Series([commit.id for commit in commits], dtype=pl.String)
    given = rules.live(events.with_columns(commit=ids[events[DEPTH] - 1]))
    labels = each_as_now(given.select("label", "commit").unique(), commits, task).unique()
    abstains = labels.is_in([each.abstain for each in known_as.values() if each.abstain])
    names = class_names(labels.filter(~abstains), task).explode()
    return pl.concat([names, labels.filter(abstains)]).drop_nulls().unique().sort()
