"""In-memory DuckDB connections on which each stored table is a view: `_rows`, `_texts`, and so on.

Each view has every line that the commits wrote, with the commit's place as its `DEPTH`.
`_version(place)` names a commit, and `_erased` lists the ids of the erased rows.
"""

import glob
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from lineage.errors import InputError, LineageError
from lineage.history.sql.quoting import literal, name
from lineage.model.columns import DEPTH, Column, Role
from lineage.model.tables import TABLES, TableName, column_types
from lineage.store import manifests
from lineage.store.commits import Commit, file_groups

Connection = duckdb.DuckDBPyConnection

CELL_TABLES: dict[TableName, Role] = {"texts": "text", "attributes": "attribute"}
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
    # DuckDB would spill into the working folder, and let any query write there.
    "temp_directory": "",
}


def columns_ever(commits: Sequence[Commit], role: Role) -> dict[str, str]:
    """The key and newest name of each column that any of `commits` had in this role."""
    names = {
        c["name"]: None for x in commits for c in x.record.body["columns"] if c["role"] == role
    }
    return {Column(each, role).key: each for each in names}


def trusted(
    commits: Sequence[Commit],
    since: dict[TableName, int] | None = None,
    aliases: Mapping[str, str] | None = None,
) -> Connection:
    """For the project's own SQL. A table in `since` leaves out the commits up to that depth."""
    connection = _connect(commits)
    for table, types in _table_types(commits).items():
        nothing = ", ".join(f"NULL::{kind} AS {name(column)}" for column, kind in types.items())
        parts = [f"SELECT {nothing}, 0 AS {name(DEPTH)} WHERE false"]
        parts += map(_scan, file_groups(commits, table, (since or {}).get(table, 0)))
        with reading_store():
            connection.execute(_view(table, f"({_union(parts)})", aliases or {}))
    return connection


def _scan(depths: Mapping[str, int]) -> str:
    paths = ", ".join(literal(glob.escape(path)) for path in depths)
    source = f"read_parquet([{paths}], hive_partitioning = false, union_by_name = true"
    if len(set(depths.values())) == 1:
        return f"SELECT *, {max(depths.values())} AS {name(DEPTH)} FROM {source})"
    # Not the virtual columns `filename` or `file_index`, which a user's column would hide.
    by_name = ", ".join(f"{literal(Path(path).name)}: {depth}" for path, depth in depths.items())
    depth = f"(MAP {{{by_name}}})[parse_filename({name(DEPTH)})]"
    return f"SELECT * REPLACE ({depth} AS {name(DEPTH)}) FROM {source}, filename = '{DEPTH}')"


def _view(table: TableName, source: str, aliases: Mapping[str, str]) -> str:
    """Annotators go by their names, in the past too."""
    names = f"MAP {{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in aliases.items())}}}"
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
    """For users' SQL, once `lock` has been called.

    DuckDB's allow-lists all let COPY overwrite what they allow to be read. So it is given no file
    access at all, and Arrow reads the store for it.
    """
    import pyarrow as pa
    import pyarrow.dataset as ds
    from pyarrow.fs import LocalFileSystem

    arrow_types = {
        "VARCHAR": pa.large_string(),
        "VARCHAR[]": pa.large_list(pa.large_string()),
        "BIGINT": pa.int64(),
        "BLOB": pa.large_binary(),
        "BOOLEAN": pa.bool_(),
        "TIMESTAMP": pa.timestamp("us"),
    }
    connection = _connect(commits)
    for table, types in _table_types(commits).items():
        files = [
            (os.fspath(path), place)
            for place, commit in enumerate(commits, 1)
            for path in commit.paths(table)
        ]
        fields = [(column, arrow_types[kind]) for column, kind in types.items()]
        dataset = ds.FileSystemDataset.from_paths(
            [path for path, _ in files],
            schema=pa.schema([*fields, (DEPTH, pa.int32())]),
            format=ds.ParquetFileFormat(),
            filesystem=LocalFileSystem(),
            partitions=[ds.field(DEPTH) == depth for _, depth in files],
        )
        connection.register(f"_{table}_files", dataset)
        connection.execute(_view(table, f"_{table}_files", aliases))
    return connection


def lock(connection: Connection) -> Connection:
    connection.execute("SET TimeZone = 'UTC'")
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    return connection


@contextmanager
def reading_store() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except duckdb.Error as error:
        raise manifests.damaged("a table", f"cannot be read ({error})") from None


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
    if "_files' failed" in str(error):
        return manifests.damaged("a table", f"cannot be read ({error})")
    return InputError(
        f"the query failed: {str(error).strip()}", "`lineage sql --schema` lists what it can read."
    )


def _connect(commits: Sequence[Commit]) -> Connection:
    connection = duckdb.connect(config=_SETTINGS)
    connection.execute("SET enable_progress_bar = false")
    versions = ", ".join(literal(commit.version) for commit in commits)
    connection.execute(f"CREATE MACRO _version(place) AS ([{versions}]::VARCHAR[])[place]")
    connection.execute("CREATE TABLE _erased (id VARCHAR)")
    if commits and (erased := commits[0].erased_ids):
        ids = literal(json.dumps(sorted(erased)))
        connection.execute(f"INSERT INTO _erased SELECT unnest({ids}::JSON::VARCHAR[])")
    return connection


def _table_types(commits: Sequence[Commit]) -> dict[TableName, dict[str, str]]:
    keys = {table: columns_ever(commits, role) for table, role in CELL_TABLES.items()}
    return {table: column_types(table, keys.get(table, ())) for table in TABLES}
