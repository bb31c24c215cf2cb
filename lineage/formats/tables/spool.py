"""Buffer batches, spilling them to disk when they outgrow memory."""

import mmap
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

import polars as pl

from lineage.formats.files.scratch import writing_scratch
from lineage.formats.tables.table import with_all
from lineage.store import parquet

MEMORY_BYTES = 350_000_000
# For a reader, whose batches are wanted once more and then never again.
READER_BYTES = 64_000_000
# Enough to keep one core busy while the commit is planned on another.
_WAITING_TO_PACK = 12

_Bytes = Callable[[], memoryview]


@dataclass(frozen=True)
class Packed:
    """The texts of these rows, as a file of the store's `texts`."""

    ids: pl.Series
    kept: Future[_Bytes]

    def data(self) -> memoryview:
        return self.kept.result()()


_Kept = pl.DataFrame | _Bytes | Packed


class Spool:
    """Batches in order. Past a budget they wait in an unnamed file, which goes with the process."""

    def __init__(self, memory_bytes: int | None = None) -> None:
        self.height = 0
        self._room = MEMORY_BYTES if memory_bytes is None else memory_bytes
        self._batches: list[tuple[int, int, _Kept]] = []
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()
        self._packer = ThreadPoolExecutor(1)
        self._packing: deque[Future[_Bytes]] = deque()
        self._amendments: list[tuple[pl.Series, pl.DataFrame]] = []

    def append(self, batch: pl.DataFrame) -> None:
        fits = self._fits(int(batch.estimated_size()))
        self._add(batch.height, batch if fits else self._spilled(batch.write_ipc))

    def pack(self, ids: pl.Series, texts: pl.DataFrame) -> None:
        """Append texts that will probably be stored under these ids, and compress them meanwhile.

        That is the longest step of a first commit, and so need not wait for the others.
        """

        def packed() -> _Bytes:
            data = parquet.encoded("texts", ids.to_frame("id").hstack(texts))
            return (
                (lambda: data) if self._fits(len(data)) else self._spilled(lambda f: f.write(data))
            )

        self._packing.append(self._packer.submit(packed))
        self._add(texts.height, Packed(ids, self._packing[-1]))
        if len(self._packing) > _WAITING_TO_PACK:
            self._packing.popleft().result()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for _, _, kept in self._batches:  # as a generator, this keeps the spool and its file alive
            yield _loaded(kept)

    def amend(self, indexes: pl.Series, cells: pl.DataFrame) -> None:
        """Have `take` give these cells for the rows at these ascending, distinct indexes."""
        self._amendments.append((indexes, cells))

    def take(self, indexes: pl.Series, as_read: bool = False) -> Iterator[pl.DataFrame]:
        """The rows at these ascending, distinct indexes, a batch at a time."""
        for kept, rows, span in self._holding(indexes):
            batch = _loaded(kept, rows)
            yield batch if as_read else self._amended(batch, indexes[span])

    def take_packed(self, indexes: pl.Series, ids: pl.Series) -> Iterator[pl.DataFrame | Packed]:
        """As `take`, with each row's id. A batch that was packed with just these stays packed."""
        for kept, rows, span in self._holding(indexes):
            is_whole = rows is None and not self._amendments
            if isinstance(kept, Packed) and is_whole and kept.ids.equals(ids[span]):
                yield kept
            else:
                batch = self._amended(_loaded(kept, rows), indexes[span])
                yield batch.with_columns(ids[span].alias("id"))

    def _amended(self, batch: pl.DataFrame, indexes: pl.Series) -> pl.DataFrame:
        for amended, cells in self._amendments:
            places = amended.search_sorted(indexes, "left").clip(upper_bound=len(amended) - 1)
            if (is_amended := amended[places] == indexes).any():
                batch = with_all(batch, cells.columns)
                batch = batch.with_columns(
                    column[places].zip_with(is_amended, batch[column.name]) for column in cells
                )
        return batch

    def _holding(self, indexes: pl.Series) -> Iterable[tuple[_Kept, pl.Series | None, slice]]:
        """Each batch with any of them, its rows unless that is all, and their span in `indexes`."""
        for start, height, kept in self._batches:
            first, last = indexes.search_sorted(pl.Series([start, start + height]), "left")
            if last > first:
                span = slice(first, last)
                yield kept, None if last - first == height else indexes[span] - start, span

    def _add(self, height: int, kept: _Kept) -> None:
        self._batches.append((self.height, height, kept))
        self.height += height

    def _fits(self, size: int) -> bool:
        with self._lock:
            self._room -= size
            return self._room >= 0

    def _spilled(self, write: Callable[[IO[bytes]], object]) -> _Bytes:
        with self._lock, writing_scratch():
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, _discard, self._file)
            file = self._file
            start = file.seek(0, 2)
            write(file)
            end = file.seek(0, 2)
        # Only its own pages, since the whole file may be larger than the address space allowed.
        first = start - start % mmap.ALLOCATIONGRANULARITY
        return lambda: memoryview(
            mmap.mmap(file.fileno(), end - first, access=mmap.ACCESS_READ, offset=first)
        )[start - first :]


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries again to write what found no room
        file.close()


def _loaded(kept: _Kept, rows: pl.Series | None = None) -> pl.DataFrame:
    if isinstance(kept, pl.DataFrame):
        return kept if rows is None else kept[rows]
    if isinstance(kept, Packed):
        batch = pl.read_parquet(bytes(kept.data())).drop("id")
    elif rows is None:
        batch = pl.read_ipc(bytes(kept()))
    else:
        import pyarrow.ipc

        # Arrow touches only the pages that are used.
        batch = pl.DataFrame(pyarrow.ipc.open_file(pyarrow.py_buffer(kept())).read_all())
    # Picked texts point into their batch, and would keep all of it in memory.
    return batch if rows is None else pl.read_ipc(batch[rows].write_ipc(None).getvalue())
