"""Look up which of a version's rows the recorded leak checks matched."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import polars as pl

from lineage.history.read.timeline import Timeline
from lineage.history.records.record_tables import table_of
from lineage.model.frames import aligned, among
from lineage.model.record_kinds import CHECK, CheckBody
from lineage.model.records import Record
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


@dataclass(frozen=True)
class KnownLeaks:
    """A check of `version`. `same_text` tells for each id whether it had the same text there.

    `matches` are the check's lines for those that did.
    """

    record: Record[CheckBody]
    version: str
    same_text: pl.Series
    matches: pl.DataFrame


def known_leaks(catalog: Catalog, commit: Commit, ids: pl.Series) -> Iterator[KnownLeaks]:
    """Oldest first. A check of any version or branch speaks for the texts that it saw."""

    @cache
    def texts(commit_id: str) -> pl.Series:
        rows = Timeline.at(catalog, catalog.all_commits[commit_id]).rows()
        return aligned(ids, rows)["text_hash"]

    for record in catalog.records(CHECK):
        if checked := catalog.all_commits.get(record.body["commit"]):
            same_text = (texts(checked.id) == texts(commit.id)).fill_null(False)
            matches = among(table_of(catalog, record), ids.filter(same_text))
            yield KnownLeaks(record, checked.version, same_text, matches)
