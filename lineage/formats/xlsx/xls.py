"""How far the sheets of an .xls workbook reach, which calamine tells only once it holds them all.

The file is a small file system (MS-CFB), in which one stream has the records (MS-XLS).
"""

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress

from lineage.formats.xlsx.extents import Extent

_SIGNATURE = bytes.fromhex("d0cf11e0a1b11ae1")
_STREAMS = ("Workbook", "Book")
_SMALL_STREAM, _SMALL_SECTOR = 4096, 64
_BEGINNING, _WORKSHEET, _PASSWORD, _NUMBERS_IN_A_ROW = 0x809, 0x10, 0x2F, 0xBD
# Formula, RString, LabelSst, Number, Label, BoolErr and RK.
_CELLS = frozenset({0x06, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E})
_TWO_WORDS = struct.Struct("<HH")


def xls_extents(workbook: bytes) -> list[Extent]:
    """Empty but for .xls. Whether the workbook is whole is for calamine to say."""
    sheets: list[Extent] = []
    with suppress(struct.error):
        records, at = _records(workbook) if workbook.startswith(_SIGNATURE) else b"", 0
        while at < len(records):
            kind, size = _TWO_WORDS.unpack_from(records, at)
            if kind == _PASSWORD:
                break
            if kind == _BEGINNING and _TWO_WORDS.unpack_from(records, at + 4)[1] == _WORKSHEET:
                sheets.append(Extent(f"sheet {len(sheets) + 1}"))
            elif sheets and (kind in _CELLS or kind == _NUMBERS_IN_A_ROW):
                row, column = _TWO_WORDS.unpack_from(records, at + 4)
                values = size // 6 - 1 if kind == _NUMBERS_IN_A_ROW else 1
                sheets[-1].add(row + 1, column + values, values)
            at += 4 + size
    return sheets


def _records(file: bytes) -> bytes:
    shift, folder, small_table, more = struct.unpack_from("<30xH16xI8xI4xI", file)
    size = 4096 if shift == 12 else 512
    sectors = _cut(memoryview(file)[size:], size)
    places, seen = list(_numbers(file[76:512])), set()
    while more < len(sectors) and more not in seen:
        seen.add(more)
        *listed, more = _numbers(bytes(sectors[more]).ljust(size, b"\xff"))
        places += listed
    table = _numbers(b"".join(sectors[n] for n in places[: len(sectors)] if n < len(sectors)))
    entries = list(struct.iter_unpack("<64s52xII4x", _stream(sectors, table, folder)))
    for name, first, length in entries:
        if name.decode("utf-16-le", "replace").partition("\0")[0] in _STREAMS:
            if length < _SMALL_STREAM:  # it lies inside the first entry's stream
                inner = _cut(memoryview(_stream(sectors, table, entries[0][1])), _SMALL_SECTOR)
                sectors, table = inner, _numbers(_stream(sectors, table, small_table))
            return _stream(sectors, table, first)[:length]
    return b""


def _stream(sectors: Sequence[memoryview], table: Sequence[int], first: int) -> bytes:
    def chain(at: int) -> Iterator[memoryview]:
        for _ in sectors:  # a damaged chain may be a circle
            if at >= min(len(sectors), len(table)):
                return
            yield sectors[at]
            at = table[at]

    return b"".join(chain(first))


def _cut(data: memoryview, size: int) -> list[memoryview]:
    return [data[at : at + size] for at in range(0, len(data), size)]


def _numbers(data: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f"<{len(data) // 4}I", data)
