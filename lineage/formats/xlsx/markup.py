"""What a sheet's own XML tells and calamine does not."""

import io
import posixpath
import re
import zlib
from dataclasses import dataclass
from functools import cached_property
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from lineage.formats.tables.table import most_cells
from lineage.formats.xlsx.padding import Slots, padded, padding_styles

MAX_SHEET_CELLS = 100_000_000
# A cell's tag up to its attributes, which come in any order.
_CELL = rb"""<(?:\w+:)?c(?=[^<>]*?\sr=["']([A-Za-z]{1,9})([0-9]{1,18})["'])"""
_VALUE = rb"[^<>]*(?<!/)>(?:(?!</?(?:\w+:)?c\b).)*?<(?:\w+:)?v>([^<]*)<"
_FILLED_CELL = re.compile(_CELL + rb"[^<>]*(?<!/)>\s*<[^/]")
_BARE_FORMULA = re.compile(_CELL + rb'(?![^<>]* t=")[^<>]*><f>[^<]*</f>(?:<v ?/>|<v></v>|</c>)')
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
    def most_cells(self) -> int:
        values = self.sheet.count(b"</c>") or self.sheet.count(b":c>")
        return min(MAX_SHEET_CELLS, most_cells(values))

    def corner_past_limit(self) -> str | None:
        """calamine holds every cell up to the last one, so one stray value can fill all memory.

        The size that a sheet states may be wrong, so it is not asked.
        """
        small = (size for size, cells in _SHEETS.items() if cells <= self.most_cells)
        if not all(re.search(_BEYOND % size, self.sheet) for size in small):
            return None
        letters, rows = set(), set()
        for cell in _FILLED_CELL.finditer(self.sheet):
            letters.add(cell[1])
            rows.add(cell[2])
        last, bottom = max(letters, key=_column, default=b"A"), max(map(int, rows), default=0)
        return f"{last.decode()}{bottom}" if _column(last) * bottom > self.most_cells else None


def markup_of(workbook: bytes, sheet: str) -> Markup:
    """Empty but for .xlsx. Whether the workbook is whole is for calamine to say."""
    markup, padding = b"", {}
    try:
        with ZipFile(io.BytesIO(workbook)) as archive:
            markup = archive.read(_sheet_path(archive, sheet))
            padding = padding_styles(ElementTree.fromstring(archive.read("xl/styles.xml")))
    except (BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, ValueError, SyntaxError):
        pass
    return Markup(markup, padding)


def _sheet_path(archive: ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = {s.get("name"): v for s in sheets for k, v in s.items() if k.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.get("Target", "") for link in links}[ids[sheet]]
    return posixpath.join("xl", target).lstrip("/")


def _column(letters: bytes) -> int:
    places = enumerate(reversed(letters.upper()))
    return int(sum((letter - 64) * 26**place for place, letter in places))
