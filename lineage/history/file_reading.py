"""Reading the files of one commit, so that a column has one role in all of them."""

from collections.abc import Sequence
from typing import Any

from lineage.errors import InputError, listed, quoted
from lineage.formats.known import Known
from lineage.formats.options import ReadOptions
from lineage.formats.records import Records, read_records
from lineage.formats.spool import Spool
from lineage.model.columns import Column


def read_files(
    inputs: Sequence[Any],
    options: ReadOptions,
    known: Known,
    texts: Spool,
    of_votes: bool,
    all_new: bool,
) -> list[Records]:
    files: list[Records] = []
    for data in inputs:
        files.append(read_records(data, options, known, texts, of_votes, all_new))
        _require_labels(files[-1])
        found = [c for c in files[-1].roles.columns.values() if known.named(c.key) is None]
        known = Known([*known.columns, *found], known.column_names, known.tasks)
    return files


def columns_of(files: Sequence[Records]) -> list[Column]:
    """The store columns that the files fill."""
    columns: dict[str, Column] = {}
    for column in (column for file in files for column in file.roles.columns.values()):
        if columns.setdefault(column.key, column).role != column.role:
            raise InputError(f"the files give the column {quoted(column.name)} two roles")
    return list(columns.values())


def _require_labels(file: Records) -> None:
    if file.of_votes and not file.labels and file.table.layout is None:
        raise InputError(
            f"{file.table.name} has no label column, so it holds no votes or decisions",
            f"Its columns are {listed(file.table.columns.values(), most=20)}. "
            "Name one with --label.",
        )
