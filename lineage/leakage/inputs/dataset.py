"""The rows that are checked, which are held in memory."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from lineage.errors import InputError, NotFoundError, UsageError, quoted
from lineage.formats.arrow.parquet import parquet_schema
from lineage.formats.columns.known import Known
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions
from lineage.formats.readers import opened
from lineage.history.query.naming import version_named, version_or_data
from lineage.leakage.inputs.corpus_files import files_in, files_matching
from lineage.leakage.inputs.fields import DOCUMENT, UNTIDIED, Use
from lineage.leakage.inputs.reading import CHOSEN, Input, file_input, version_input
from lineage.model import progress
from lineage.model.columns import LINE
from lineage.model.frames import are_distinct
from lineage.model.results import FileReading
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

BENCHMARK = "benchmark"
_SPLIT_OR_NUMBER = re.compile(
    r"(train|validation|valid|val|dev|test)(_(mis)?matched)?|-[0-9][-\w]*"
)


@dataclass(frozen=True)
class CheckedRows:
    """`rows` has the columns of an `Input`'s batch but `UNTIDIED` and `LINE`, and `BENCHMARK`.

    That names each row's file or version. Files have no `commit`.
    """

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
    catalog: Catalog,
    source: Any,
    where: str | None,
    options: ReadOptions,
    extras: Sequence[str],
    use: Use = "whole",
) -> CheckedRows:
    """The rows of one version, file or table."""
    given = version_or_data(catalog, source)
    if isinstance(given, Commit):
        version = version_input(given.version, catalog, given, options, use, extras, where)
        rows, _ = _rows(version, where)
        untidied = rows.drop_in_place(UNTIDIED)
        return CheckedRows(version.name, rows, untidied, given, version.joined, ())
    file = _as_the_store_reads(opened(given, options), catalog, options, use, extras, where)
    rows, records = _rows(file, where)
    rows, read = _one_line_a_row(rows, file.name), (FileReading(file.name, records, file.columns),)
    untidied = rows.drop_in_place(UNTIDIED)
    return CheckedRows(file.name, rows, untidied, None, file.joined, read, file.notes)


def load_benchmarks(
    catalog: Catalog, source: Any, where: str | None, options: ReadOptions, use: Use
) -> CheckedRows:
    """As `load_dataset`, or the rows of several files, folders and globs, each read by itself."""
    given = list(source) if isinstance(source, list | tuple) else [source]
    sources, warnings = row_sources(catalog, given, options)
    parts = [load_dataset(catalog, each, where, options, (), use) for each in sources]
    if len(parts) > 1 and any(part.commit for part in parts):
        raise UsageError("a version is checked by itself", "Check the others in a second run.")
    if len({part.name for part in parts}) < len(parts):
        raise UsageError(
            "several tables have no names to tell them apart", "Join them, or save them."
        )
    first, is_one = parts[0], len(parts) == 1
    return CheckedRows(
        first.name if is_one else ", ".join(map(_name_of, given)),
        pl.concat([part.rows for part in parts], rechunk=True),
        pl.concat([part.untidied for part in parts]),
        first.commit,
        first.text_columns if is_one else (),
        tuple(reading for part in parts for reading in part.read),
        (*warnings, *(note for part in parts for note in part.notes)),
    )


def row_sources(
    catalog: Catalog, given: Sequence[Any], options: ReadOptions
) -> tuple[list[Any], list[str]]:
    """`given` with each folder and glob replaced by its files, and warnings about any left out."""
    if not given:
        raise UsageError("there are no rows to check", "Name a file, a folder or a version.")
    sources: dict[object, Any] = {}
    warnings = []
    for each in given:
        if not isinstance(each, str | os.PathLike):
            sources[id(each)] = each
            continue
        files: Sequence[Any] = [each]
        name, left_out = os.fspath(each), list[str]()
        is_version = isinstance(each, str) and version_named(catalog, name)
        if name and not is_version and Path(name).is_dir():
            files, left_out = files_in(Path(name), options, "--")
            if options.get("format") == "huggingface" or _are_one_dataset(Path(name), files):
                files, left_out = [each], []
        elif not is_version and set(name) & set("*?[") and not Path(name).exists():
            with suppress(NotFoundError):
                files, left_out = files_matching(name, options, "--")
        for file in files:
            sources.setdefault(Path(file).resolve(), file)
        warnings += left_out
    return list(sources.values()), warnings


def _are_one_dataset(folder: Path, files: Sequence[Path]) -> bool:
    """As the Hugging Face Hub keeps one: Parquet files that differ only in split and number."""
    if any(file.suffix != ".parquet" for file in files):
        return False
    names = {_SPLIT_OR_NUMBER.sub("", str(file.relative_to(folder))) for file in files}
    return len(names) == 1 and len({tuple(parquet_schema(Source(f)).names) for f in files}) == 1


def _name_of(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "a table"


def _as_the_store_reads(
    data: Any,
    catalog: Catalog,
    options: ReadOptions,
    use: Use,
    extras: Sequence[str],
    where: str | None,
) -> Input:
    """By the column names that the store remembers, unless the file has nothing to do with it."""
    if catalog.commits:
        known = Known(catalog.commits[-1].body.columns, catalog.column_names)
        with suppress(InputError):
            if (file := file_input(data, options, known, use, extras, where=where)).fields.texts:
                return file
    return file_input(data, options, Known(), use, extras, where=where)


def _rows(source: Input, where: str | None) -> tuple[pl.DataFrame, int]:
    """The rows chosen, and how many were read."""
    batches, records = [], 0
    with progress.step(f"Reading {source.name}") as advance:
        for batch in source.batches():
            if batch["id"].has_nulls():
                place = (
                    f"{source.name}, {source.unit} {batch[LINE].filter(batch['id'].is_null())[0]}"
                )
                raise InputError(f"{place}: the id is empty", "Give every row an id.")
            batches.append(batch.filter(CHOSEN).drop(CHOSEN) if CHOSEN in batch.columns else batch)
            records += batch.height
            advance(batch.height)
    if not any((batch["text"] != "").any() for batch in batches):
        if where is None and records:
            raise source.no_text("no row with any text", "--")
        meeting = "" if where is None else f" where {where}"
        raise InputError(
            f"{source.name} has no row with any text{meeting}", "There is nothing to check."
        )
    rows = pl.concat(batches, rechunk=True).drop(LINE)
    return rows.with_columns(pl.lit(source.name).alias(BENCHMARK)), records


def _one_line_a_row(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """A file of votes repeats each row. Where they differ, it has no one label."""
    if are_distinct(rows["id"]):
        return rows
    label = pl.when(pl.col("label").drop_nulls().n_unique() == 1).then(pl.col("label").max())
    # A row's lines may each have another answer, and all of those are searched.
    document = pl.col(DOCUMENT).unique(maintain_order=True).str.join("\n")
    untidied = pl.when(pl.col(DOCUMENT).n_unique() == 1).then(UNTIDIED)
    rows = rows.with_columns(each.over("id") for each in (label, document, untidied))
    rows = rows.filter(pl.struct("id", "text").is_first_distinct())
    repeated = rows["id"].filter(rows["id"].is_duplicated())
    if len(repeated):
        raise InputError(
            f"{name} gives the id {quoted(repeated[0])} to different texts",
            "Give every row its own id, or name the columns that tell rows apart with --id.",
        )
    return rows
