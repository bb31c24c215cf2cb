"""Running a user's query."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import duckdb
import polars as pl

from lineage.errors import InputError
from lineage.history.sql import views
from lineage.history.sql.connection import Connection, running_query
from lineage.history.sql.quoting import name
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_BATCH_ROWS = 32_768
_GIVE_ROWS = ("SELECT", "MULTI", "EXPLAIN", "PRAGMA", "CALL")
# polars has no such types.
_SHOWN_AS_TEXT = ("INTERVAL", "UUID", "BIT", "BIGNUM", "UNION", "VARIANT", "TIME WITH", "GEOMETRY")


@dataclass(frozen=True)
class View:
    """A view or table function, with the type of each column."""

    name: str
    about: str
    columns: dict[str, str]


def run(connection: Connection, query: str) -> Iterator[pl.DataFrame]:
    """The result of the query's last statement, in at least one batch."""
    with running_query():
        statements = connection.extract_statements(query)
        if not statements or statements[-1].type.name not in _GIVE_ROWS:
            raise InputError(
                "the query gives no rows",
                "`sql` only reads. To change the store, save rows with -o FILE and commit them.",
            )
        for statement in statements[:-1]:
            connection.execute(statement)
        yield from batches(connection.sql(_without_semicolon(statements[-1].query)))


def _without_semicolon(statement: str) -> str:
    """The statement is about to become a subquery, and a comment may follow its semicolon."""
    encoded = statement.encode()
    semicolons = (at for at, _ in duckdb.tokenize(statement) if encoded[at : at + 1] == b";")
    return encoded[: next(semicolons, None)].decode()


def batches(relation: duckdb.DuckDBPyRelation) -> Iterator[pl.DataFrame]:
    cells = []
    for number, (column, kind) in enumerate(
        zip(_distinct(relation.columns), relation.types, strict=True), 1
    ):
        cast = (
            "::VARCHAR" if any(each in str(kind).split('"')[0] for each in _SHOWN_AS_TEXT) else ""
        )
        cell = f"#{number}{cast}"
        if str(kind) == "HUGEINT":  # the sum of integers, in a type that little else can read
            cell += "::BIGINT"
        elif str(kind).startswith(("TIMESTAMP", "DATE")) and "[" not in str(kind):
            cell = f"if(isfinite({cell}), {cell}, NULL)"
        cells.append(f"{cell} AS {name(column)}")
    reader = relation.project(", ".join(cells)).to_arrow_reader(_BATCH_ROWS)
    yield pl.DataFrame(reader.schema.empty_table())
    for batch in reader:
        yield pl.DataFrame(batch)


def _distinct(columns: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for column in columns:
        candidate, repeat = column, 0
        while candidate.lower() in names:
            repeat += 1
            candidate = f"{column}_{repeat}"
        names[candidate.lower()] = candidate
    return list(names.values())


def ids_in_either(catalog: Catalog, one: Commit, other: Commit, where: str) -> pl.DataFrame:
    """The rows that meet a user's condition in either version."""
    early, late = sorted((one, other), key=lambda commit: commit.depth)
    with views.connect(catalog, late) as connection, running_query():
        found: list[pl.DataFrame] = [
            connection.sql("FROM dataset").filter(where).project("id").pl()
        ]
        # The condition may name a column that the earlier version lacks, and then misses it.
        with suppress(duckdb.BinderException):
            before = connection.sql(f"FROM dataset_at('{early.id}')")
            found.append(before.filter(where).project("id").pl())
        return pl.concat(found)


def schema(connection: Connection) -> tuple[View, ...]:
    def described(source: str, about: str) -> View:
        relation = connection.sql(f"FROM {source}")
        return View(
            source, about, dict(zip(relation.columns, map(str, relation.types), strict=True))
        )

    return tuple(described(*each) for each in (views.VIEWS | views.FUNCTIONS).items())
