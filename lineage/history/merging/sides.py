"""The two histories that a merge joins."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from lineage.history import rules
from lineage.history.read.timeline import Timeline
from lineage.history.rules import EVENT
from lineage.store.commits import Commit

CELL = ["id", "task"]
is_decision = pl.col("kind").is_in(["set", "adjudication", "consensus"])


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
        """The events that the other side lacks."""
        return self.events.filter(self._is_own)

    @cached_property
    def own_live(self) -> pl.DataFrame:
        return self.live.filter(self._is_own)

    @property
    def shared_events(self) -> pl.DataFrame:
        return self.events.filter(~self._is_own)

    @property
    def _is_own(self) -> pl.Expr:
        return ~pl.col("commit").is_in(list(self.other_commits))


@dataclass(frozen=True)
class Sides:
    """`bases` are the newest commits that both are made of."""

    first: Parent
    second: Parent
    bases: Sequence[Commit]

    @property
    def either_way(self) -> tuple[tuple[Parent, Parent], ...]:
        return (self.first, self.second), (self.second, self.first)

    def decided_by(self, parent: Parent) -> pl.DataFrame:
        """The ids and tasks where only `parent` has made, undone or redone a decision."""
        own = rules.subjects(parent.own_events)
        return self.apart.filter(is_decision).join(own, on=EVENT).select(CELL).unique()

    @cached_property
    def apart(self) -> pl.DataFrame:
        """The events that are live on one side only."""
        both = (side.live.select(*EVENT, *CELL, "kind") for side in (self.first, self.second))
        return pl.concat(both).unique(EVENT, keep="none")
