"""Exporting the rows that a leak check looked at and did not match."""

import os
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from lineage.errors import InputError, UsageError, quoted
from lineage.formats.copies.copying import copy_records
from lineage.formats.files.targets import is_folder_name, outside_stores
from lineage.formats.options import ReadOptions, checked
from lineage.formats.readers import open_table
from lineage.formats.tables.cells import joined_ids
from lineage.formats.tables.table import Table
from lineage.formats.writers import output_format
from lineage.history.query import export
from lineage.leakage.acting.checks import checked_commit
from lineage.leakage.inputs.dataset import row_sources
from lineage.leakage.results import LeakReport, of_leak
from lineage.model.columns import LINE, column_key
from lineage.model.frames import aligned
from lineage.store.store import Store

Target = str | os.PathLike[str] | BinaryIO


def export_clean(
    store: Store, report: LeakReport, target: Target, data: Any, options: ReadOptions
) -> int:
    if of_leak(report).version is None:
        return _export_files(store, report, target, data, checked(options))
    catalog = store.catalog()
    clean = export.Selection(ids=report.nearest.filter(~pl.col("matched"))["id"])
    commit = checked_commit(catalog, report)
    return export.export(catalog, commit, target, clean, output_format(target)).rows


def _export_files(
    store: Store, report: LeakReport, target: Target, data: Any, options: ReadOptions
) -> int:
    """The rows of a folder, a glob or several files go to a folder, each file under its name."""
    if data is None:
        raise UsageError(
            f"the check was of {quoted(report.source)}, which the report does not hold",
            "Pass the same file or table as `source`.",
        )
    given = list(data) if isinstance(data, list | tuple) else [data]
    sources, _ = row_sources(store.catalog(), given, options)
    if len(sources) != len(report.benchmarks):
        raise InputError(f"{report.source} is not what was checked", "Check it again.")
    is_name = isinstance(target, str | os.PathLike)
    if len(sources) == 1 and not (is_name and is_folder_name(str(target))):
        return _export_file(report, 0, target, sources[0], options)
    if not (is_name and is_folder_name(str(target))) or not all(
        isinstance(each, str | os.PathLike) for each in sources
    ):
        raise UsageError("the clean rows of several files go to a folder", "Name one, as clean/.")
    paths = [Path(each).absolute() for each in sources]
    root = os.path.commonpath([os.path.normpath(path.parent) for path in paths])
    targets = [outside_stores(Path(str(target), os.path.relpath(path, root))) for path in paths]
    if not {path.resolve() for path in paths}.isdisjoint(targets):
        raise UsageError(f"{target} would overwrite the files that were checked", "Name another.")
    written = 0
    for number, (source, path) in enumerate(zip(sources, targets, strict=True)):
        path.parent.mkdir(parents=True, exist_ok=True)
        written += _export_file(report, number, path, source, options)
    return written


def _export_file(
    report: LeakReport, number: int, target: Target, data: Any, options: ReadOptions
) -> int:
    """Every column of the file's clean records, under the file's own names and with their types."""
    table, source = open_table(data, options)
    lines = _clean_lines(report, number, table)
    copy_records(data if source is None else source, options, table, lines, target)
    return len(lines)


def _clean_lines(report: LeakReport, number: int, table: Table) -> pl.Series:
    reading, first = report.read[number], sum(each.rows for each in report.benchmarks[:number])
    if table.layout is not None:
        raise UsageError(
            f"{table.name} is a labelling tool's export, and a copy would lose most of its answers",
            "Commit it, and check the version.",
        )
    id_keys = [column_key(name) for name in reading.columns.get("id", ())]
    changed = InputError(f"{table.name} is not what was checked", "Check it again.")
    if not set(id_keys) <= table.columns.keys():
        raise changed
    lines = [pl.Series(LINE, dtype=pl.Int64)]
    done, known = 0, report.nearest.slice(first, report.benchmarks[number].rows)["id", "matched"]
    for batch in table.batches():
        # A file of votes gives one row many records. Without ids, each record is a row.
        numbers = pl.int_range(done + 1, done + 1 + batch.height, eager=True).cast(pl.String)
        matched = aligned(joined_ids(batch, id_keys) if id_keys else numbers, known)["matched"]
        if matched.has_nulls() and report.settings.where is None:
            raise changed
        lines.append(batch[LINE].filter(~matched.fill_null(True)))
        done += batch.height
    if done != reading.records:
        raise changed
    return pl.concat(lines)
