"""Copying rows out of Parquet, a Hugging Face folder or a frame."""

import json
import os
import sys
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
import pyarrow
import pyarrow.parquet

from lineage.formats.arrow.class_labels import features_of, with_class_names
from lineage.formats.arrow.frames import index_is_a_column
from lineage.formats.arrow.json_columns import with_whole_json
from lineage.formats.arrow.parquet import frame_of, stored_columns
from lineage.formats.files.source import Source
from lineage.formats.files.targets import opened_target
from lineage.formats.huggingface.in_memory import arrow_parts, is_dataset, splits_of
from lineage.formats.huggingface.reader import shards_of
from lineage.formats.tables.table import Table
from lineage.formats.writers import write_rows


def copy(
    data: Any,
    table: Table,
    lines: pl.Series,
    target: str | os.PathLike[str] | BinaryIO,
    format: str,
) -> None:
    """Parquet gets the source's schema and metadata. JSON has none, so it gets classes' names."""
    parts, done = [], 0
    for part in _parts(data, table):
        parts.append(_rows_at(part, lines - 1 - done))
        done += part.num_rows
    schema = parts[0].schema
    are_alike = all(
        p.schema == schema and features_of(p.schema) == features_of(schema) for p in parts
    )
    if format == "parquet" and are_alike:
        with opened_target(target) as file:
            pyarrow.parquet.write_table(pyarrow.concat_tables(parts), file, compression="zstd")
        return
    named = (
        with_class_names(frame_of(p, stored_columns(p.schema)), features_of(p.schema), table.name)
        for p in parts
    )
    write_rows([with_whole_json(pl.concat(named, how="diagonal_relaxed"))], target)


class Sifter:
    """Takes the rows at `lines`, which count from 1, out of batches that follow each other."""

    def __init__(self, lines: Collection[int]) -> None:
        self._places = pl.Series(sorted(lines), dtype=pl.Int64) - 1

    def kept(self, batch: Any) -> Any:
        gaps = self._places.filter(self._places.is_between(0, len(batch), "left"))
        self._places -= len(batch)
        runs = (batch[gap + 1 : end] for gap, end in pairwise([-1, *gaps, len(batch)]))
        return pyarrow.Table.from_batches(runs)


def _rows_at(rows: Any, places: pl.Series) -> Any:
    """By slices, since Arrow cannot filter every type: it has no kernel for string views."""
    runs = pl.int_range(rows.num_rows, eager=True).is_in(places.implode()).rle().struct.unnest()
    kept = runs.with_columns(start=pl.col("len").cum_sum() - pl.col("len")).filter("value")
    slices = (rows.slice(start, length) for start, length in kept.select("start", "len").rows())
    return pyarrow.concat_tables([rows.slice(0, 0), *slices])


def _parts(data: Any, table: Table) -> Iterator[Any]:
    """Arrow tables, whose rows are those of `table`."""
    pandas = sys.modules.get("pandas")
    if isinstance(data, Source) and data.path.is_dir():
        yield from _splits(data.path, len(table.columns))
    elif isinstance(data, Source):
        with data.bytes() as stream:
            yield pyarrow.parquet.ParquetFile(pyarrow.BufferReader(stream.read())).read()
    elif is_dataset(data):
        for name, split in splits_of(data).items():
            for rows in arrow_parts(split):
                yield _described(rows, name, split.features.to_dict(), len(table.columns))
    elif isinstance(data, pl.DataFrame | pl.LazyFrame):
        yield data.lazy().collect().to_arrow()
    elif pandas is not None and isinstance(data, pandas.DataFrame):
        yield pyarrow.Table.from_pandas(data, preserve_index=index_is_a_column(data))
    else:
        yield pyarrow.table(data)


def _splits(folder: Path, width: int) -> Iterator[Any]:
    for shard in shards_of(folder):
        with shard.path.open("rb") as file:
            if shard.path.suffix == ".parquet":
                rows = pyarrow.parquet.ParquetFile(file).read()
            else:
                rows = pyarrow.ipc.open_stream(file).read_all()
        yield _described(rows, shard.split, shard.features, width)


def _described(rows: Any, split: str, features: dict[str, Any], width: int) -> Any:
    """With their features, and with the column `split` if the reader added one."""
    if len(stored_columns(rows.schema)) < width and "split" not in rows.column_names:
        rows = rows.append_column("split", pyarrow.repeat(split, rows.num_rows))
    metadata = {b"huggingface": json.dumps({"info": {"features": features}})}
    return rows.replace_schema_metadata((rows.schema.metadata or {}) | metadata)
