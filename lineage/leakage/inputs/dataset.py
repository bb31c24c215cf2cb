"""The rows that are checked, which are held in memory."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import polars as pl

from lineage.errors import InputError, quoted
from lineage.formats.columns.known import Known
from lineage.formats.options import ReadOptions
from lineage.formats.readers import opened
from lineage.history.query.naming import version_or_data
from lineage.leakage.inputs.reading import CHOSEN, UNTIDIED, Input, file_input, version_input
from lineage.model import progress
from lineage.model.frames import are_distinct
from lineage.model.results import FileReading
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


@dataclass(frozen=True)
class CheckedRows:
    """`rows` has the columns of an `Input`'s batch but `untidied`. A file has no `commit`."""

    name: str
    rows: pl.DataFrame
    untidied: pl.Series
    commit: Commit | None
    text_columns: tuple[str, ...]
    read: tuple[FileReading, ...]
    notes: tuple[str, ...] = ()

    def described(self) -> dict[str, Any]:
        """The fields of a report that say what was checked."""
        return {
            "source": self.name,
            "version": self.commit and self.commit.version,
            "dataset_hash": self.commit and self.commit.body.dataset_hash,
            "rows": self.rows.height,
            "empty_rows": int((self.rows["text"] == "").sum()),
        }


def load_dataset(
    catalog: Catalog, source: Any, where: str | None, options: ReadOptions, extras: Sequence[str]
) -> CheckedRows:
    given = version_or_data(catalog, source)
    if isinstance(given, Commit):
        version = version_input(given.version, catalog, given, options, extras, where)
        rows, _ = _rows(version, where)
        untidied = rows.drop_in_place(UNTIDIED)
        return CheckedRows(version.name, rows, untidied, given, version.columns["text"], ())
    file = _as_the_store_reads(opened(given, options), catalog, options, extras, where)
    rows, records = _rows(file, where)
    rows, read = _one_line_a_row(rows, file.name), (FileReading(file.name, records, file.columns),)
    untidied = rows.drop_in_place(UNTIDIED)
    return CheckedRows(file.name, rows, untidied, None, file.columns["text"], read, file.notes)


def _as_the_store_reads(
    data: Any, catalog: Catalog, options: ReadOptions, extras: Sequence[str], where: str | None
) -> Input:
    """By the column names that the store remembers, unless the file has nothing to do with it."""
    if catalog.commits:
        known = Known(catalog.commits[-1].body.columns, catalog.column_names)
        with suppress(InputError):
            return file_input(data, options, known, extras, where=where)
    return file_input(data, options, Known(), extras, where=where)


def _rows(source: Input, where: str | None) -> tuple[pl.DataFrame, int]:
    """The rows chosen, and how many were read."""
    batches, records = [], 0
    with progress.step(f"Reading {source.name}") as advance:
        for batch in source.batches():
            batches.append(batch.filter(CHOSEN).drop(CHOSEN) if CHOSEN in batch.columns else batch)
            records += batch.height
            advance(batch.height)
    if not any((batch["text"] != "").any() for batch in batches):
        meeting = "" if where is None else f" where {where}"
        raise InputError(
            f"{source.name} has no row with any text{meeting}", "There is nothing to check."
        )
    return pl.concat(batches, rechunk=True), records


def _one_line_a_row(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """A file of votes repeats each row. Where they differ, it has no one label."""
    if are_distinct(rows["id"]):
        return rows
    label = pl.when(pl.col("label").drop_nulls().n_unique() == 1).then(pl.col("label").max())
    rows = rows.with_columns(label.over("id")).filter(pl.struct("id", "text").is_first_distinct())
    repeated = rows["id"].filter(rows["id"].is_duplicated())
    if len(repeated):
        raise InputError(
            f"{name} gives the id {quoted(repeated[0])} to different texts",
            "Give every row its own id, or name the columns that tell rows apart with --id.",
        )
    return rows
