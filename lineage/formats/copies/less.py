"""Copying a file less some of its records, with its format, compression and order unchanged."""

import codecs
import io
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
import pyarrow
import pyarrow.parquet

from lineage.formats.copies import json
from lineage.formats.copies.arrow import Sifter
from lineage.formats.copies.saved_dataset import copy_saved_dataset, is_saved_dataset
from lineage.formats.copies.squad import copy_questions
from lineage.formats.csv.reader import Delimited
from lineage.formats.files.compressing import compressed
from lineage.formats.files.source import Source
from lineage.formats.files.targets import replacing
from lineage.formats.json.keyed import read_keyed
from lineage.formats.json.values import JsonFile
from lineage.formats.tables.table import Table
from lineage.formats.text_folder import PATH
from lineage.model.columns import LINE

_ROWS_AT_ONCE = 8192


def can_copy(source: Source, format: str, table: Table) -> bool:
    """A workbook or a tool's export holds more than its records, in ways that a copy would lose."""
    if table.layout is not None or source.path.is_dir():
        return (table.unit == "file" and PATH in table.columns) or is_saved_dataset(source.path)
    if format not in ("json", "jsonl"):
        return (format, table.unit) == ("parquet", "row") or isinstance(table, Delimited)
    if table.unit != "record":
        return table.unit in ("line", "question")
    return (file := JsonFile(source)).is_list or read_keyed(file) is not None


def copy_less(
    source: Source, format: str, table: Table, lines: Collection[int], target: Path
) -> None:
    """`lines` are those on which the unwanted records of `table` begin."""
    if is_saved_dataset(source.path):
        copy_saved_dataset(source.path, lines, target)
        return
    if source.path.is_dir():
        _copy_texts(source.path, table, set(lines), target)
        return
    with replacing(target) as file:
        if not lines:
            with source.path.open("rb") as whole:
                shutil.copyfileobj(whole, file)
        else:
            with compressed(file, source.compression) as packed:
                if format == "parquet":
                    _copy_parquet(source, lines, packed)
                elif table.unit == "question":
                    copy_questions(source, table, set(lines), packed)
                elif table.unit == "line":
                    _copy_lines(source, table, set(lines), packed)
                else:
                    every = pl.concat(batch[LINE] for batch in table.batches())
                    json.copy(source, table, every.filter(~every.is_in(lines)), packed, "json")
        file.flush()
        os.fsync(file.fileno())


def _copy_texts(folder: Path, table: Table, unwanted: set[int], target: Path) -> None:
    for batch in table.batches():
        for number, path in batch.select(LINE, PATH).iter_rows():
            if number in unwanted:
                (target / path).unlink(missing_ok=True)  # an earlier run may have kept it
                continue
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            with replacing(target / path) as file, (folder / path).open("rb") as text:
                shutil.copyfileobj(text, file)


def _copy_lines(source: Source, table: Table, unwanted: set[int], file: BinaryIO) -> None:
    # Latin-1 finds the same lines as UTF-8, and is quicker.
    is_delimited = isinstance(table, Delimited)
    codec = "latin-1" if source.encoding == "utf-8" and not is_delimited else source.encoding
    with source.bytes() as stream:
        text = io.TextIOWrapper(stream, codec, newline="")
        records = _delimited(text, table) if isinstance(table, Delimited) else enumerate(text, 1)
        encoder = codecs.getincrementalencoder(codec)()
        for line, record in records:
            if line not in unwanted:
                file.write(encoder.encode(record))


def _delimited(text: Iterator[str], table: Delimited) -> Iterable[tuple[int, str]]:
    """Each record as it is written, with its first line. A quoted cell may span several."""
    yield from enumerate(islice(text, table.dialect.header_end), 1)
    held: list[str] = []

    def lines() -> Iterator[str]:
        for each in text:
            held.append(each)
            yield each.removeprefix("\ufeff")

    line = table.dialect.header_end + 1
    for _ in table.dialect.reader(lines()):
        yield line, "".join(held)
        line += len(held)
        held.clear()


def _copy_parquet(source: Source, lines: Collection[int], file: BinaryIO) -> None:
    with source.bytes() as stream:
        seekable = pyarrow.BufferReader(stream.read()) if source.is_compressed else stream
        whole = pyarrow.parquet.ParquetFile(seekable)
        sifter = Sifter(lines)
        with pyarrow.parquet.ParquetWriter(file, whole.schema_arrow, **_manner(whole)) as writer:
            for batch in whole.iter_batches(_ROWS_AT_ONCE):
                writer.write_table(sifter.kept(batch))


def _manner(file: Any) -> dict[str, Any]:
    """How a Parquet file was written, as far as its readers can tell."""
    first = file.metadata.row_group(0)
    columns = [first.column(number) for number in range(first.num_columns)]
    codec = columns[0].compression
    return {
        "compression": {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}.get(codec, codec),
        "use_deprecated_int96_timestamps": any(c.physical_type == "INT96" for c in columns),
        "use_compliant_nested_type": not any(".list.item" in c.path_in_schema for c in columns),
    }
