"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from lineage.errors import InputError
from lineage.formats.frames import typed_table
from lineage.formats.options import ReadOptions
from lineage.formats.source import Source
from lineage.formats.table import BATCH_ROWS, Table


def read_parquet(source: Source, options: ReadOptions) -> Table:
    import pyarrow.parquet

    @contextmanager
    def opened() -> Iterator[pyarrow.parquet.ParquetFile]:
        with source.bytes() as stream:
            seekable = pyarrow.BufferReader(stream.read()) if source.is_compressed else stream
            try:
                yield pyarrow.parquet.ParquetFile(seekable)
            except (pyarrow.ArrowException, pl.exceptions.PolarsError) as error:
                raise InputError(
                    f"{source.name} is not a whole Parquet file: {error}",
                    "It may be cut off. If it is of another format, pass --format.",
                ) from None

    with opened() as file:
        # pandas saves an unnamed index under such a name.
        header = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]

    def frames() -> Iterator[pl.DataFrame]:
        with opened() as file:
            for batch in file.iter_batches(BATCH_ROWS):
                yield pl.DataFrame(batch.select(header))

    return typed_table(source.name, header, frames)
