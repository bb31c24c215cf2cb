"""Class balance and agreement, version by version along a branch's own line."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from lineage.history.query.memo import Memo
from lineage.history.query.past_votes import PastVotes
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.columns import DEPTH, Task, column_key, keys_of
from lineage.model.display import Result
from lineage.model.kinds.base import class_names, kind_of
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

# Agreement is measured afresh at each version, so a long or large history is measured at intervals.
_MOST_MEASURED, _FEWEST_MEASURED, _VOTES_TO_READ = 64, 8, 4_000_000


@dataclass(frozen=True)
class Balance:
    """`labelled` rows have a label. `classes` counts them by class, where labels have classes.

    A row counts once for each class of its set, and for each type among its spans.
    """

    version: str
    labelled: int
    classes: Mapping[str, int]


@dataclass(frozen=True)
class Agreement:
    """As `agreement` gives it, on the `rows` that have two votes or more.

    Spans have `span_f1` in place of alpha.
    """

    version: str
    rows: int
    alpha: float | None
    interval: tuple[float, float] | None
    span_f1: float | None = None


@dataclass(frozen=True)
class Trend(Result):
    """Oldest first. `agreement` has versions that changed the votes: some of them, if many did."""

    task: str
    balance: tuple[Balance, ...]
    agreement: tuple[Agreement, ...]


# What a commit adds to each class's rows; None stands for all labelled rows.
_Step = Counter[str | None]
_Measured = tuple[int, float | None, tuple[float, float] | None, float | None]
_steps = Memo[_Step](2_000_000, lambda step: len(step) + 10)
_measured = Memo[_Measured](4096)
_evident = Memo[bool](256)


def trend(catalog: Catalog, commit: Commit, task: Task, with_agreement: bool) -> Trend:
    read: dict[int, _Step] = {}

    def step_of(each: Commit) -> _Step:
        """The first commit that is new to the memo reads those after it too."""
        if each.depth not in read:
            read.update(_steps_from(catalog, commit, task, each.depth))
        return read[each.depth]

    balance, rows = [], Counter[str | None]()
    for each in commit.line:
        rows.update(_steps.get(catalog, (each.id, task), partial(step_of, each)))
        classes = {name: n for name, n in rows.items() if n and name is not None}
        balance.append(Balance(each.version, rows[None], classes))
    agreement, votes = [], PastVotes(catalog, commit, task)
    aliases, is_scale = tuple(catalog.aliases.items()), partial(_is_scale, votes, commit, task)
    for each in reversed(_to_measure(commit.line, task)) if with_agreement else ():
        # The newest votes say whether it is a scale, so that every alpha is of one level.
        is_evident = _evident.get(catalog, (commit.id, task, aliases), is_scale)
        key = (each.id, task, aliases, is_evident)
        figures = _measured.get(catalog, key, partial(_measure, votes, each, task, is_evident))
        agreement.append(Agreement(each.version, *figures))
    return Trend(task.name, tuple(balance), tuple(reversed(agreement)))


def _steps_from(catalog: Catalog, commit: Commit, task: Task, first: int) -> dict[int, _Step]:
    lines = Timeline.at(catalog, commit).scan("labels", since=first - 1)
    lines = lines.filter(pl.col("task") == task.name)
    with reading_store():
        moves = lines.group_by(DEPTH, "old_label", "label").len().collect()
    steps = {depth: _Step() for depth in range(first, commit.depth + 1)}
    for side, sign in (("label", 1), ("old_label", -1)):
        labelled = moves.drop_nulls(side).select(DEPTH, "len", name=side)
        parts = [labelled.with_columns(name=pl.lit(None, pl.String))]
        if kind_of(task).classifies or kind_of(task).marks_text:
            named = labelled.with_columns(name=class_names(labelled["name"], task).list.unique())
            parts.append(named.explode("name").drop_nulls("name"))
        for depth, name, rows in pl.concat(parts).group_by(DEPTH, "name").sum().sort("name").rows():
            steps[depth][name] += sign * rows
    return steps


def _to_measure(line: Sequence[Commit], task: Task) -> list[Commit]:
    """The stride is a power of two, so that a new version leaves most of the choice as it was."""
    changing, votes = [], 0
    for commit in line:
        body = commit.body
        votes += body.events.get("vote", 0)
        if merges := len(commit.parents) > 1:
            votes = sum(each.body.events.get("vote", 0) for each in commit.versions)
        recounts = any(body.events.get(kind) for kind in ("vote", "retract", "restore", "remap"))
        moves_rows = body.counts.removed or body.counts.added or body.aliases is not None
        has_task = column_key(task.name) in keys_of(body.columns, "label")
        if votes and has_task and (recounts or moves_rows or merges):
            changing.append(commit)
    most, stride = min(_MOST_MEASURED, max(_FEWEST_MEASURED, _VOTES_TO_READ // max(1, votes))), 1
    while len(changing) > most * stride:
        stride *= 2
    return [*changing[:-1:stride], *changing[-1:]]


def _is_scale(votes: PastVotes, commit: Commit, task: Task) -> bool:
    from lineage.quality.agreement.steps import shows_scale

    return shows_scale(task, votes.latest(commit))


def _measure(votes: PastVotes, commit: Commit, task: Task, is_evident: bool) -> _Measured:
    from lineage.quality.agreement.measure import panel_of

    panel, _ = panel_of(votes.latest(commit), task, is_evident)
    rows, alpha = len(panel.ids), panel.alpha
    if alpha:
        return rows, alpha.value, alpha.interval(), None
    return rows, None, None, panel.figures().span_f1 if panel.kind.marks_text else None
