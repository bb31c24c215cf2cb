"""A version's rows."""

import os
from collections.abc import Iterator
from typing import BinaryIO

import polars as pl

from lineage.errors import NotFoundError, quoted
from lineage.formats.writers import output_format, write_rows
from lineage.history.sql import query, views
from lineage.history.sql.connection import reading_store, running_query, trusted
from lineage.history.sql.dataset import dataset
from lineage.model import progress
from lineage.model.columns import Column
from lineage.model.results import ExportResult
from lineage.store.catalog import Catalog, Commit


def exported_columns(catalog: Catalog, commit: Commit, task: str | None) -> list[Column]:
    if task is None:
        return list(commit.body.columns)
    wanted = catalog.task_named(task).name
    columns = [c for c in commit.body.columns if c.role != "label" or c.name == wanted]
    if not any(column.role == "label" for column in columns):
        raise NotFoundError(f"{commit.version} has no task {quoted(task)}")
    return columns


def _json_columns(commit: Commit, columns: list[Column]) -> list[str]:
    """The columns whose cells are JSON lists."""
    nested = {task.name for task in commit.body.tasks if task.kind in ("set", "spans")}
    return [column.name for column in columns if column.role == "label" and column.name in nested]


def rows_of(
    catalog: Catalog,
    commit: Commit,
    columns: list[Column],
    where: str | None = None,
    typed: bool = True,
) -> Iterator[pl.DataFrame]:
    """At least one batch. `where` is a user's SQL condition on the `dataset` view."""
    chosen = None if where is None else _matching_ids(catalog, commit, where)
    connection = trusted(catalog.commits[: commit.depth])
    with connection, progress.step("Reading rows", commit.body.rows) as advance, reading_store():
        for batch in query.batches(connection.sql(dataset(columns, commit.depth, typed))):
            yield (
                batch
                if chosen is None
                else batch.join(chosen, on="id", how="semi", maintain_order="left")
            )
            advance(batch.height)


def _matching_ids(catalog: Catalog, commit: Commit, where: str) -> pl.DataFrame:
    with views.connect(catalog, commit) as connection, running_query():
        return pl.DataFrame(connection.sql("FROM dataset").filter(where).project("id").pl())


def export(
    catalog: Catalog,
    commit: Commit,
    target: str | os.PathLike[str] | BinaryIO,
    task: str | None,
    where: str | None,
    format: str | None,
) -> ExportResult:
    columns = exported_columns(catalog, commit, task)
    # Delimited text has no types to give, and so keeps every cell exactly as it is stored.
    typed = output_format(target, format) not in ("csv", "tsv")
    batches = rows_of(catalog, commit, columns, where, typed)
    rows = write_rows(batches, target, format, _json_columns(commit, columns))
    return ExportResult(commit.version, commit.body.dataset_hash, rows)
