"""Running a user's query."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import duckdb
import polars as pl
from duckdb.sqltypes import DuckDBPyType

from lineage.errors import InputError, quoted
from lineage.formats.tables.writing import JSON
from lineage.history.sql import views
from lineage.history.sql.connection import Connection, running_query
from lineage.history.sql.quoting import literal, name
from lineage.history.sql.scanning import own_errors
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_BATCH_ROWS = 32_768
_GIVE_ROWS = ("SELECT", "MULTI", "EXPLAIN", "PRAGMA", "CALL")
# polars has no such types.
_SHOWN_AS_TEXT = {"interval", "uuid", "bit", "bignum", "union", "variant", "geometry"}
_SHOWN_AS_TEXT |= {"time with time zone"}
_NESTED = ("list", "array", "struct", "tuple", "map")
# Within a type's name: the type itself, and not a field or an enum's value that is so called.
_HUGEINT = re.compile(r"""("[^"]*"|'[^']*')|\bU?HUGEINT\b(?! )""")


@dataclass(frozen=True)
class View:
    """A view or table function, with the type of each column."""

    name: str
    about: str
    columns: dict[str, str]


def run(connection: Connection, query: str, keeps_json: bool = False) -> Iterator[pl.DataFrame]:
    """The result of the query's last statement, in at least one batch.

    A column of the type JSON is text, unless it `keeps_json` for a writer.
    """
    with own_errors(), running_query():
        statements = connection.extract_statements(query)
        if (kind := statements[-1].type.name if statements else "") not in _GIVE_ROWS:
            raise InputError(
                f"{kind.replace('_', ' ')} was refused, and nothing was changed"
                if kind
                else "the query is empty",
                "`sql` only reads. To change the store, save rows with -o FILE and commit them.",
            )
        for statement in statements[:-1]:
            connection.execute(statement)
        relation = connection.sql(_without_semicolon(statements[-1].query))
        kinds = zip(_distinct(relation.columns), relation.types, strict=True)
        names = [column for column, kind in kinds if keeps_json and str(kind) == "JSON"]
        for batch in _batches(relation):
            yield batch.with_columns(batch[column].ext.to(JSON) for column in names)


def _without_semicolon(statement: str) -> str:
    """The statement is about to become a subquery, and a comment may follow its semicolon."""
    encoded = statement.encode()
    semicolons = (at for at, _ in duckdb.tokenize(statement) if encoded[at : at + 1] == b";")
    return encoded[: next(semicolons, None)].decode()


def _batches(relation: duckdb.DuckDBPyRelation) -> Iterator[pl.DataFrame]:
    columns = enumerate(zip(_distinct(relation.columns), relation.types, strict=True), 1)
    cells = (
        f"{_readable(f'#{n}', kind, column)} AS {name(column)}" for n, (column, kind) in columns
    )
    reader = relation.project(", ".join(cells)).to_arrow_reader(_BATCH_ROWS)
    yield pl.DataFrame(reader.schema.empty_table())
    for batch in reader:
        yield pl.DataFrame(batch)


def _readable(cell: str, kind: DuckDBPyType, column: str) -> str:
    """SQL for `cell` in a type that Arrow, polars and Python all hold exactly."""
    held = set(_types_in(kind))
    if held & _SHOWN_AS_TEXT:
        return f"{cell}::VARCHAR"
    cell = _within_the_calendar(cell, kind, column)
    if held & {"hugeint", "uhugeint"}:  # as every sum of integers is
        narrow = _HUGEINT.sub(lambda found: found[1] or "BIGINT", str(kind))
        return f"({cell})::{narrow}"
    return cell


def _within_the_calendar(cell: str, kind: DuckDBPyType, column: str) -> str:
    """Python has no infinite date, so that is null at any depth; nor any year after 9999."""
    if not any(each.startswith(("timestamp", "date")) for each in _types_in(kind)):
        return cell
    if kind.id not in _NESTED:
        problem = literal(f"{quoted(column)} has a year outside 1 to 9999; cast it to VARCHAR")
        return f"""CASE WHEN year({cell}) BETWEEN 1 AND 9999 THEN {cell}
            WHEN isfinite({cell}) THEN error({problem}) END"""

    def each_of(cells: str, child: DuckDBPyType) -> str:
        return f"list_transform({cells}, lambda x: {_within_the_calendar('x', child, column)})"

    children = _children(kind)
    if kind.id == "map":
        keys, values = map(each_of, (f"map_keys({cell})", f"map_values({cell})"), children)
        rebuilt = f"map({keys}, {values})"
    elif kind.id in ("list", "array"):
        rebuilt = each_of(cell, children[0])
    else:
        fields = (
            _within_the_calendar(f"struct_extract_at({cell}, {n})", child, column)
            for n, child in enumerate(children, 1)
        )
        rebuilt = f"cast_to_type(row({', '.join(fields)}), {cell})"
    return f"CASE WHEN {cell} IS NOT NULL THEN {rebuilt} END"


def _types_in(kind: DuckDBPyType) -> Iterator[str]:
    yield kind.id
    for child in _children(kind):
        yield from _types_in(child)


def _children(kind: DuckDBPyType) -> list[DuckDBPyType]:
    children = kind.children if kind.id in _NESTED else ()
    return [child for _, child in children if isinstance(child, DuckDBPyType)]


def _distinct(columns: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for column in columns:
        candidate, repeat = column, 0
        while candidate.lower() in names:
            repeat += 1
            candidate = f"{column}_{repeat}"
        names[candidate.lower()] = candidate
    return list(names.values())


def ids_meeting(
    catalog: Catalog, commit: Commit, where: str, earlier: Commit | None = None
) -> pl.Series:
    """The rows that meet a user's condition in `commit` or an `earlier` one, in no set order."""
    # A task without labels may be compared with a value of any type.
    empty = [task.name for task in catalog.awaiting_labels(commit)]
    with views.connect(catalog, commit) as connection, own_errors(), running_query():

        def among(rows: str) -> pl.Series:
            dataset = connection.sql(f"FROM {rows}")
            cells = (f"{'NULL AS ' * (each in empty)}{name(each)}" for each in dataset.columns)
            dataset = dataset.project(", ".join(cells)).set_alias("dataset")
            return pl.DataFrame(dataset.filter(where).project("id").pl())["id"]

        ids = among("dataset")
        # The condition may name a column that the earlier version lacks, and then misses it.
        with suppress(duckdb.BinderException):
            ids = pl.concat([ids, among(f"dataset_at('{earlier.id}')")]) if earlier else ids
        return ids


def schema(connection: Connection) -> tuple[View, ...]:
    def described(source: str, about: str) -> View:
        relation = connection.sql(f"FROM {source}")
        return View(
            source, about, dict(zip(relation.columns, map(str, relation.types), strict=True))
        )

    return tuple(described(*each) for each in (views.VIEWS | views.FUNCTIONS).items())
