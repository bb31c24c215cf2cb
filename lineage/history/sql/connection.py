"""In-memory DuckDB connections on which each stored table is a view: `_rows`, `_texts`, and so on.

Each view has every line that the commits wrote, with the commit's place as its `DEPTH`.
`_version(place)` names a commit, and `_erased` lists the ids of the erased rows.
"""

import glob
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import duckdb

from lineage.errors import InputError, LineageError
from lineage.history.read.parts import Folded, Part, parts, unreadable
from lineage.history.sql.quoting import constant, name
from lineage.model.columns import DEPTH
from lineage.model.tables import TABLES, TableName, column_types
from lineage.store.commits import CELL_TABLES, Commit, columns_ever

Connection = duckdb.DuckDBPyConnection

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
    # DuckDB would spill into the working folder, and let any query write there.
    "temp_directory": "",
}
# What an error may show that the user never wrote: our views, or DuckDB's wrapping of a condition.
_PRIVATE = re.compile(r'\nDid you mean "_.*|\s+LINE \d+: .*__duckdb_.*\n *\^+')


@contextmanager
def trusted(
    commits: Sequence[Commit], aliases: Mapping[str, str]
) -> Iterator[tuple[Connection, Callable[[TableName, int], None]]]:
    """Connect for the project's own SQL, which opens the tables that it needs.

    Opening one checks its files, but for those of the commits up to a depth, which it omits.
    The connection stays open afterwards, but the stored tables can no longer be read.
    """
    connection, tables = _connect(commits), _table_types(commits)

    @cache
    def open_table(table: TableName, since: int) -> None:
        types = tables[table]
        nothing = ", ".join(f"NULL::{kind} AS {name(column)}" for column, kind in types.items())
        scans = [f"SELECT {nothing}, 0 AS {name(DEPTH)} WHERE false"]
        scans += map(_scan, parts(commits, table, since, held))
        connection.execute(_view(table, f"({_union(scans)})", aliases))

    with ExitStack() as held, running_own_sql():
        yield connection, open_table


def _scan(part: Part) -> str:
    def source(paths: Iterable[str], *options: str) -> str:
        files = constant([glob.escape(path) for path in paths], "VARCHAR[]")
        options += ("hive_partitioning = false", "union_by_name = true")
        return f"read_parquet({files}, {', '.join(options)})"

    depth = name(DEPTH)
    if isinstance(part, Folded):
        return f"""SELECT * REPLACE ({depth} + {part.shift} AS {depth})
            FROM {source(each.path for each in part.checkpoints)}
            WHERE {depth} BETWEEN {part.first} AND {part.last}"""
    if len(set(part.values())) == 1:
        return f"SELECT *, {max(part.values())} AS {depth} FROM {source(part)}"
    # Not the virtual columns `filename` or `file_index`, which a user's column would hide.
    places = constant({Path(path).name: place for path, place in part.items()}, "MAP(VARCHAR, INT)")
    return f"""SELECT * REPLACE ({places}[parse_filename({depth})] AS {depth})
        FROM {source(part, f"filename = '{DEPTH}'")}"""


def _view(table: TableName, source: str, aliases: Mapping[str, str]) -> str:
    """Annotators go by their names, in the past too."""
    names = constant(dict(aliases), "MAP(VARCHAR, VARCHAR)")
    renamed = ""
    if aliases and "annotator" in TABLES[table]:
        renamed = f"REPLACE (coalesce({names}[annotator], annotator) AS annotator)"
    elif aliases and "annotators" in TABLES[table]:
        each = f"list_transform(annotators, lambda a: coalesce({names}[a], a))"
        renamed = f"REPLACE (list_sort(list_distinct({each})) AS annotators)"
    return f"CREATE VIEW _{table} AS SELECT * {renamed} FROM {source}"


def _union(parts: Sequence[str]) -> str:
    """A balanced tree, because DuckDB limits how deep an expression may be."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return f"({_union(parts[:half])}) UNION ALL BY NAME ({_union(parts[half:])})"


def sandboxed(commits: Sequence[Commit], aliases: Mapping[str, str]) -> Connection:
    """Connect for users' SQL. Call `lock` before running any.

    DuckDB's allow-lists all let COPY overwrite what they allow to be read. So it is given no file
    access at all, and Arrow reads the store for it.
    """
    from lineage.history.sql.arrow import arrow_table

    connection = _connect(commits)
    for table, types in _table_types(commits).items():
        connection.register(f"_{table}_files", arrow_table(commits, table, types))
        connection.execute(_view(table, f"_{table}_files", aliases))
    return connection


def lock(connection: Connection) -> Connection:
    connection.execute("SET GLOBAL TimeZone = 'UTC'")
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    return connection


@contextmanager
def running_own_sql() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except duckdb.Error as error:
        raise unreadable(error) from None


@contextmanager
def running_query() -> Iterator[None]:
    try:
        yield
    except duckdb.PermissionException:
        raise InputError(
            "a query can read the store's views and nothing else, and cannot write",
            "Save its result with -o FILE.",
        ) from None
    except (duckdb.Error, OSError) as error:
        raise _query_error(error) from None


def _query_error(error: Exception) -> LineageError:
    if re.search("Type U?INT128 with value .* INT64", str(error)):
        return InputError(
            "the query gives an integer that does not fit in 64 bits",
            "Cast it to VARCHAR to keep every digit, or to DOUBLE.",
        )
    hint = "`lineage sql --schema` lists what it can read."
    if unknown := re.search('Referenced column "(.*)" .*not found', str(error)):
        hint = f"If it is a text, put it in single quotes: '{unknown[1]}'. {hint}"
    elif "Malformed JSON" in str(error):
        hint = "Take a text out of JSON with ->>, as in metadata->>'source' = 'web'."
    elif re.search(
        "(?s)^Parser Error.*__duckdb_|Could not convert string.*source column", str(error)
    ):
        hint = f"A text goes in single quotes, as in label = 'pos' or id = '7'. {hint}"
    return InputError(f"the query failed: {_PRIVATE.sub('', str(error).strip())}", hint)


def _connect(commits: Sequence[Commit]) -> Connection:
    connection = duckdb.connect(config=_SETTINGS)
    connection.execute("SET enable_progress_bar = false")
    versions = constant([commit.version for commit in commits], "VARCHAR[]")
    connection.execute(f"CREATE MACRO _version(place) AS {versions}[place]")
    connection.execute("CREATE TABLE _erased (id VARCHAR)")
    if commits and (erased := commits[0].erased_ids):
        ids = constant(sorted(erased), "VARCHAR[]")
        connection.execute(f"INSERT INTO _erased SELECT unnest({ids})")
    return connection


def _table_types(commits: Sequence[Commit]) -> dict[TableName, dict[str, str]]:
    keys = {table: columns_ever(commits, role) for table, role in CELL_TABLES.items()}
    return {table: column_types(table, keys.get(table, ())) for table in TABLES}
