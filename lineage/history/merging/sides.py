"""The two histories that a merge joins."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from lineage.history import rules
from lineage.history.timeline import Timeline

DECISIONS = ("set", "adjudication", "consensus")
EVENT = ["commit", "seq"]


@dataclass(frozen=True)
class Parent:
    """One side, narrowed to `ids`: the rows that either has touched since their lines parted."""

    timeline: Timeline
    ids: pl.Series
    other_commits: frozenset[str]

    @cached_property
    def events(self) -> pl.DataFrame:
        return self.timeline.events(self.ids)

    @cached_property
    def live(self) -> pl.DataFrame:
        return rules.live(self.events)

    @cached_property
    def own_events(self) -> pl.DataFrame:
        """Those that the other side lacks."""
        return self.events.filter(~pl.col("commit").is_in(list(self.other_commits)))

    @cached_property
    def own_decisions(self) -> pl.DataFrame:
        return self.own_events.join(self.live, on=EVENT, how="semi").filter(is_decision())

    @cached_property
    def decided(self) -> pl.DataFrame:
        """id and task, where this side alone has made a decision, or undone or redone one."""
        targets = self.own_events.select(commit="target_commit", seq="target_seq")
        marked = self.events.filter(is_decision()).join(targets, on=EVENT, how="semi")
        # One that was made and undone again has left nothing behind.
        marked = marked.join(self.own_events, on=EVENT, how="anti")
        return pl.concat([self.own_decisions, marked]).select("id", "task").unique()


@dataclass(frozen=True)
class Sides:
    first: Parent
    second: Parent
    bases: Sequence[Timeline]


def is_decision() -> pl.Expr:
    return pl.col("kind").is_in(DECISIONS)
