"""Whether commits change locked rows.

A row that joins or leaves a split changes it. A vote that leaves the label as it is does not.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from lineage.errors import LockedError, advice, counted, listed, quoted
from lineage.history.read.timeline import Timeline, reading_store
from lineage.history.records import locks
from lineage.history.write.outcome import Outcome
from lineage.model.frames import among
from lineage.model.record_kinds import LockBody
from lineage.model.records import Record
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction

_RELABELLED = pl.col("label").ne_missing(pl.col("old_label"))


class Breach(NamedTuple):
    message: str
    ids: tuple[str, ...]


def overridden(transaction: Transaction, timeline: Timeline, outcome: Outcome) -> bool:
    """Whether `outcome` changes locked rows, which is an error unless the writer said why."""
    problem = next(_problems(transaction.catalog, timeline, outcome), None)
    if problem and transaction.override_lock is None:
        way_out = "Pass" if timeline.merging else "Leave those rows out, or pass"
        hint = advice(
            "Nothing was committed.", "{way_out} {--override-lock} REASON.", way_out=way_out
        )
        error = LockedError(problem.message, hint)
        error.ids = problem.ids
        raise error
    return problem is not None


def breaches(catalog: Catalog, head: Commit, known: frozenset[str]) -> Iterator[Breach]:
    """The changes to locked rows in those versions of `head` that are not `known`.

    A lock cannot stop a commit on a clone that has not seen it, so it stops its push or merge.
    """
    if not (held := locks.in_force(catalog)):
        return
    new = [commit for commit in head.versions if commit.id not in known]
    overriding = [commit for commit in new if commit.body.lock_override]
    excused = {commit.id for commit in overriding}
    excused.update(*(commit.made_of for commit in overriding if len(commit.parents) > 1))
    excused.update(*(catalog.all_commits[id].made_of for id in catalog.remote_head_ids.values()))
    for lock in held:
        at = catalog.all_commits.get(lock.body["at"])
        for commit in new:
            if (
                len(commit.parents) == 1
                and commit.id not in excused
                and not (at and commit.id in at.made_of)
            ):
                ids, attributes = _written(commit, lock.body["column"])
                before = Timeline(commit.parents[0].line)
                yield from _described(f"{commit.version} changes", [lock], before, ids, attributes)


def _problems(catalog: Catalog, timeline: Timeline, outcome: Outcome) -> Iterator[Breach]:
    if not (held := locks.in_force(catalog)):
        return
    relabelled, attributes = outcome.labels.filter(_RELABELLED), outcome.revision.attributes
    ids = pl.concat([outcome.revision.rows["id"], relabelled["id"]])
    if timeline.merging:
        yield from breaches(catalog, timeline.merging, timeline.commits[-1].made_of)
        # What is left to check is what neither side had: the outcome of their united votes.
        theirs = Timeline(timeline.merging.line).lines("labels", relabelled["id"])
        theirs, cell = theirs.unique(["id", "task"], keep="last"), ["id", "task", "label"]
        ids = relabelled.join(theirs, on=cell, how="anti", nulls_equal=True).drop_nulls("label")[
            "id"
        ]
    yield from _described("this would change", held, timeline, ids, attributes)


def _written(commit: Commit, key: str) -> tuple[pl.Series, pl.DataFrame]:
    """The rows that a commit changes, and the attribute that it gives them."""
    timeline, since = Timeline(commit.line), commit.depth - 1
    rows = timeline.scan("rows", since=since).select("id")
    relabelled = timeline.scan("labels", since=since).filter(_RELABELLED).select("id")
    with reading_store():
        attributes = timeline.scan("attributes", [key], since).select("id", key).collect()
        return pl.concat([rows, relabelled]).collect()["id"], attributes


def _described(
    start: str,
    held: Sequence[Record[LockBody]],
    before: Timeline,
    ids: pl.Series,
    after: pl.DataFrame,
) -> Iterator[Breach]:
    old = before.cells("attributes", ids, sorted({lock.body["column"] for lock in held}))
    cells = pl.concat([old, among(after, ids)], how="diagonal")
    for column, value in ((lock.body["column"], lock.body["value"]) for lock in held):
        if len(changed := cells.filter(pl.col(column) == value)["id"].unique().sort()):
            rows = f"{counted(len(changed), 'row')} of the locked {column} {quoted(value)}"
            yield Breach(f"{start} {rows}: {listed(changed, len(changed))}", tuple(changed))
