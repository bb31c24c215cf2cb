"""The fast reader for CSV, used only on blocks that are proved to be regular.

polars is quick but lenient: it pads short rows and guesses at stray quotes. So each block is first
checked to be one on which all parsers agree, and at the first that is not, this reader stops.
The check has a bit for each byte, and so works on 64 bytes at a time (Langdale and Lemire,
"Parsing gigabytes of JSON per second", 2019).
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lineage.formats.csv.dialect import Dialect
from lineage.formats.files.source import Source
from lineage.formats.tables.ahead import read_ahead
from lineage.model.columns import LINE

BLOCK_BYTES = 4_000_000
_QUOTE, _NEWLINE, _RETURN = b'"\n\r'
# polars drops a byte-order mark, and unpacks whatever begins like gzip, zstd or zlib.
_MISREAD_STARTS = (b"\xef\xbb\xbf", b"\x1f\x8b", b"(\xb5/\xfd", b"x\x01", b"x^", b"x\x9c", b"x\xda")

Bits = NDArray[np.uint64]
Positions = NDArray[np.uint64]


class _Block(NamedTuple):
    """Whole records, and the line of the block on which each ends."""

    data: bytes
    last_lines: NDArray[np.intp]


_IRREGULAR = _Block(b"", np.empty(0, np.intp))


def regular_batches(
    source: Source, dialect: Dialect, keys: list[str]
) -> Generator[pl.DataFrame, None, int | None]:
    """Yield batches while the file is regular. Returns the lines read, or None for all."""
    lines_done = dialect.header_end
    if source.encoding != "utf-8" or dialect.spaced or not dialect.delimiter.isascii():
        return lines_done
    with source.bytes() as stream:
        for _ in range(lines_done):
            line = stream.readline(BLOCK_BYTES)
            if not line.endswith(b"\n") or b"\r" in line.removesuffix(b"\r\n"):
                return lines_done
        with closing(read_ahead(_blocks(stream, dialect, len(keys)), 2)) as blocks:
            for block in blocks:
                if (batch := _parsed(block, dialect, keys)) is None:
                    return lines_done
                first_lines = np.concatenate([[0], block.last_lines[:-1]]) + lines_done + 1
                yield batch.hstack([pl.Series(LINE, first_lines, dtype=pl.Int64)])
                lines_done += int(block.last_lines[-1])
    return None


def _blocks(stream: BinaryIO, dialect: Dialect, width: int) -> Iterator[_Block]:
    # glibc hands back any free memory beyond twice the largest block that it has seen freed.
    # Without this one, which is never touched, the system would clear new pages for every block.
    bytes(4 * BLOCK_BYTES)
    rest = b""
    while data := b"".join((rest, stream.read(BLOCK_BYTES), stream.readline(BLOCK_BYTES))):
        is_whole = data.endswith(b"\n") or not stream.read(1)
        data += b"" if data.endswith(b"\n") else b"\n"
        if not is_whole or (found := _record_ends(data, dialect, width)) is None:
            yield _IRREGULAR
            return
        last_lines, size = found
        yield _Block(data[:size], last_lines)
        rest = data[size:]


def _parsed(block: _Block, dialect: Dialect, keys: list[str]) -> pl.DataFrame | None:
    if block is _IRREGULAR or block.data.startswith(_MISREAD_STARTS):
        return None
    try:
        batch = pl.read_csv(
            block.data,
            has_header=False,
            schema=dict.fromkeys(keys, pl.String),
            separator=dialect.delimiter,
            quote_char='"' if dialect.quotes else None,
        )
    except pl.exceptions.PolarsError:
        return None
    return batch if batch.height == len(block.last_lines) else None


def _record_ends(block: bytes, dialect: Dialect, width: int) -> tuple[NDArray[np.intp], int] | None:
    """Each whole record's last line and the bytes of them all, unless something is irregular."""
    data = np.frombuffer(block, np.uint8)
    found = np.zeros(-(-len(data) // 64) * 64, np.bool_)

    def bits_of(byte: int) -> Bits:
        np.equal(data, byte, out=found[: len(data)])
        return np.packbits(found, bitorder="little").view("<u8")

    newlines = bits_of(_NEWLINE)
    line_ends = np.flatnonzero(found).astype(np.uint64)
    delimiters = bits_of(ord(dialect.delimiter))
    quotes = bits_of(_QUOTE) if dialect.quotes else np.zeros_like(newlines)
    returns = bits_of(_RETURN) if b"\r" in block else np.zeros_like(newlines)
    quoted = _odd_so_far(quotes)

    borders = delimiters | newlines | quotes
    opens_within_a_cell = quotes & quoted & ~_after(borders)
    closes_within_a_cell = quotes & ~quoted & ~_before(borders | returns)
    if (opens_within_a_cell | closes_within_a_cell | (returns & ~_before(newlines))).any():
        return None
    records = np.flatnonzero(quoted[line_ends >> 6] >> (line_ends & 63) & 1 == 0)
    ends = line_ends[records]
    cells = np.diff(_count_before(delimiters & ~quoted, ends), prepend=0) + 1
    return (records + 1, int(ends[-1]) + 1) if len(ends) and (cells == width).all() else None


def _odd_so_far(bits: Bits) -> Bits:
    odd = bits.copy()
    for step in (1, 2, 4, 8, 16, 32):
        odd ^= odd << step
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> 63)
    return odd


def _after(bits: Bits) -> Bits:
    """The bytes that follow these, and the first, which follows a line's end."""
    moved = bits << np.uint64(1)
    moved[1:] |= bits[:-1] >> 63
    moved[0] |= 1
    return moved


def _before(bits: Bits) -> Bits:
    moved = bits >> np.uint64(1)
    moved[:-1] |= bits[1:] << 63
    return moved


def _count_before(bits: Bits, positions: Positions) -> NDArray[np.int64]:
    words = positions >> 6
    to_end_of_word = np.bitwise_count(bits).cumsum(dtype=np.int64)[words]
    counts: NDArray[np.int64] = to_end_of_word - np.bitwise_count(bits[words] >> (positions & 63))
    return counts
