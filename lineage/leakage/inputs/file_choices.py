"""Apply `--task` and `--where` to a file as they apply to a version."""

from collections.abc import Mapping, Sequence

import polars as pl

from lineage.errors import NotFoundError, listed, quoted
from lineage.formats.columns.known import Known
from lineage.formats.columns.roles import Roles
from lineage.formats.options import ReadOptions
from lineage.formats.tables.cells import joined_ids
from lineage.formats.tables.table import Table
from lineage.model.columns import LINE, column_key

_RECORD = "record number"


def require_task(table: Table, options: ReadOptions, known: Known) -> None:
    """A commit takes any name for a new task. Here it must be a column's, or one of the store's."""
    if (task := options.get("task")) is None or options.get("label"):
        return
    stored = [column.key for column in known.with_role("label")]
    aliases = table.layout.aliases if table.layout else {}
    if column_key(task) not in {*table.columns, *stored, *aliases}:
        raise NotFoundError(
            f"{table.name} has no task {quoted(task)}",
            f"Its columns are {listed(table.columns.values(), most=20)}.",
        )


def by_role(table: Table, keys: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """The file's own names for the columns that took each role, as a `FileReading` has them."""
    return {role: tuple(table.columns[k] or k for k in each) for role, each in keys.items() if each}


def no_records(table: Table) -> pl.DataFrame:
    return pl.DataFrame(schema={LINE: pl.Int64} | dict.fromkeys(table.columns, pl.String))


def all_records(table: Table) -> pl.DataFrame:
    return pl.concat([no_records(table), *table.batches()], how="diagonal")


def meeting(records: pl.DataFrame, roles: Roles, where: str) -> pl.Series:
    """Whether each of a file's records meets a user's SQL condition.

    Columns go by the names that a commit would give them, and by the file's own. Numbers are
    numbers, as they would be in a version.
    """
    from lineage.history.sql.connection import lock, running_query, sandboxed

    as_text = {*roles.id, *roles.keys("text")}
    own = {
        key: cells if key in as_text else _typed(cells)
        for key, cells in records.drop(LINE).to_dict().items()
    }
    named = own | {column.key: own[key] for key, column in roles.columns.items()}
    named |= {"id": joined_ids(records, roles.id)} if roles.id else {}
    numbers = pl.int_range(records.height, eager=True)
    with sandboxed([], {}) as connection, running_query():
        connection.register("dataset", pl.DataFrame(named | {_RECORD: numbers}).to_arrow())
        found = lock(connection).sql("FROM dataset").filter(where).project(f'"{_RECORD}"').pl()
    return numbers.is_in(pl.DataFrame(found)[_RECORD].implode())


def _typed(cells: pl.Series) -> pl.Series:
    as_numbers = (cells.cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
    return next((each for each in as_numbers if each.cast(pl.String).equals(cells)), cells)
