"""The merged cells of an .ods workbook, which calamine does not read."""

import io
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

# The first and last cell of a range, each by row and column from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_SPAN = re.compile(rb"""-spanned=["'](?!1["'])""")


def ods_merges(workbook: bytes) -> dict[str, list[Merge]]:
    """By the sheet's name. All sheets are in one file, which is parsed only if it has any."""
    with ZipFile(io.BytesIO(workbook)) as archive:
        markup = archive.read("content.xml")
    if not _SPAN.search(markup):
        return {}
    tables = ElementTree.fromstring(markup).iter(f"{_TABLE}table")
    return {table.get(f"{_TABLE}name", ""): list(_merges(table)) for table in tables}


def _merges(table: ElementTree.Element) -> Iterator[Merge]:
    top = 0
    for row in table.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            rows, columns = _number(cell, "rows-spanned"), _number(cell, "columns-spanned")
            if rows > 1 or columns > 1:
                yield (top, left), (top + rows - 1, left + columns - 1)
            left += _number(cell, "columns-repeated")
        top += _number(row, "rows-repeated")


def _number(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{_TABLE}number-{name}", 1))
