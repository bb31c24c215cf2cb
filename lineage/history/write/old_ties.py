"""Keeping the labels that format 1 gave to tied rows, so that its versions keep their hashes.

Format 1 let the newest commit's side stand. Such a label lasts while just those votes count, and
no new one is ever made. A line of `labels` has `rules` 2 where format 1 would have given a label.
"""

from collections.abc import Sequence

import polars as pl

from lineage.history import rules
from lineage.history.read.class_names import each_as_now
from lineage.history.read.timeline import Timeline
from lineage.model.columns import DEPTH, RANK, Task, column_key
from lineage.model.frames import among, is_among, without

_SAME_TIE = ["id", "label", "votes", "agreeing", "annotators"]


def resolve_next(
    events: pl.DataFrame, task: Task, guidelines: Sequence[str], timeline: Timeline
) -> pl.DataFrame:
    """`rules.resolve` for the commit after `timeline`, with the `rules` of each line."""
    outcome = rules.resolve(events, task, guidelines)
    former = _labelled_ties(_tied(outcome), events, task, guidelines)
    kept = _recorded(former, events, task, guidelines, timeline)
    dropped = without(former, kept["id"])["id"]
    return _replaced(outcome, kept).with_columns(rules=pl.when(is_among(dropped)).then(2))


def resolve_stored(
    events: pl.DataFrame, task: Task, guidelines: Sequence[str], lines: pl.DataFrame
) -> pl.DataFrame:
    """`rules.resolve`, under the `rules` that each row's stored line names."""
    outcome = rules.resolve(events, task, guidelines)
    ids = _tied(without(outcome, lines.filter(pl.col("rules").is_not_null())["id"]))
    return _replaced(outcome, _labelled_ties(ids, events, task, guidelines))


def _tied(outcome: pl.DataFrame) -> pl.Series:
    return outcome["id"].filter(outcome["status"] == "tied")


def _replaced(outcome: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([without(outcome, others["id"]), others]) if others.height else outcome


def _labelled_ties(
    ids: pl.Series, events: pl.DataFrame, task: Task, guidelines: Sequence[str]
) -> pl.DataFrame:
    """Format 1's outcome for those of these tied rows to which it gives a label."""
    # It gives none to votes of one commit.
    if ids.is_empty() or events[RANK].min() == events[RANK].max():
        return rules.no_outcome()
    return rules.resolve(among(events, ids), task, guidelines, format=1).drop_nulls("label")


def _recorded(
    former: pl.DataFrame,
    events: pl.DataFrame,
    task: Task,
    guidelines: Sequence[str],
    timeline: Timeline,
) -> pl.DataFrame:
    """Those of `former` that some version already had, and on which no vote has counted since."""
    if former.is_empty():
        return former
    # A line's place among these commits is its commit's rank, on either side of a merge.
    history = (
        timeline if timeline.ancestry == list(timeline.commits) else Timeline(timeline.ancestry)
    )
    lines = history.lines("labels", former["id"]).filter(status="tied").drop_nulls("label")
    names = [name for name in lines["task"].unique() if column_key(name) == column_key(task.name)]
    lines = lines.filter(pl.col("task").is_in(names))
    ids = pl.Series([commit.id for commit in history.commits], dtype=pl.String)
    labels = each_as_now(lines.with_columns(commit=ids[lines[DEPTH] - 1]), history.commits, task)
    lines = lines.with_columns(labels).join(former, on=_SAME_TIE, how="semi")
    if lines.is_empty():
        return former.clear()
    votes = rules.counted_votes(among(events, lines["id"]), task, guidelines)
    lines = lines.join(votes.group_by("id").agg(pl.col(RANK).max()), on="id")
    return among(former, lines.filter(pl.col(DEPTH) >= pl.col(RANK))["id"])
