"""Leak checks as the store records them. `schemas/v1/records/check.json` describes the record."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from lineage.model.records import Record
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

KIND = "check"
TABLE = "checks"


@dataclass(frozen=True)
class CheckedCorpus:
    name: str
    rows: int
    content_hash: str
    matched_rows: int


@dataclass(frozen=True)
class Check:
    """A leak check of `version`. `id` is None after a dry run.

    `rows` were checked: all of the version's, unless a condition `filtered` them. `recall` is the
    measured estimate, and None where the search was `exhaustive`.
    """

    id: str | None
    version: str
    time: datetime
    author: str
    message: str | None
    rows: int
    filtered: bool
    matched_rows: int
    exhaustive: bool
    recall: float | None
    corpora: tuple[CheckedCorpus, ...]
    settings: Mapping[str, Any]


def check_of(record: Record, commit: Commit) -> Check:
    body = record.body
    return Check(
        id=record.id,
        version=commit.version,
        time=record.time,
        author=record.author,
        message=record.message,
        rows=body["rows"],
        filtered=body["filtered"],
        matched_rows=body["matched_rows"],
        exhaustive=body["exhaustive"],
        recall=body["recall"] and body["recall"]["estimate"],
        corpora=tuple(
            CheckedCorpus(each["name"], each["rows"], each["content_hash"], each["matched_rows"])
            for each in body["corpora"]
        ),
        settings=body["settings"],
    )


def check_records(catalog: Catalog, commit: Commit) -> list[Record]:
    """The checks of one version, oldest first."""
    return [record for record in catalog.records(KIND) if record.body["commit"] == commit.id]
