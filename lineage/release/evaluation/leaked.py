"""Which rows leaked, by the store's recorded checks or by a file that `leak -o` wrote."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from lineage.errors import InputError, counted, listed
from lineage.formats.predictions.probabilities import ids_in
from lineage.formats.readers import open_table
from lineage.release.evaluation.submission import respelled_ids
from lineage.release.known_leaks import known_leaks
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


@dataclass(frozen=True)
class Leaked:
    """`rows` tells for each id whether it leaked."""

    source: str
    rows: pl.Series
    unchecked_rows: int | None = None
    warnings: tuple[str, ...] = ()


def by_file(data: Any, ids: pl.Series, everyone: pl.Series) -> Leaked:
    table, _ = open_table(data, {})
    keys = set(table.columns)
    if not (keys >= {"id", "corpus_id"} or keys <= {"id"}):
        raise InputError(
            f"{table.name} is not a list of leaked rows: its columns are "
            f"{listed(table.columns.values(), most=20)}",
            "Give the file that `lineage leak -o` wrote, or one with the column id alone.",
        )
    named = pl.concat([ids.clear(), *(ids_in(table, each, ["id"]) for each in table.batches())])
    unknown = named.filter(~named.is_in(everyone.implode())).unique().sort()
    unnamed = ids.filter(~ids.is_in(named.implode()))
    if cause := next(respelled_ids(unnamed, unknown), None):  # those rows would count as clean
        raise InputError(f"{table.name} spells the ids of leaked rows in another way", cause)
    warning = f"{table.name} names {counted(len(unknown), 'id')} that the version lacks"
    warnings = (f"{warning}: {listed(unknown, len(unknown))}.",) if len(unknown) else ()
    return Leaked(table.name, ids.is_in(named.implode()), warnings=warnings)


def by_checks(catalog: Catalog, commit: Commit, ids: pl.Series) -> Leaked | None:
    checks = list(known_leaks(catalog, commit, ids))
    if not checks:
        return None
    leaked = checked = ids.is_in(pl.concat(each.matches["id"] for each in checks).implode())
    for each in checks:
        if not each.record.body["filtered"]:
            checked = checked | each.same_text
    return Leaked(counted(len(checks), "recorded check"), leaked, int((~checked).sum()))
