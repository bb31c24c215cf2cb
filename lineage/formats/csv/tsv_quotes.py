"""Whether the quote marks in a TSV file are markup or text."""

import csv
import re
from itertools import islice

from lineage.errors import InputError, advice
from lineage.formats.csv.dialect import Dialect
from lineage.formats.files.source import Source


def tabs_use_quotes(source: Source, dialect: Dialect) -> bool:
    """Some programs quote the cells of a TSV file and others never do; the cells must tell."""
    width = len(dialect.header)
    first_quote = 0  # the first line on which a cell begins with a quote mark
    fits_unquoted, seems_escaped, seems_literal = True, False, False
    with source.text() as text:
        for number, line in enumerate(islice(text, dialect.header_end, None), dialect.header_end):
            fits_unquoted &= line.count("\t") == width - 1 or not line.strip()
            if '"' not in line:
                continue
            for cell in line.rstrip("\r\n").split("\t"):
                if cell.startswith('"'):
                    first_quote = first_quote or number + 1
                if re.fullmatch(r'"(?:[^"]|"")*+"', cell):
                    # Nobody types doubled or empty quotes; spreadsheets also quote for a comma.
                    seems_escaped |= '""' in cell or "," in cell
                elif '"' in cell:
                    seems_literal = True
    if not first_quote:
        return False
    if not fits_unquoted:
        return True
    if seems_escaped and not seems_literal:
        return True
    fits_quoted, spans_lines = _try_quoted(source, dialect)
    if seems_literal and not (fits_quoted and spans_lines) and not (fits_quoted and seems_escaped):
        return False
    raise InputError(
        f"{source.name}, line {first_quote}: a cell begins with a quote mark, "
        "which may be part of its text or may only wrap it",
        advice(
            "Pass {--no-quotes} to keep quote marks as text", ", or {--quotes} if they wrap cells."
        ),
    )


def _try_quoted(source: Source, dialect: Dialect) -> tuple[bool, bool]:
    """Whether the file reads as a table with quoting, and whether a cell then spans lines."""
    with source.text() as text:
        reader = dialect.reader(islice(text, dialect.header_end, None))
        try:
            widths = [len(cells) for cells in reader]
        except csv.Error:
            return False, False
        return set(widths) <= {0, len(dialect.header)}, len(widths) != reader.line_num
