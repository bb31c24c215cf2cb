"""Holding more batches than should stay in memory."""

import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

import polars as pl

MEMORY_BYTES = 400_000_000
# For a reader, whose batches are wanted once more and then never again.
READER_BYTES = 64_000_000


class Spool:
    """Batches in order. Past a budget they wait in an unnamed file, which goes with the process."""

    def __init__(self, memory_bytes: int | None = None) -> None:
        self.height = 0
        self._memory_bytes = MEMORY_BYTES if memory_bytes is None else memory_bytes
        self._batches: list[tuple[int, int, pl.DataFrame | tuple[int, int]]] = []
        self._held_bytes = 0
        self._file: IO[bytes] | None = None
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)

    def append(self, batch: pl.DataFrame) -> None:
        self._held_bytes += int(batch.estimated_size())
        kept = batch if self._held_bytes <= self._memory_bytes else self._spill(batch)
        self._batches.append((self.height, batch.height, kept))
        self.height += batch.height

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (self._load(kept) for _, _, kept in self._batches)

    def take(self, indexes: pl.Series) -> Iterator[pl.DataFrame]:
        """The rows at these ascending, distinct indexes, a batch at a time."""
        for start, height, kept in self._batches:
            first, last = indexes.search_sorted(pl.Series([start, start + height]), "left")
            if last - first == height:
                yield self._load(kept)
            elif last > first:
                yield self._load(kept)[indexes[first:last] - start]

    def _spill(self, batch: pl.DataFrame) -> tuple[int, int]:
        if self._file is None:
            self._file = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        data = batch.write_ipc(None).getbuffer()
        return self._file.seek(0, 2), self._file.write(data)

    def _load(self, kept: pl.DataFrame | tuple[int, int]) -> pl.DataFrame:
        if isinstance(kept, pl.DataFrame):
            return kept
        assert self._file is not None
        self._file.seek(kept[0])
        return pl.read_ipc(self._file.read(kept[1]))
