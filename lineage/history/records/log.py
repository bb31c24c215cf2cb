"""Versions, as `log` lists them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from lineage.model.display import Result
from lineage.model.records import Counts, SourceFile
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


@dataclass(frozen=True)
class Version(Result):
    """`counts` compares it with the first of its `parents`. `reverts` names what it undid.

    `operation` is the command that made it, with its `settings`. `lock_override` is the reason for
    which it changed locked rows. `time` is the date that it was given, or else `recorded`.
    """

    version: str
    commit: str
    time: datetime
    recorded: datetime
    author: str
    message: str | None
    tags: tuple[str, ...]
    guidelines: tuple[str, ...]
    dataset_hash: str
    rows: int
    votes: int
    counts: Counts
    sources: tuple[SourceFile, ...]
    reverts: tuple[str, ...]
    parents: tuple[str, ...]
    operation: str
    settings: Mapping[str, Any]
    lock_override: str | None


def version_of(catalog: Catalog, commit: Commit) -> Version:
    record, body = commit.record, commit.body
    return Version(
        version=commit.version,
        commit=commit.id,
        time=commit.time,
        recorded=record.time,
        author=record.author,
        message=record.message,
        tags=catalog.tags_of(commit),
        guidelines=body.guidelines,
        dataset_hash=body.dataset_hash,
        rows=body.rows,
        votes=body.events.get("vote", 0),
        counts=body.counts,
        sources=body.sources,
        reverts=tuple(catalog.all_commits[id].version for id in body.reverts),
        parents=tuple(parent.version for parent in commit.parents),
        operation=body.operation,
        settings=body.settings,
        lock_override=body.lock_override,
    )
