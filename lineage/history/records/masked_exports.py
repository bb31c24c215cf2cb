"""Masked exports as the store records them. `schemas/v1/records/masking.json` describes the record.

It says where each mask stood, so that a commit can work out what annotators were shown.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from lineage.history.read.timeline import Timeline
from lineage.history.records.record_tables import table_of
from lineage.model.columns import DEPTH
from lineage.model.record_kinds import MASKING
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.store import Store
from lineage.store.transaction import Transaction

BUILT_IN = ("PHONE", "EMAIL", "CARD", "IP_ADDRESS")
MARKS = pl.Schema(
    {"id": pl.String, "column": pl.String, "start": pl.Int64, "end": pl.Int64, "kind": pl.String}
)


@dataclass(frozen=True)
class MaskedRows:
    """What an export did: it searched `columns` of `rows` rows for `kinds`, and hid `marks`."""

    rows: int
    columns: tuple[str, ...]
    kinds: tuple[str, ...]
    regions: tuple[str, ...]
    marks: pl.DataFrame

    @property
    def counts(self) -> dict[str, int]:
        found = dict(self.marks["kind"].value_counts().iter_rows())
        return {kind: found.get(kind, 0) for kind in self.kinds}


@dataclass(frozen=True)
class Masking:
    """A masked export of `version`. `masks` counts each kind that was looked for."""

    version: str
    time: datetime
    rows: int
    masked_rows: int
    masks: Mapping[str, int]
    regions: tuple[str, ...]


def record(transaction: Transaction, commit: Commit, done: MaskedRows) -> None:
    """Record a masked export, unless it is on record already."""
    body = {
        "commit": commit.id,
        "rows": done.rows,
        "masked_rows": done.marks["id"].n_unique(),
        "columns": sorted(done.columns),
        "regions": list(done.regions),
        "masks": [
            {"name": name, "kind": "built-in" if name in BUILT_IN else "pattern", "count": count}
            for name, count in done.counts.items()
        ],
    }
    catalog, marks = transaction.catalog, done.marks.sort("id", "column", "start")
    for earlier in catalog.records(MASKING):
        if earlier.body == body and table_of(catalog, earlier).equals(marks):
            return
    transaction.add(MASKING, body, marks)


def maskings(catalog: Catalog, commit: Commit) -> list[Masking]:
    """List the masked exports of `commit` and of the versions before it, oldest first."""
    versions = {each.id: each.version for each in commit.versions}
    return [
        Masking(
            versions[each.body["commit"]],
            each.time,
            each.body["rows"],
            each.body["masked_rows"],
            {mask["name"]: mask["count"] for mask in each.body["masks"]},
            tuple(each.body["regions"]),
        )
        for each in catalog.records(MASKING)
        if each.body["commit"] in versions
    ]


@dataclass(frozen=True)
class ShownMasks:
    """All the masks that exports showed. `kinds` has those of rows that were erased since, too.

    `lines` has the marks, with their `export`'s number and `DEPTH`, by the timeline that holds
    their cells: an export of one branch may well be committed to another.
    `searched` has the kinds that were looked for in each column.
    """

    kinds: Sequence[str] = ()
    lines: Sequence[tuple[Timeline, pl.DataFrame]] = ()
    searched: Mapping[str, set[str]] = field(default_factory=dict)


def masks_shown(timeline: Timeline) -> ShownMasks:
    (masks,) = MASKING.folders
    if not (timeline.commits and (timeline.commits[0].folder / masks).is_dir()):
        return ShownMasks()
    catalog = Store(timeline.commits[0].folder).catalog()
    own, lines = {commit.id for commit in timeline.commits}, dict[str | None, list[pl.DataFrame]]()
    records, searched = catalog.records(MASKING), dict[str, set[str]]()
    for number, each in enumerate(records):
        for key in each.body["columns"]:
            searched.setdefault(key, set()).update(mask["name"] for mask in each.body["masks"])
        if commit := catalog.all_commits.get(each.body["commit"]):
            marks = table_of(catalog, each).with_columns(export=number, **{DEPTH: commit.depth})
            lines.setdefault(None if commit.id in own else commit.id, []).append(marks)
    return ShownMasks(
        sorted({mask["name"] for each in records for mask in each.body["masks"] if mask["count"]}),
        [
            (timeline if id is None else Timeline(catalog.all_commits[id].line), pl.concat(parts))
            for id, parts in lines.items()
        ],
        searched,
    )
