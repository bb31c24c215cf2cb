"""What a sheet's own XML tells and calamine does not."""

import io
import posixpath
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from lineage.formats.xlsx.extents import cells_allowed
from lineage.formats.xlsx.padding import Slots, padded, padding_styles

# A cell's tag up to its attributes, which come in any order.
_CELL = rb"""<(?:\w+:)?c(?=[^<>]*?\sr=["']([A-Za-z]{1,9})([0-9]{1,18})["'])"""
_VALUE = rb"[^<>]*(?<!/)>(?:(?!</?(?:\w+:)?c\b).)*?<(?:\w+:)?v>([^<]*)<"
_FILLED_CELL = re.compile(_CELL + rb"[^<>]*(?<!/)>\s*<[^/]")
_BARE_FORMULA = re.compile(_CELL + rb'(?![^<>]* t=")[^<>]*><f>[^<]*</f>(?:<v ?/>|<v></v>|</c>)')
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>([0-9]{1,9})<""")
_TEXT_START = re.compile(rb"<(?:\w+:)?si\b")
# The most cells of a sheet with so many letters in a column's name, and digits in a row's.
_SHEETS = {(1, 6): 26 * 10**6, (2, 5): 702 * 10**5, (1, 5): 26 * 10**5, (2, 4): 702 * 10**4}
_BEYOND = rb"""r=["'](?:[A-Za-z]{%d}[A-Za-z]|[A-Za-z]+[0-9]{%d}[0-9])"""

# What cells show, by column and then by row, both from 0.
Shown = dict[int, dict[int, str]]


@dataclass(frozen=True)
class Markup:
    """`padding` has the number format of each style that puts zeros before a number."""

    sheet: bytes
    padding: dict[int, Slots]

    def shown(self) -> Shown:
        """calamine reads 007 as 7."""
        found: Shown = {}
        if not self.padding:
            return found
        styles = b"|".join(b"%d" % style for style in self.padding)
        numbers = _CELL + rb'(?=[^<>]*\ss="(%s)")(?![^<>]*\st="[^n])' % styles + _VALUE
        for cell in re.finditer(numbers, self.sheet, re.DOTALL):
            if whole := re.fullmatch(rb"([0-9]{1,15})(?:\.0+)?", cell[4]):
                text = padded(whole[1].decode(), self.padding[int(cell[3])])
                found.setdefault(_column(cell[1]) - 1, {})[int(cell[2]) - 1] = text
        return found

    def uncomputed_formula(self) -> str | None:
        """The first cell whose formula has no saved result, which calamine reads as empty."""
        found = _BARE_FORMULA.search(self.sheet) if b"<f>" in self.sheet else None
        return None if found is None else (found[1] + found[2]).decode()

    @cached_property
    def values(self) -> int:
        return self.sheet.count(b"</c>") or self.sheet.count(b":c>")

    def far_corner(self) -> tuple[int, int]:
        """The last row and column with a value, or zeros if they are surely within the limit.

        The size that a sheet states may be wrong, so it is not asked.
        """
        small = (size for size, cells in _SHEETS.items() if cells <= cells_allowed(self.values))
        if not all(re.search(_BEYOND % size, self.sheet) for size in small):
            return 0, 0
        letters, rows = set(), set()
        for cell in _FILLED_CELL.finditer(self.sheet):
            letters.add(cell[1])
            rows.add(cell[2])
        return max(map(int, rows), default=0), max(map(_column, letters), default=0)

    def repeats_more_than(self, most: float, shared: list[int]) -> bool:
        """Whether its cells take more bytes once each has its own copy of a `shared` text."""
        if self.values * max(shared, default=0) <= most:
            return False
        uses = Counter(map(int, _SHARED_TEXT.findall(self.sheet)))
        return sum(count * shared[n] for n, count in uses.items() if n < len(shared)) > most


@contextmanager
def _if_sound() -> Iterator[None]:
    """Whether the workbook is whole is for calamine to say."""
    with suppress(
        BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, ValueError, SyntaxError
    ):
        yield


def markup_of(workbook: bytes, sheet: str) -> Markup:
    """Empty but for .xlsx."""
    markup, padding = b"", {}
    with _if_sound(), ZipFile(io.BytesIO(workbook)) as archive:
        markup = archive.read(_sheet_path(archive, sheet))
        padding = padding_styles(ElementTree.fromstring(archive.read("xl/styles.xml")))
    return Markup(markup, padding)


def part_of(workbook: bytes, path: str) -> bytes:
    """Empty where there is none."""
    with _if_sound(), ZipFile(io.BytesIO(workbook)) as archive:
        return archive.read(path)
    return b""


def largest_part(workbook: bytes) -> int:
    """In bytes of XML, once it is unpacked."""
    with _if_sound(), ZipFile(io.BytesIO(workbook)) as archive:
        return max(part.file_size for part in archive.infolist() if part.filename.endswith(".xml"))
    return 0


def shared_sizes(workbook: bytes) -> list[int]:
    """The bytes of each text that an .xlsx workbook stores once for all its cells."""
    markup = part_of(workbook, "xl/sharedStrings.xml")
    starts = [*(text.start() for text in _TEXT_START.finditer(markup)), len(markup)]
    return [end - start for start, end in pairwise(starts)]


def _sheet_path(archive: ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = {s.get("name"): v for s in sheets for k, v in s.items() if k.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.get("Target", "") for link in links}[ids[sheet]]
    return posixpath.join("xl", target).lstrip("/")


def _column(letters: bytes) -> int:
    places = enumerate(reversed(letters.upper()))
    return int(sum((letter - 64) * 26**place for place, letter in places))
