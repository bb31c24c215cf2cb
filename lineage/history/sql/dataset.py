"""SQL for the state of a version: its rows, as they are exported."""

import re
from collections.abc import Iterator, Sequence

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds

from lineage.history.read.assembly import assembled
from lineage.history.read.timeline import Timeline
from lineage.history.sql.quoting import name
from lineage.history.sql.scanning import LazyTable
from lineage.model.columns import DEPTH, Column
from lineage.model.tables import TableName
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_SQL_TYPES = {"text": "VARCHAR", "integer": "BIGINT", "float": "DOUBLE"}
_DEPTH = name(DEPTH)
_ID, _PLACE = "id_", "place_"


def latest(table: TableName, depth: int, condition: str = "true") -> str:
    """Each id's last line at a depth. Only the lines after v1, which are few, are grouped."""
    return f"""(
        SELECT line.* FROM _{table} AS line
        LEFT JOIN (
            SELECT id, max({_DEPTH}) AS newest FROM _{table}
            WHERE {_DEPTH} > 1 AND {_DEPTH} <= {depth} AND {condition} GROUP BY id
        ) AS later ON line.id = later.id
        WHERE line.{_DEPTH} <= {depth} AND {condition}
            AND line.{_DEPTH} >= coalesce(later.newest, 0)
    )"""


def present_rows(depth: int) -> str:
    return f"""(
        SELECT id, position FROM {latest("rows", depth)} ANTI JOIN _erased USING (id)
        WHERE change != 'removed'
    )"""


class States:
    """Every version's rows, as one table that is never made. A scan names a version by its place,
    and gets only the columns that it asks for, in the order in which the rows were added."""

    def __init__(self, catalog: Catalog, commits: Sequence[Commit]) -> None:
        self._catalog, self._commits = catalog, commits
        self._awaited = catalog.awaiting_labels(catalog.commits[-1])
        distinct = dict.fromkeys((c.name, c.role) for x in commits for c in self.columns_of(x))
        # Users' names could be taken for parts of a filter.
        self._fields = {each: f"cell{number}_" for number, each in enumerate(distinct)}

    def columns_of(self, commit: Commit) -> list[Column]:
        """As in an export, a task that has no labels yet has a column."""
        own = commit.body.columns
        awaited = (Column(task.name, "label") for task in self._awaited)
        return [*own, *(each for each in awaited if all(each.key != c.key for c in own))]

    def rows(self, columns: Sequence[Column], place: int | str) -> str:
        """SQL for these columns of the version at `place`, once `table` is `_states`."""
        cells = (f"{_typed(self._fields[c.name, c.role], c)} AS {name(c.name)}" for c in columns)
        return f"""SELECT {", ".join([f"{_ID} AS id", *cells])} FROM _states
            WHERE {_PLACE} = {place}"""

    def table(self) -> ds.Dataset:
        texts = dict.fromkeys((_ID, *self._fields.values()), pa.large_string())
        schema = pa.schema(texts | {_PLACE: pa.int32()})

        def scan(fields: list[str], rule: ds.Expression | None) -> Iterator[pa.RecordBatch]:
            fixed = {} if rule is None else ds.get_partition_keys(rule)
            ids = pl.Series("id", [fixed[_ID]], pl.String) if _ID in fixed else None
            needed = {*fields, *re.findall(r"\w+", str(rule))}
            read = pa.schema(field for field in schema if field.name in needed)
            for place in [fixed[_PLACE]] if _PLACE in fixed else range(1, len(self._commits) + 1):
                for batch in self._batches(place, read.names, ids):
                    lines = batch.to_arrow().cast(read)
                    lines = lines if rule is None else lines.filter(rule)
                    yield from lines.select(fields).to_batches()

        return LazyTable(schema, scan)

    def _batches(
        self, place: int, fields: Sequence[str], ids: pl.Series | None
    ) -> Iterator[pl.DataFrame]:
        commit = self._commits[place - 1]
        own = {self._fields[c.name, c.role]: c for c in commit.body.columns}
        columns = {field: own[field] for field in fields if field in own}
        timeline = Timeline.at(self._catalog, commit)
        for batch in assembled(timeline, list(columns.values()), False, ids):
            cells = {field: batch[column.name] for field, column in columns.items()}
            cells |= {_ID: batch["id"], _PLACE: pl.repeat(place, len(batch), eager=True)}
            blank = batch["id"].clear(len(batch))
            yield pl.DataFrame({field: cells.get(field, blank) for field in fields})


def _typed(cell: str, column: Column) -> str:
    if column.structured and column.role != "label":
        # DuckDB's JSON also has NaN and Infinity, which are strings here.
        is_json = f"""regexp_matches({cell}, '^(-?[0-9]|[\\[{{"tf])')"""
        return f"coalesce(TRY_CAST(if({is_json}, {cell}, NULL) AS JSON), to_json({cell}))"
    # Not CAST, which the optimizer may also run on rows of other versions.
    return f"TRY_CAST({cell} AS {_SQL_TYPES[column.value_type]})"
