"""Measuring what an upload unpacks to, before it is parsed."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lineage.errors import InputError
from lineage.formats.files.source import Source
from lineage.server.problems import too_large

_CHUNK = 1 << 20
# What a cell costs at the least, once it is read.
_CELL_BYTES = 8


def require_within(upload: Source, most: int) -> None:
    """gzip, zstd, a workbook and Parquet can each hold a thousand times their size."""

    def count(sizes: Iterator[int]) -> None:
        total = 0
        for size in sizes:
            if (total := total + size) > most:
                raise too_large(f"{upload.name} unpacks to more than", most)

    with upload.bytes() as stream:
        count(_sizes(stream))
    # Both kinds are known by their ends, so neither a file's name nor its start rules them out.
    with upload.bytes() as stream:
        file: Any = io.BytesIO(stream.read()) if upload.is_compressed else stream
        count(_sizes_in_archive(file, upload.name))
        count(_sizes_in_parquet(file))


def _sizes(stream: IO[bytes]) -> Iterator[int]:
    while chunk := stream.read(_CHUNK):
        yield len(chunk)


def _sizes_in_archive(file: IO[bytes], name: str) -> Iterator[int]:
    """Its members are read, because the sizes that an archive states need not be true."""
    if not zipfile.is_zipfile(file):
        return
    try:
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                yield member.file_size
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile("it is not packed as workbooks are")
                with archive.open(member) as stream:
                    sum(_sizes(stream))  # fails at its checksum if there is more than was stated
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"{name} cannot be read as a spreadsheet: {error}") from None


def _sizes_in_parquet(file: IO[bytes]) -> Iterator[int]:
    """A text that is stored once can stand in every row, so rows are counted as they will be."""
    with suppress(pa.ArrowException, OSError):  # the reader says what is wrong with such a file
        facts = pq.read_metadata(file)
        groups = [facts.row_group(n) for n in range(facts.num_row_groups)]
        chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
        yield from (max(c.total_uncompressed_size, c.num_values * _CELL_BYTES) for c in chunks)
        texts = [c.path for c in facts.schema if c.physical_type == "BYTE_ARRAY"]
        table = pq.ParquetFile(file, read_dictionary=texts)
        for group in range(facts.num_row_groups):
            for column in table.read_row_group(group).columns:
                yield from map(_repeated_bytes, column.chunks)


def _repeated_bytes(cells: Any) -> int:
    """What its dictionaries grow by when each cell has a copy of its own."""
    if pa.types.is_dictionary(cells.type):
        lengths = pc.binary_length(cells.dictionary)
        spelt, stored = (
            pc.sum(each).as_py() or 0 for each in (lengths.take(cells.indices), lengths)
        )
        return max(0, int(spelt - stored))
    if pa.types.is_struct(cells.type):
        return sum(map(_repeated_bytes, cells.flatten()))
    return _repeated_bytes(cells.values) if pa.types.is_nested(cells.type) else 0
