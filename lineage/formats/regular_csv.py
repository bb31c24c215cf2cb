"""The fast reader for CSV, used only on blocks that are proved to be regular.

polars is quick but lenient: it pads short rows and guesses at stray quotes. So each block is first
checked to be one on which all parsers agree, and at the first that is not, this reader stops.
"""

from collections.abc import Generator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lineage.formats.dialect import Dialect
from lineage.formats.source import Source
from lineage.model.columns import LINE

BLOCK_BYTES = 4_000_000
_QUOTE, _NEWLINE, _RETURN = b'"\n\r'

Positions = NDArray[np.intp]


def regular_batches(
    source: Source, dialect: Dialect, keys: list[str]
) -> Generator[pl.DataFrame, None, int | None]:
    """Yield batches while the file is regular. Returns the lines read, or None for all."""
    lines_done = dialect.header_end
    if source.encoding != "utf-8" or dialect.spaced or not dialect.delimiter.isascii():
        return lines_done
    with source.bytes() as stream:
        for _ in range(lines_done):
            if b"\r" in stream.readline(BLOCK_BYTES).removesuffix(b"\r\n"):
                return lines_done
        block = stream.read(BLOCK_BYTES)
        while block:
            if len(block) < BLOCK_BYTES and not block.endswith(b"\n"):
                block += b"\n"
            parsed = _parse(block, dialect, keys)
            if parsed is None:
                return lines_done
            batch, used_bytes, used_lines = parsed
            yield batch.with_columns(pl.col(LINE) + lines_done)
            lines_done += used_lines
            block = block[used_bytes:] + stream.read(used_bytes)
    return None


def _parse(block: bytes, dialect: Dialect, keys: list[str]) -> tuple[pl.DataFrame, int, int] | None:
    """The whole records that `block` begins with, and their length in bytes and in lines."""
    data = np.frombuffer(block, np.uint8)
    delimiter = ord(dialect.delimiter)
    quotes = np.flatnonzero(data == _QUOTE) if dialect.quotes else np.empty(0, np.intp)
    newlines = np.flatnonzero(data == _NEWLINE)
    record_ends = np.flatnonzero(_outside(newlines, quotes))
    # polars drops a byte-order mark, and unpacks whatever begins like a compressed file.
    if not len(record_ends) or block.startswith((b"\xef\xbb\xbf", b"x\x01", b"x^")):
        return None
    size = int(newlines[record_ends[-1]]) + 1
    data, quotes = data[:size], quotes[quotes < size]

    # data[-1] is a newline, which is also what stands before the block.
    opens_a_cell = np.isin(data[quotes[0::2] - 1], (delimiter, _NEWLINE, _QUOTE))
    closes_a_cell = np.isin(data[quotes[1::2] + 1], (delimiter, _NEWLINE, _RETURN, _QUOTE))
    if not (opens_a_cell.all() and closes_a_cell.all()):
        return None
    if b"\r" in block and (data[np.flatnonzero(data == _RETURN) + 1] != _NEWLINE).any():
        return None
    delimiters = np.flatnonzero(data == delimiter)
    before_end = np.searchsorted(delimiters[_outside(delimiters, quotes)], newlines[record_ends])
    if (np.diff(before_end, prepend=0) != len(keys) - 1).any():
        return None

    try:
        batch = pl.read_csv(
            block[:size],
            has_header=False,
            schema=dict.fromkeys(keys, pl.String),
            separator=dialect.delimiter,
            quote_char='"' if dialect.quotes else None,
        )
    except pl.exceptions.PolarsError:
        return None
    if batch.height != len(record_ends):
        return None
    first_lines = pl.Series(LINE, np.concatenate([[1], record_ends[:-1] + 2]), dtype=pl.Int64)
    return batch.with_columns(first_lines), size, int(record_ends[-1]) + 1


def _outside(positions: Positions, quotes: Positions) -> NDArray[np.bool_]:
    outside: NDArray[np.bool_] = np.searchsorted(quotes, positions) & 1 == 0
    return outside
