"""What an .ods workbook's own XML tells and calamine does not: merged cells, and its size."""

import html
import re
from dataclasses import dataclass, field

from lineage.errors import quoted
from lineage.formats.xlsx.extents import Extent

# The first and last cell of a range, each by row and column from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]

# calamine also goes by these prefixes, and not by their namespaces.
_TAG = re.compile(
    rb"""<table:(table-cell|covered-table-cell|table-row|table)(?=[\s/>])"""
    rb"""((?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+)>"""
)
_NAME = re.compile(rb"""\stable:name\s*=\s*(["'])(.*?)\1""", re.DOTALL)
_COUNT = re.compile(rb"""\stable:number-([a-z-]+)\s*=\s*["']([0-9]{1,18})["']""")
_VALUE = re.compile(rb"\s(?:office:(?:\w+-)?value|table:formula)")


@dataclass
class OdsSheet:
    """`repeated_bytes` is what its texts grow by when each repeated cell has its own copy."""

    name: str
    extent: Extent
    merges: list[Merge] = field(default_factory=list)
    repeated_bytes: int = 0


def ods_sheets(markup: bytes) -> list[OdsSheet]:
    """From `content.xml`, in which one row or cell can stand for any number of equal ones."""
    sheets, sheet = [], OdsSheet("", Extent(""))
    top = bottom = left = 0
    for tag in _TAG.finditer(markup):
        kind, attributes = tag.groups()
        counts = {}
        if b":number-" in attributes:
            counts = {name: int(count) for name, count in _COUNT.findall(attributes)}
        if kind == b"table":
            found = _NAME.search(attributes)
            name = html.unescape(found[2].decode(errors="replace")) if found else ""
            sheets.append(sheet := OdsSheet(name, Extent(f"the sheet {quoted(name)}")))
            top = bottom = 0
        elif kind == b"table-row":
            top, bottom, left = bottom, bottom + counts.get(b"rows-repeated", 1), 0
        else:
            width = counts.get(b"columns-repeated", 1)
            rows, columns = counts.get(b"rows-spanned", 1), counts.get(b"columns-spanned", 1)
            if rows > 1 or columns > 1:
                sheet.merges.append(((top, left), (top + rows - 1, left + columns - 1)))
            left += width
            if _VALUE.search(attributes):
                sheet.extent.add(bottom, left)
                if copies := width * (bottom - top) - 1:
                    following = _TAG.search(markup, tag.end())
                    end = following.start() if following else len(markup)
                    sheet.repeated_bytes += copies * (end - tag.start())
    return sheets
