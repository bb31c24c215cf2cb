"""What a sheet's own XML tells and calamine does not. Other kinds of workbook tell nothing."""

import posixpath
import re
from typing import BinaryIO
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

MAX_SHEET_CELLS = 100_000_000
_CELL = rb'<(?:\w+:)?c r="([A-Z]{1,3})([0-9]{1,7})"'
_ERROR_CELL = re.compile(_CELL + rb'[^>]* t="e"[^>]*(?<!/)>.*?<(?:\w+:)?v>([^<]*)<', re.DOTALL)
_FILLED_CELL = re.compile(_CELL + rb"[^>]*(?<!/)><[^/]")
_BARE_FORMULA = re.compile(_CELL + rb'(?![^>]* t=")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>|</c>)')
_DIMENSION = re.compile(rb'dimension ref="[A-Z0-9]+:([A-Z]{1,3})([0-9]{1,7})"')


def sheet_markup(workbook: BinaryIO, sheet: str) -> bytes:
    try:
        with ZipFile(workbook) as archive:
            sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
            ids = {s.get("name"): v for s in sheets for k, v in s.items() if k.endswith("}id")}
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            target = {link.get("Id"): link.get("Target", "") for link in links}[ids[sheet]]
            return archive.read(posixpath.join("xl", target).lstrip("/"))
    except (BadZipFile, KeyError, ElementTree.ParseError):
        return b""


def error_cells(markup: bytes) -> dict[int, dict[int, str]]:
    """Cells that show #NAME? and the like, which calamine reads as empty, by row and column."""
    found: dict[int, dict[int, str]] = {}
    for letters, row, shown in _ERROR_CELL.findall(markup) if b't="e"' in markup else ():
        found.setdefault(int(row) - 1, {})[_column(letters) - 1] = shown.decode(errors="replace")
    return found


def uncomputed_formula(markup: bytes) -> str | None:
    """The first cell whose formula has no saved result, which calamine reads as empty."""
    found = _BARE_FORMULA.search(markup) if b"<f>" in markup else None
    return None if found is None else (found[1] + found[2]).decode()


def corner_past_limit(markup: bytes) -> str | None:
    """calamine holds every cell up to the last one, so one stray value can fill all memory."""
    stated = _DIMENSION.search(markup, 0, 4096)
    if stated and _column(stated[1]) * int(stated[2]) <= MAX_SHEET_CELLS:
        return None
    letters, rows = set(), 0
    for cell in _FILLED_CELL.finditer(markup):
        letters.add(cell[1])
        rows = max(rows, int(cell[2]))
    last = max(letters, key=_column, default=b"A")
    return f"{last.decode()}{rows}" if _column(last) * rows > MAX_SHEET_CELLS else None


def _column(letters: bytes) -> int:
    return int(sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))))
