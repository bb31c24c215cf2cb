"""Parquet files."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO

import polars as pl
import pyarrow.parquet

from lineage.errors import advice
from lineage.formats.arrow.class_labels import classes_in, features_of, with_class_names
from lineage.formats.arrow.frames import typed_table, were_integers
from lineage.formats.arrow.json_columns import arrow_table, with_types
from lineage.formats.files.library_errors import refusing
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions
from lineage.formats.tables.table import BATCH_CHARACTERS, BATCH_ROWS, Table
from lineage.formats.tables.writing import Details

ARROW_ERRORS = (pyarrow.ArrowException, pl.exceptions.PolarsError, ValueError)
# A file does not say how large its rows are once each has its own copy of a repeated text, so it is
# read in small pieces. This is the most that one may take if each row repeats the longest texts.
REPEATED_BYTES = 48_000_000
_PIECE_ROWS = 128


def read_parquet(source: Source, options: ReadOptions) -> Table:
    schema = parquet_schema(source)
    header, features = stored_columns(schema), features_of(schema)

    def frames() -> Iterator[pl.DataFrame]:
        for frame in parquet_frames(source, header):
            yield with_class_names(frame, features, source.name)

    return typed_table(source.name, header, frames, classes=classes_in(features))


def stored_columns(schema: Any) -> list[str]:
    # pandas saves an unnamed index under such a name.
    return [name for name in schema.names if not name.startswith("__index_level_")]


def parquet_schema(source: Source) -> Any:
    with _opened(source) as file:
        return file.schema_arrow


def parquet_frames(source: Source, columns: list[str]) -> Iterator[pl.DataFrame]:
    with _opened(source) as file:
        groups = (file.metadata.row_group(n) for n in range(file.num_row_groups))
        row_bytes = sum(group.total_byte_size for group in groups) / (file.metadata.num_rows or 1)
        rows = min(_PIECE_ROWS, 1 + int(BATCH_CHARACTERS / (row_bytes or 1)))
        rows = min(rows, 1 + REPEATED_BYTES // (_longest_repeated(source, file, rows) or 1))
        integers = _integers_with_gaps(file, columns)
        for batch in _joined(file.iter_batches(rows, use_threads=False)):
            frame = frame_of(batch, columns)
            yield frame.with_columns(frame[name].cast(pl.Int64) for name in integers)


def _joined(pieces: Iterable[Any]) -> Iterator[Any]:
    held, size, rows = [], 0, 0
    for piece in pieces:
        held.append(piece)
        size, rows = size + piece.get_total_buffer_size(), rows + piece.num_rows
        if size >= BATCH_CHARACTERS or rows >= BATCH_ROWS:
            yield pyarrow.Table.from_batches(held)
            held, size, rows = [], 0, 0
    if held:
        yield pyarrow.Table.from_batches(held)


def _longest_repeated(source: Source, file: Any, rows: int) -> int:
    """The most bytes that a row can take from dictionaries, which a file's sizes count once."""
    facts, longest = file.metadata, Counter[str]()
    texts = {n: c.path for n, c in enumerate(facts.schema) if c.physical_type == "BYTE_ARRAY"}
    with _opened(source, metadata=facts, read_dictionary=list(texts.values())) as coded:
        for number in range(facts.num_row_groups):
            group = facts.row_group(number)
            for index, path in texts.items() if group.num_rows else ():
                chunk = group.column(index)
                size, a_row = chunk.total_uncompressed_size, -(-chunk.num_values // group.num_rows)
                if chunk.has_dictionary_page and size * a_row * rows > REPEATED_BYTES:
                    # The first row comes with the whole dictionary.
                    first = next(coded.reader.iter_batches(1, [number], [index], False))
                    longest[path] = max(longest[path], a_row * _longest_entry(first.column(0)))
    return longest.total()


def _longest_entry(cells: Any) -> int:
    if pyarrow.types.is_dictionary(cells.type):
        entries = pl.Series(cells.dictionary.cast(pyarrow.large_binary()))
        return int(entries.bin.size().to_frame().max().item() or 0)
    if pyarrow.types.is_struct(cells.type):
        return sum(map(_longest_entry, cells.flatten()))
    return _longest_entry(cells.values) if hasattr(cells, "values") else 0


def _integers_with_gaps(file: Any, columns: list[str]) -> list[str]:
    """A file that pandas wrote is read as its frame would be."""
    schema = file.schema_arrow
    if b"pandas" not in (schema.metadata or {}):
        return []
    floats = (name for name in columns if pyarrow.types.is_floating(schema.field(name).type))
    return [
        name
        for name in floats
        if were_integers(pl.Series(batch[name]) for batch in file.iter_batches(columns=[name]))
    ]


def frame_of(batch: Any, columns: list[str]) -> pl.DataFrame:
    batch = batch.select(columns)
    batch.validate(full=True)  # polars trusts Arrow that its strings are UTF-8
    return pl.DataFrame(batch)


@contextmanager
def _opened(source: Source, **options: Any) -> Iterator[Any]:
    problem = f"{source.name} is not a whole Parquet file"
    hint = advice("It may be cut off.", "If it is of another format, pass {--format}.")
    with source.bytes() as stream, refusing(ARROW_ERRORS, problem, hint):
        seekable = pyarrow.BufferReader(source.whole()) if source.is_compressed else stream
        yield pyarrow.parquet.ParquetFile(seekable, **options)


def write_parquet(batches: Iterable[pl.DataFrame], file: BinaryIO, _: Details) -> None:
    tables = map(arrow_table, with_types(batches))
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(file, first.schema, compression="zstd") as writer:
        # Hugging Face's `load_dataset` fails on a row group without rows.
        for table in filter(len, chain([first], tables)):
            writer.write_table(table)
