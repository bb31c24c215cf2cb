"""Leak checks as the store records them. `schemas/v1/records/check.json` describes the record."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from lineage.model.display import Result
from lineage.model.record_kinds import CheckBody
from lineage.model.records import Record, filled
from lineage.store.commits import Commit


@dataclass(frozen=True)
class CheckedCorpus:
    name: str
    rows: int
    content_hash: str
    matched_rows: int


@dataclass(frozen=True)
class Check(Result):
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


def check_of(record: Record[CheckBody], commit: Commit) -> Check:
    recall = record.body["recall"] and record.body["recall"]["estimate"]
    corpora = tuple(filled(CheckedCorpus, each) for each in record.body["corpora"])
    return record.shown_as(Check, version=commit.version, recall=recall, corpora=corpora)
