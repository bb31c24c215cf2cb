"""Work out the order of guidelines after a merge or a revert."""

import heapq
from collections.abc import Mapping, Sequence
from datetime import datetime

import polars as pl

from lineage.history.read.timeline import Timeline


def merged(merging: Timeline, second: Timeline, out: Mapping[str, datetime]) -> tuple[str, ...]:
    """Each side's order, interleaved by when each guideline was first used, or handed `out`."""
    used = {
        name: commit.record.time
        for commit in sorted(merging.ancestry, key=lambda c: c.record.time, reverse=True)
        for name in commit.record.body["guidelines"]
    }
    used |= {name: min(time, used.get(name, time)) for name, time in out.items()}
    start = merging.commits[0].record.time
    names = heapq.merge(merging.guidelines, second.guidelines, key=lambda x: used.get(x, start))
    return tuple(dict.fromkeys(names))


def reverted(before: Timeline, after: Timeline, now: Timeline) -> tuple[str, ...]:
    """The guidelines of `now`, less those that only the commits from `before` to `after` used."""
    known = after.commits[-1].made_of
    later = [commit for commit in now.ancestry if commit.id not in known]
    if not later:
        return tuple(before.guidelines)
    used = {n for c in later for n in (*c.body.guidelines, *(c.body.guideline_order or ()))}
    unused = set(after.guidelines) - set(before.guidelines) - used
    order = dict.fromkeys([*now.guidelines, *before.guidelines])
    return tuple(name for name in order if name not in unused)


def rows_to_recount(timeline: Timeline, order: Sequence[str]) -> pl.Series:
    """The rows whose votes must be counted again because guidelines have changed places."""
    old = timeline.guidelines
    if [name for name in order if name in old] == [name for name in old if name in order]:
        return pl.Series("id", dtype=pl.String)
    events = Timeline(timeline.commits).lines("events", columns=("id", "kind"))
    return events.filter(kind="vote")["id"].unique(maintain_order=True)
