"""Putting a version's rows together from its tables, a share of them at a time.

Only ids and line numbers are held for every row. The cells are then fetched by those numbers.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import polars as pl

from lineage.history.read.parts import parts
from lineage.history.read.timeline import Timeline, last_lines, reading_store, scan_of
from lineage.model import progress
from lineage.model.columns import DEPTH, LINE, Column
from lineage.model.frames import aligned, among
from lineage.model.tables import TableName, frame_schema
from lineage.store.commits import CELL_TABLES

_BATCH_ROWS = 32_768
# At worst each share has cells in every file, so their number is fixed rather than their size.
_SHARES = 10
_TYPES = {"text": pl.String, "integer": pl.Int64, "float": pl.Float64}


def assembled(
    timeline: Timeline, columns: Sequence[Column], typed: bool, wanted: pl.Series | None
) -> Iterator[pl.DataFrame]:
    """The present rows among `wanted`, in the order of their adding. At least one batch."""
    types = {c.name: _TYPES[c.value_type if typed else "text"] for c in columns}
    schema = pl.Schema({"id": pl.String, **types})
    yield pl.DataFrame(schema=schema)
    with progress.step("Reading rows", timeline.head.rows) as advance, reading_store():
        ids = _in_order(timeline, wanted)
        sources = list(_sources(timeline, columns, ids))
        size = _BATCH_ROWS * (1 + len(ids) // (_SHARES * _BATCH_ROWS))
        for start in range(0, len(ids), size):
            for batch in _share(ids, sources, schema, start, size).iter_slices(_BATCH_ROWS):
                yield batch
                advance(batch.height)


def _share(
    ids: pl.Series, sources: Sequence["_LastLines"], schema: pl.Schema, start: int, size: int
) -> pl.DataFrame:
    cells = {column.name: column for source in sources for column in source.cells(start, size)}
    cells["id"] = ids.slice(start, size)
    return pl.DataFrame([cells[name].cast(kind, strict=False) for name, kind in schema.items()])


def _in_order(timeline: Timeline, wanted: pl.Series | None) -> pl.Series:
    rows = last_lines(timeline.lines("rows", columns=("id", "position"))).drop_nulls("position")
    rows = rows if wanted is None else among(rows, wanted)
    return rows.sort("position", "id")["id"]


class _LastLines:
    """The last line in one table of each of `ids`. `names` renames the columns to give."""

    def __init__(
        self,
        timeline: Timeline,
        table: TableName,
        names: dict[str, str],
        ids: pl.Series,
        task: str | None = None,
    ) -> None:
        schema = frame_schema(table, () if task else names)
        with ExitStack() as held:
            scans = [scan_of(part, schema) for part in parts(timeline.commits, table, 0, held)]
        self._names, self._starts = names, [0]
        self._scans = [scan.select(list(names)) for scan in scans]
        keys = [pl.DataFrame(schema={"id": pl.String, LINE: pl.UInt32, DEPTH: pl.Int32})]
        for scan in scans:
            of_task = pl.col("task") == task if task else pl.lit(True)
            lines = scan.select("id", DEPTH, of_task.alias("task")).collect(engine="streaming")
            lines = lines.with_row_index(LINE, self._starts[-1])
            keys.append(lines.filter("task").select("id", LINE, DEPTH))
            self._starts.append(self._starts[-1] + lines.height)
        self._lines = aligned(ids, last_lines(pl.concat(keys)))[LINE]

    def cells(self, start: int, size: int) -> pl.DataFrame:
        lines = self._lines.slice(start, size)
        wanted = lines.drop_nulls().sort()
        bounds = wanted.search_sorted(pl.Series(self._starts, dtype=pl.UInt32), "left")
        found = [pl.DataFrame(schema=dict.fromkeys(self._names, pl.String))]
        for number, scan in enumerate(self._scans):
            own = wanted[bounds[number] : bounds[number + 1]] - self._starts[number]
            if len(own):
                between = scan.slice(own[0], own[-1] - own[0] + 1).with_row_index(LINE, own[0])
                chosen = between.filter(pl.col(LINE).is_in(own.implode())).drop(LINE)
                found.append(chosen.collect(engine="streaming"))
        return pl.concat(found)[lines.rank("ordinal") - 1].rename(self._names)


def _sources(timeline: Timeline, columns: Sequence[Column], ids: pl.Series) -> Iterator[_LastLines]:
    for table, role in CELL_TABLES.items():
        if names := {column.key: column.name for column in columns if column.role == role}:
            yield _LastLines(timeline, table, names, ids)
    for task in (column.name for column in columns if column.role == "label"):
        yield _LastLines(timeline, "labels", {"label": task}, ids, task)
