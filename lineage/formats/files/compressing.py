"""Compressing what is written to a file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast


class _Forward(io.RawIOBase):
    """Only writes. Libraries go around a file whose descriptor they see, and close it when done."""

    def __init__(self, file: Any) -> None:
        self._file, self._written = file, 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._file.write(data)
        self._written += (size := memoryview(data).nbytes)
        return size

    def tell(self) -> int:
        return self._written


@contextmanager
def compressed(file: BinaryIO, compression: str | None) -> Iterator[BinaryIO]:
    """`compression` is gzip, zstd or None. The same bytes give the same file, which stays open."""
    if compression is None:
        yield file
        return
    if compression == "gzip":
        import gzip

        packed: Any = gzip.GzipFile("", "wb", 6, file, mtime=0)
    else:
        import pyarrow

        packed = pyarrow.CompressedOutputStream(_Forward(file), compression)
    with packed:
        packed.write(b"")
        yield cast(BinaryIO, _Forward(packed))
