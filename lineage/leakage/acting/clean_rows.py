"""Exporting the rows that a leak check looked at and did not match."""

import os
from typing import Any, BinaryIO

import polars as pl

from lineage.errors import InputError, UsageError, quoted
from lineage.formats.copies.copying import copy_records
from lineage.formats.options import ReadOptions, checked
from lineage.formats.readers import open_table
from lineage.formats.tables.cells import joined_ids
from lineage.formats.tables.table import Table
from lineage.formats.writers import output_format
from lineage.history.query import export
from lineage.leakage.acting.checks import checked_commit
from lineage.leakage.results import LeakReport, of_leak
from lineage.model.columns import LINE, column_key
from lineage.model.frames import aligned
from lineage.store.store import Store

Target = str | os.PathLike[str] | BinaryIO


def export_clean(
    store: Store, report: LeakReport, target: Target, data: Any, options: ReadOptions
) -> int:
    if of_leak(report).version is None:
        return _export_file(report, target, data, checked(options))
    catalog = store.catalog()
    clean = export.Selection(ids=report.nearest.filter(~pl.col("matched"))["id"])
    commit = checked_commit(catalog, report)
    return export.export(catalog, commit, target, clean, output_format(target)).rows


def _export_file(report: LeakReport, target: Target, data: Any, options: ReadOptions) -> int:
    """Every column of the file's clean records, under the file's own names and with their types."""
    if data is None:
        raise UsageError(
            f"the check was of {quoted(report.source)}, which the report does not hold",
            "Pass the same file or table as `source`.",
        )
    table, source = open_table(data, options)
    lines = _clean_lines(report, table)
    copy_records(data if source is None else source, options, table, lines, target)
    return len(lines)


def _clean_lines(report: LeakReport, table: Table) -> pl.Series:
    reading = report.read[0]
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
    done, known = 0, report.nearest.select("id", "matched")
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
