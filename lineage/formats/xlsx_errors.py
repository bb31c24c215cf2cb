"""The cells of a sheet that show an error such as #NAME?, which calamine reads as empty."""

import posixpath
import re
from typing import BinaryIO
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

_ERROR_CELL = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+)([0-9]+)"[^>]* t="e"[^>]*(?<!/)>.*?<(?:\w+:)?v>([^<]*)<', re.DOTALL
)


def error_cells(workbook: BinaryIO, sheet: str) -> dict[int, dict[int, str]]:
    """By row and column, both from 0. None are found in the older and open formats."""
    try:
        with ZipFile(workbook) as archive:
            content = archive.read(_part(archive, sheet))
    except (BadZipFile, KeyError, ElementTree.ParseError):
        return {}
    found: dict[int, dict[int, str]] = {}
    for letters, row, shown in _ERROR_CELL.findall(content) if b't="e"' in content else ():
        column = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
        found.setdefault(int(row) - 1, {})[column - 1] = shown.decode(errors="replace")
    return found


def _part(archive: ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = {s.get("name"): value for s in sheets for k, value in s.items() if k.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.get("Target", "") for link in links}[ids[sheet]]
    return posixpath.join("xl", target).lstrip("/")
