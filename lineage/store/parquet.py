"""Encode a table as Parquet bytes."""

import io
from collections.abc import Iterable, Iterator

import polars as pl

# Small enough to write from little memory, and to copy or rewrite one at a time.
PART_BYTES = 16_000_000
# Below this size, Arrow's writer does not earn back its import.
LARGE_BYTES = 8_000_000
ROW_GROUP = 32_768
_ENCODINGS = dict.fromkeys(("id", "text_hash", "content_hash"), "DELTA_LENGTH_BYTE_ARRAY")
_ENCODINGS |= dict.fromkeys(("seq", "position"), "DELTA_BINARY_PACKED")


def in_parts(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Small batches joined to the size of a file."""
    held: list[pl.DataFrame] = []
    size = 0.0
    for batch in filter(len, batches):
        held.append(batch)
        size += batch.estimated_size()
        if size >= PART_BYTES:
            yield pl.concat(held, how="diagonal")
            held, size = [], 0
    if held:
        yield pl.concat(held, how="diagonal")


def encoded(table: str, frame: pl.DataFrame) -> memoryview:
    """It has no statistics, which would be of no use to readers, and would hold copies of cells."""
    buffer = io.BytesIO()
    if frame.estimated_size() < LARGE_BYTES and frame.height <= 2 * ROW_GROUP:
        frame.write_parquet(buffer, row_group_size=ROW_GROUP, statistics=False)
        return buffer.getbuffer()

    import pyarrow.parquet

    # Arrow's writer leaves polars' threads free. With these encodings, the quickest level of zstd
    # writes a third faster than the next, for 6% more bytes.
    if table in ("texts", "attributes"):
        encodings = dict.fromkeys(frame.columns if table == "texts" else ["id"], _ENCODINGS["id"])
    else:
        encodings = {name: kind for name, kind in _ENCODINGS.items() if name in frame.columns}
    repetitive = [name for name in frame.columns if name not in encodings]
    newest = pl.CompatLevel.newest()
    with pyarrow.parquet.ParquetWriter(
        buffer,
        frame.clear().to_arrow(compat_level=newest).schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=[*repetitive, "annotators.list.element"],
        column_encoding=encodings,
        write_statistics=False,
        store_schema=False,
    ) as writer:
        for group in frame.iter_slices(ROW_GROUP):
            writer.write_table(group.to_arrow(compat_level=newest))
    return buffer.getbuffer()
