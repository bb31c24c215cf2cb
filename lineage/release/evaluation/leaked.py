"""Which rows leaked, by the store's recorded checks or by a file that `leak -o` wrote."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import polars as pl

from lineage.errors import InputError, counted, listed
from lineage.formats.probabilities import ids_in
from lineage.formats.readers import open_table
from lineage.history.recorded_checks import KIND, TABLE
from lineage.history.timeline import Timeline, reading_store
from lineage.model.frames import aligned
from lineage.store.catalog import Catalog, Commit, path_of


@dataclass(frozen=True)
class Leaked:
    """`rows` tells for each id whether it leaked."""

    source: str
    rows: pl.Series
    unchecked_rows: int | None = None
    warnings: tuple[str, ...] = ()


def by_file(data: Any, ids: pl.Series, everyone: pl.Series) -> Leaked:
    table, _ = open_table(data, {})
    if table.columns and not (
        {"id", "corpus_id"} <= set(table.columns) or [*table.columns] == ["id"]
    ):
        raise InputError(
            f"{table.name} is not a list of leaked rows: its columns are "
            f"{listed(table.columns.values(), most=20)}",
            "Give the file that `lineage leak -o` wrote, or one with the column id alone.",
        )
    named = pl.concat([ids.clear(), *(ids_in(table, each, ["id"]) for each in table.batches())])
    unknown = named.filter(~named.is_in(everyone.implode())).unique().sort()
    warning = f"{table.name} names {counted(len(unknown), 'id')} that the version lacks"
    warnings = (f"{warning}: {listed(unknown, len(unknown))}.",) if len(unknown) else ()
    return Leaked(table.name, ids.is_in(named.implode()), warnings=warnings)


def by_checks(catalog: Catalog, commit: Commit, ids: pl.Series) -> Leaked | None:
    """A check of any version speaks for the rows whose text is still the one that it saw."""
    commits = {each.id: each for each in catalog.commits}
    records = [record for record in catalog.records(KIND) if record.body["commit"] in commits]
    if not records:
        return None

    @cache
    def texts(commit_id: str) -> pl.Series:
        return aligned(ids, Timeline.at(catalog, commits[commit_id]).rows())["text_hash"]

    leaked = checked = pl.repeat(False, len(ids), eager=True)
    for record in records:
        same_text = (texts(record.body["commit"]) == texts(commit.id)).fill_null(False)
        for file in (file for file in record.files if file.table == TABLE):
            path = path_of(catalog.path, file)
            with reading_store():
                found = pl.read_parquet(path, columns=["id"], glob=False, hive_partitioning=False)
            leaked = leaked | (same_text & ids.is_in(found["id"].implode()))
        if not record.body["filtered"]:
            checked = checked | same_text
    source = counted(len(records), "recorded check")
    return Leaked(source, leaked, int((~checked & ~leaked).sum()))
