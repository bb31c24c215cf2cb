"""Erasing rows from every version: the one exception to a store that only grows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from lineage.errors import NotFoundError, UsageError, counted, listed
from lineage.history.commit import prepared
from lineage.history.outcome import settle
from lineage.history.recorded_models import models_using
from lineage.history.removal import removal
from lineage.history.scrubbing import scrub
from lineage.history.timeline import Timeline, reading_store
from lineage.model.columns import DEPTH
from lineage.model.frames import is_among
from lineage.model.hashing import NO_TEXT
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction, checked_text


@dataclass(frozen=True)
class Erasure:
    """`version` removes the rows, and is None if the newest version did not have them.

    `versions` had one of the rows, and `models` were trained or tested on one. `files` counts the
    files rewritten or deleted.
    """

    ids: tuple[str, ...]
    already_erased: tuple[str, ...]
    version: str | None
    commit: str | None
    versions: tuple[str, ...]
    models: tuple[str, ...]
    files: int
    warnings: tuple[str, ...]
    dry_run: bool


def erase(transaction: Transaction, names: Sequence[str], reason: str | None) -> Erasure:
    catalog = transaction.catalog
    catalog.resolve("HEAD")
    if not names or (reason := checked_text(reason, "the reason")) is None:
        raise UsageError("an erasure needs the ids of rows and a reason")
    given = sorted({checked_text(name, "an id") or "" for name in names})
    ids = pl.Series("id", given, dtype=pl.String)
    everywhere = Timeline(tuple(catalog.all_commits.values()))
    lines = everywhere.lines("rows", ids)
    if unknown := sorted(set(given) - set(lines["id"]) - catalog.erased_ids):
        raise NotFoundError(
            f"no version has ever had the row {listed(unknown)}", "Nothing was erased."
        )

    removals = _removals(transaction, ids, reason)
    commit = removals.get(catalog.branch)
    erasure = scrub(transaction, catalog, given, reason)
    result = Erasure(
        ids=tuple(id for id in given if id not in catalog.erased_ids),
        already_erased=tuple(id for id in given if id in catalog.erased_ids),
        version=commit.version if commit else None,
        commit=commit.id if commit and not transaction.dry_run else None,
        versions=tuple(_versions_having(everywhere, lines)),
        models=tuple(models_using(catalog, ids)),
        files=len(erasure.body["rewritten"] + erasure.body["discarded"]) if erasure else 0,
        warnings=tuple(_copies(everywhere, lines)),
        dry_run=transaction.dry_run,
    )
    # Before, so that no kill leaves it behind; after, for what was cached meanwhile.
    transaction.clear_cache()
    records = {each.id: each.record for each in removals.values()}
    if records or erasure:
        heads = {branch: each.id for branch, each in removals.items()}
        transaction.publish(*records.values(), *([erasure] if erasure else []), heads=heads)
    transaction.clear_cache()
    return result


def _removals(transaction: Transaction, ids: pl.Series, reason: str) -> dict[str, Commit]:
    """A commit for each branch that has one of the rows. Branches at one commit stay together."""
    made: dict[str, Commit | None] = {}
    heads = {name: id for name, id in transaction.catalog.head_ids.items() if "/" not in name}
    for branch, head in heads.items():
        if head not in made:
            catalog = replace(transaction.catalog, chosen_branch=branch)
            timeline = Timeline.of(catalog).narrowed(ids)
            draft = removal(timeline, catalog.tasks, ids, transaction.stamp.author, reason)
            outcome = settle(timeline, draft, transaction.stamp).made_by("erase")
            removes = outcome.body.counts.removed
            made[head] = prepared(transaction, timeline, outcome) if removes else None
    return {branch: commit for branch, head in heads.items() if (commit := made[head])}


def _versions_having(timeline: Timeline, lines: pl.DataFrame) -> Iterator[str]:
    step = pl.col("change").replace_strict({"added": 1, "removed": -1}, default=0)
    gained = dict(lines.group_by(DEPTH).agg(step.sum()).iter_rows())
    present: dict[str, int] = {}
    for place, commit in enumerate(timeline.commits, 1):
        present[commit.id] = gained.get(place, 0) + sum(present[p.id] for p in commit.parents[:1])
        if present[commit.id]:
            yield commit.version


def _copies(timeline: Timeline, lines: pl.DataFrame) -> Iterator[str]:
    texts = lines.filter(pl.col("text_hash") != NO_TEXT)["text_hash"]
    others = timeline.scan("rows").filter(
        pl.col("text_hash").is_in(texts.implode()),
        ~is_among(pl.concat([lines["id"], timeline.erased])),
    )
    with reading_store():
        ids = others.select("id").collect()["id"].unique().sort()
    if len(ids):
        yield (
            f"The same text stands, or once stood, in {counted(len(ids), 'other row')}: "
            f"{listed(ids, len(ids), most=20)}. It stays there unless you erase those too."
        )
