"""Putting a version's rows together from its tables, a share of them at a time.

Only ids and line numbers are held for every row. The cells are then fetched by those numbers.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lineage.history.read.parts import parts
from lineage.history.read.timeline import Timeline, reading_store, scan_of
from lineage.model.columns import DEPTH, LINE, Column
from lineage.model.id_index import IdIndex, Places
from lineage.model.tables import TableName, frame_schema
from lineage.store.commits import CELL_TABLES

_BATCH_ROWS = 32_768
_IDS_AT_ONCE = 131_072
# At worst each share has cells in every file, so their number is fixed rather than their size.
_SHARES = 16
_STORED_BYTES_A_SHARE = 128_000_000
_ROWS_A_SHARE = 1_000_000
_TYPES = {"text": pl.String, "integer": pl.Int64, "float": pl.Float64}
_NO_LINE = -1


def assembled(
    timeline: Timeline, columns: Sequence[Column], typed: bool, wanted: pl.Series | None
) -> Iterator[pl.DataFrame]:
    """The present rows among `wanted`, in the order of their adding. At least one batch."""
    types = {c.name: _TYPES[c.value_type if typed else "text"] for c in columns}
    schema = pl.Schema({"id": pl.String, **types})
    yield pl.DataFrame(schema=schema)
    with reading_store():
        rows = _Rows(timeline)
        order = rows.in_order(wanted)
        sources = list(_sources(timeline, columns, rows, order))
        ids = rows.ids
        del rows  # with its index
        size = _BATCH_ROWS * (1 + len(order) // (_shares(sources, len(order)) * _BATCH_ROWS))
        for start in range(0, len(order), size):
            own = ids.gather(order[start : start + size])
            yield from _share(own, sources, schema, start).iter_slices(_BATCH_ROWS)


def _shares(sources: Sequence["_LastLines"], rows: int) -> int:
    """Where lines are scattered, every share reads whole files, so there are as few as fit."""
    if not any(source.is_scattered() for source in sources):
        return _SHARES
    stored = sum(source.stored_bytes for source in sources)
    return min(_SHARES, 1 + max(stored // _STORED_BYTES_A_SHARE, rows // _ROWS_A_SHARE))


def _share(
    ids: pl.Series, sources: Sequence["_LastLines"], schema: pl.Schema, start: int
) -> pl.DataFrame:
    cells = {column.name: column for source in sources for column in source.cells(start, len(ids))}
    cells["id"] = ids
    return pl.DataFrame([cells[name].cast(kind, strict=False) for name, kind in schema.items()])


class _Rows:
    """Every row that there ever was. Its number is that of its first line in `rows`."""

    def __init__(self, timeline: Timeline) -> None:
        lines = timeline.lines("rows", columns=("id", "position"))
        self.ids, self._positions = lines["id"].rechunk(), lines["position"].rechunk()
        self._index = IdIndex(self.ids)
        # The first commit has each id once, and is most of a store.
        self._distinct = lines[DEPTH].search_sorted(lines[DEPTH][0], "right") if len(lines) else 0

    def numbers(self, ids: pl.Series, start: int = 0) -> Places:
        """`len(self.ids)` stands for none. A commit's tables mostly list its rows in one order, so
        there is no search for ids that are those from `start` on."""
        end = start + len(ids)
        if end <= self._distinct and ids.equals(self.ids[start:end]):
            return np.arange(start, end, dtype=np.uint32)
        return self._index.search(ids)

    def no_lines(self) -> NDArray[np.int32]:
        return np.full(len(self.ids) + 1, _NO_LINE, np.int32)

    def in_order(self, wanted: pl.Series | None) -> Places:
        """The numbers of the present rows among `wanted`."""
        last = self.no_lines()
        last[: self._distinct] = np.arange(self._distinct, dtype=np.int32)
        for start in range(self._distinct, len(self.ids), _IDS_AT_ONCE):
            later = self._index.search(self.ids.slice(start, _IDS_AT_ONCE))
            np.maximum.at(last, later, np.arange(start, start + len(later), dtype=np.int32))
        is_given = last != _NO_LINE
        is_given[is_given] = self._positions.is_not_null().to_numpy()[last[is_given]]
        if wanted is not None:
            is_wanted = np.zeros_like(is_given)
            for start in range(0, len(wanted), _IDS_AT_ONCE):
                is_wanted[self.numbers(wanted.slice(start, _IDS_AT_ONCE), start)] = True
            is_given &= is_wanted
        numbers = np.flatnonzero(is_given).astype(np.uint32)
        positions = self._positions.gather(last[numbers].view(np.uint32)).to_numpy()
        if (positions[1:] > positions[:-1]).all():
            return numbers
        order = positions.argsort(kind="stable")
        numbers, positions = numbers[order], positions[order]
        is_tie = positions[1:] == positions[:-1]
        tied = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie))
        ties = pl.DataFrame({"position": positions[tied], "id": self.ids.gather(numbers[tied])})
        numbers[tied] = ties.with_columns(number=numbers[tied]).sort("position", "id")["number"]
        return numbers


class _LastLines:
    """The last line in one table of each row in `order`. `names` renames the columns to give."""

    def __init__(
        self,
        timeline: Timeline,
        table: TableName,
        names: dict[str, str],
        rows: _Rows,
        order: Places,
        task: str | None = None,
    ) -> None:
        schema = frame_schema(table, () if task else names)
        with ExitStack() as held:
            scans = [scan_of(part, schema) for part in parts(timeline.commits, table, 0, held)]
        self._names, self._starts = names, [0]
        self._scans = [scan.select(list(names)) for scan in scans]
        of_task = pl.col("task") == task if task else pl.col("id").is_not_null()
        last, count, of_task_so_far = rows.no_lines(), 0, 0
        for scan in scans:
            keys = scan.select("id", of_task.alias("task"))
            for batch in keys.collect_batches(chunk_size=_IDS_AT_ONCE):
                lines = batch["task"].arg_true().to_numpy().astype(np.int32) + count
                numbers = rows.numbers(batch["id"].filter(batch["task"]), of_task_so_far)
                np.maximum.at(last, numbers, lines)
                count, of_task_so_far = count + batch.height, of_task_so_far + len(lines)
            self._starts.append(count)
        self._lines = last[order]
        self.stored_bytes = sum(file.bytes for c in timeline.commits for file in c.files(table))

    def is_scattered(self) -> bool:
        """Whether many rows' lines lie far from those of the rows before them."""
        leaps = np.count_nonzero(np.abs(np.diff(self._lines)) > _BATCH_ROWS)
        return bool(leaps > len(self._lines) / 8)

    def cells(self, start: int, size: int) -> pl.DataFrame:
        lines = self._lines[start : start + size]
        order = lines.argsort(kind="stable")
        wanted = lines[order]
        bounds = wanted.searchsorted(self._starts)
        # Rows without a line sort first.
        found = [pl.DataFrame(schema=dict.fromkeys(self._names, pl.String)).clear(int(bounds[0]))]
        for number, scan in enumerate(self._scans):
            own = wanted[bounds[number] : bounds[number + 1]] - self._starts[number]
            if len(own):
                found.append(_lines_of(scan, own.view(np.uint32)))
        places = np.empty(len(lines), np.uint32)
        places[order] = np.arange(len(lines), dtype=np.uint32)
        return pl.concat(found, rechunk=True)[places].rename(self._names)


def _lines_of(scan: pl.LazyFrame, lines: Places) -> pl.DataFrame:
    first, length = int(lines[0]), int(lines[-1] - lines[0]) + 1
    between = scan.slice(first, length)
    if length < 1.25 * len(lines):
        return between.collect(engine="streaming").rechunk()[lines - first]
    is_wanted = pl.col(LINE).is_in(pl.Series(lines).implode())
    chosen = between.with_row_index(LINE, first).filter(is_wanted).drop(LINE)
    return chosen.collect(engine="streaming")


def _sources(
    timeline: Timeline, columns: Sequence[Column], rows: _Rows, order: Places
) -> Iterator[_LastLines]:
    for table, role in CELL_TABLES.items():
        if names := {column.key: column.name for column in columns if column.role == role}:
            yield _LastLines(timeline, table, names, rows, order)
    for task in (column.name for column in columns if column.role == "label"):
        yield _LastLines(timeline, "labels", {"label": task}, rows, order, task)
