"""SQL for the state of a version: its rows, as they are exported."""

from collections.abc import Sequence

from lineage.history.sql.layout import Line
from lineage.history.sql.quoting import literal, name
from lineage.model.columns import DEPTH, Column
from lineage.model.tables import TableName
from lineage.store.commits import CELL_TABLES

_SQL_TYPES = {"text": "VARCHAR", "integer": "BIGINT", "float": "DOUBLE"}
_DEPTH = name(DEPTH)


def latest(table: TableName, at: int | Line, condition: str = "true") -> str:
    """Each id's last line at a depth. Only the lines after v1, which are few, are grouped."""
    line = at if isinstance(at, Line) else Line(at, at)
    return f"""(
        SELECT line.* FROM _{table} AS line
        LEFT JOIN (
            SELECT id, max({_DEPTH}) AS newest FROM _{table}
            WHERE {_DEPTH} > 1 AND {line.holds()} AND {condition} GROUP BY id
        ) AS later ON line.id = later.id
        WHERE {line.holds(f"line.{_DEPTH}")} AND {condition}
            AND line.{_DEPTH} >= coalesce(later.newest, 0)
    )"""


def present_rows(depth: int | Line) -> str:
    return f"""(
        SELECT id, position FROM {latest("rows", depth)} ANTI JOIN _erased USING (id)
        WHERE change != 'removed'
    )"""


def dataset(columns: Sequence[Column], depth: int | Line) -> str:
    """SQL for a version's rows, in the order in which they were added."""
    return f"{unsorted(columns, depth)} ORDER BY present.position, present.id"


def unsorted(columns: Sequence[Column], depth: int | Line) -> str:
    """SQL for the rows in no set order, since DuckDB sorts a view even when that is not needed."""
    joins, cells = [], ["present.id"]
    for table, role in CELL_TABLES.items():
        if any(column.role == role for column in columns):
            joins.append(f"LEFT JOIN {latest(table, depth)} AS {role}s ON {role}s.id = present.id")
    for number, column in enumerate(columns):
        cell = f"{column.role}s.{name(column.key)}"
        if column.role == "label":
            labels = latest("labels", depth, f"task = {literal(column.name)}")
            joins.append(f"LEFT JOIN {labels} AS task{number} ON task{number}.id = present.id")
            cell = f"task{number}.label"
        cells.append(f"{_typed(cell, column)} AS {name(column.name)}")
    return f"SELECT {', '.join(cells)} FROM {present_rows(depth)} AS present {' '.join(joins)}"


def _typed(cell: str, column: Column) -> str:
    if column.structured and column.role != "label":
        # DuckDB's JSON also has NaN and Infinity, which are strings here.
        is_json = f"""regexp_matches({cell}, '^(-?[0-9]|[\\[{{"tf])')"""
        return f"coalesce(TRY_CAST(if({is_json}, {cell}, NULL) AS JSON), to_json({cell}))"
    # Not CAST, which the optimizer may also run on lines of other versions.
    return f"TRY_CAST({cell} AS {_SQL_TYPES[column.value_type]})"
