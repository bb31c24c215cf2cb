"""Keeping the labels that format 1's rules gave, so that its versions keep their hashes.

Format 1 counted every label whole, and gave a tie to the side that the newest commit backed.
Such a result lasts while just those votes count, on the same scale, and no new one is ever made.
A line of `labels` has `rules` 2 where format 1 would have given another label or status.
"""

from collections.abc import Sequence
from functools import cache

import polars as pl

from lineage.history import rules
from lineage.history.read.class_names import each_as_now
from lineage.history.read.timeline import Timeline
from lineage.model.columns import DEPTH, RANK, Task, column_key
from lineage.model.frames import among, is_among, without
from lineage.model.kinds.base import kind_of
from lineage.store.commits import Commit

_RESULT = ["id", "label", "status"]
_SAME_COUNT = [*_RESULT, "votes", "agreeing", "annotators"]


def resolve_next(
    events: pl.DataFrame, task: Task, guidelines: Sequence[str], timeline: Timeline
) -> pl.DataFrame:
    """`rules.resolve` for the commit after `timeline`, with the `rules` of each line."""
    outcome = rules.resolve(events, task, guidelines)
    former = _otherwise_in_format_1(outcome, events, task, guidelines)
    kept = _recorded(former, events, task, guidelines, timeline)
    dropped = without(former, kept["id"])["id"]
    return _replaced(outcome, kept).with_columns(rules=pl.when(is_among(dropped)).then(2))


def resolve_stored(
    events: pl.DataFrame, task: Task, guidelines: Sequence[str], lines: pl.DataFrame
) -> pl.DataFrame:
    """`rules.resolve`, under the `rules` that each row's stored line names."""
    outcome = rules.resolve(events, task, guidelines)
    unmarked = without(outcome, lines.filter(pl.col("rules").is_not_null())["id"])
    return _replaced(outcome, _otherwise_in_format_1(unmarked, events, task, guidelines))


def _replaced(outcome: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([without(outcome, others["id"]), others]) if others.height else outcome


def _otherwise_in_format_1(
    outcome: pl.DataFrame, events: pl.DataFrame, task: Task, guidelines: Sequence[str]
) -> pl.DataFrame:
    """Format 1's outcome, for those rows of `outcome` where its label or status differs."""
    if kind_of(task).compromises:
        open_rows = outcome.filter(rules.LACKS_MAJORITY, pl.col("status").is_in(["voted", "tied"]))
    elif events[RANK].min() != events[RANK].max():  # it settled no tie within one commit
        open_rows = outcome.filter(status="tied")
    else:
        open_rows = outcome.clear()
    if open_rows.is_empty():
        return rules.no_outcome()
    former = rules.resolve(among(events, open_rows["id"]), task, guidelines, format=1)
    return former.join(open_rows, on=_RESULT, how="anti", nulls_equal=True)


def _recorded(
    former: pl.DataFrame,
    events: pl.DataFrame,
    task: Task,
    guidelines: Sequence[str],
    timeline: Timeline,
) -> pl.DataFrame:
    """Those of `former` that a version has had since their last counted vote, on this scale."""
    if former.is_empty() or not timeline.commits:
        return former.clear()
    # A line's place among these commits is its commit's rank, on either side of a merge.
    history = (
        timeline if timeline.ancestry == list(timeline.commits) else Timeline(timeline.ancestry)
    )
    lines = history.lines("labels", former["id"])
    names = [name for name in lines["task"].unique() if column_key(name) == column_key(task.name)]
    lines = lines.filter(pl.col("task").is_in(names))
    ids = pl.Series([commit.id for commit in history.commits], dtype=pl.String)
    labels = each_as_now(lines.with_columns(commit=ids[lines[DEPTH] - 1]), history.commits, task)
    lines = lines.with_columns(labels)

    # Most rows never had format 1's result, and need no closer look.
    unmarked = lines.filter(pl.col("rules").is_null())
    alike = unmarked.join(former, on=_SAME_COUNT, how="semi", nulls_equal=True)
    if alike.is_empty():
        return former.clear()

    votes = rules.counted_votes(among(events, alike["id"]), task, guidelines)
    lines = _since(lines, votes, history.commits, _last_reordering(timeline, task))
    same = lines.join(alike, on=["id", DEPTH], how="semi")
    # The first word on these votes decides: a later line may be about others that look alike.
    first = pl.col(DEPTH) == pl.col(DEPTH).min().over("id")
    settled = lines.filter(first, pl.col("rules").is_not_null())["id"]
    return without(among(former, same["id"]), settled)


def _since(
    lines: pl.DataFrame, votes: pl.DataFrame, commits: Sequence[Commit], reordered: int
) -> pl.DataFrame:
    """The lines from the first of `commits` that had all their row's `votes`, and today's scale.

    A vote that changed nothing wrote no line, so the one that stood then counts too.
    """
    # By rank, as bits: all that a commit is made of, and its line of first parents.
    ranks = {commit.id: rank for rank, commit in enumerate(commits, 1)}
    made_of, line = [0], [0]
    for rank, commit in enumerate(commits, 1):
        parents = [ranks[each] for each in commit.body.parents] or [0]
        made_of.append(1 << rank | made_of[parents[0]] | made_of[parents[-1]])
        line.append(1 << rank | line[parents[0]])

    @cache
    def first_with(needed: tuple[int, ...]) -> int | None:
        later, bits = range(max(*needed, reordered), len(made_of)), sum(1 << n for n in needed)
        return next((rank for rank in later if made_of[rank] & bits == bits), None)

    cast = votes.group_by("id").agg(pl.col(RANK).unique().sort())
    since = pl.Series([first_with(tuple(each)) for each in cast[RANK].to_list()], dtype=pl.Int64)
    lines = lines.join(cast.select("id", since=since).drop_nulls(), on="id")
    pairs = lines.select("since", DEPTH).unique()
    is_related = [bool(line[a] >> b & 1 or made_of[b] >> a & 1) for a, b in pairs.iter_rows()]
    lines = lines.join(pairs.filter(pl.Series(is_related, dtype=pl.Boolean)), pairs.columns, "semi")
    stood = pl.col(DEPTH).filter(pl.col(DEPTH) <= pl.col("since")).max().over("id")
    return lines.filter(pl.col(DEPTH) >= stood.fill_null(0))


def _last_reordering(timeline: Timeline, task: Task) -> int:
    """The rank of the last commit, the next included, whose scale is not that of a parent."""
    key, commits = column_key(task.name), timeline.ancestry

    def task_at(commit: Commit) -> Task | None:
        return next((t for t in commit.body.tasks if column_key(t.name) == key), None)

    if not kind_of(task).is_ordered:
        return 0
    tasks = {commit.id: task_at(commit) for commit in commits}
    heads = [each.id for each in (timeline.commits[-1], timeline.merging) if each]
    steps = [*((commit.body.parents, tasks[commit.id]) for commit in commits), (heads, task)]
    for rank, (parents, now) in reversed(list(enumerate(steps, 1))):
        earlier = filter(None, map(tasks.get, parents))
        if now and any(kind_of(now).is_reordered(was, now) for was in earlier):
            return rank
    return 0
