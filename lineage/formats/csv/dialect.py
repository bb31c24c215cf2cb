"""How a CSV or TSV file is written: its header, its delimiter, and whether quotes are markup."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import TYPE_CHECKING

from lineage.errors import InputError, UsageError, advice, quoted
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions
from lineage.formats.tables.header import (
    COMPARED_ROWS,
    SEARCHED_ROWS,
    columns_of,
    expected_names,
    familiarity,
    header_index,
    lacks_header,
    title_notes,
)
from lineage.formats.tables.table import MAX_CELL_CHARACTERS, too_long, too_wide

if TYPE_CHECKING:
    from _csv import Reader

# The csv module makes every cell of a line before they can be counted.
MAX_DELIMITERS = 5_000_000
_DELIMITERS = ",\t;|"
_QUOTED = re.compile(r'"([^"]*)"')
_SEARCHED_CHARACTERS = 200_000
_SPELLED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Dialect:
    """`header_end` is the last line above the rows; `spaced` if a space follows delimiters.

    `quotes_strings` if the file quotes words that need no quotes, as R does.
    """

    delimiter: str
    quotes: bool
    spaced: bool = False
    columns: dict[str, str] = field(default_factory=dict)
    header: tuple[str, ...] = ()
    header_end: int = 0
    notes: tuple[str, ...] = ()
    quotes_in_doubt: bool = False
    quotes_strings: bool = False

    def reader(self, lines: Iterator[str], strict: bool = True) -> "Reader":
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        return csv.reader(
            self._within_limit(lines),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=strict,
        )

    def _within_limit(self, lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            if len(line) > MAX_DELIMITERS and line.count(self.delimiter) > MAX_DELIMITERS:
                raise _CrowdedError(f"a line has more than {MAX_DELIMITERS:,} delimiters")
            yield line


class _CrowdedError(csv.Error):
    pass


def find_dialect(source: Source, options: ReadOptions, usual_delimiter: str) -> Dialect:
    given, quotes = _given_delimiter(options.get("delimiter")), options.get("quotes")
    top: dict[int, str] = {}  # the first lines that hold anything, by index
    with source.text() as text:
        for index, line in enumerate(iter(lambda: text.readline(_SEARCHED_CHARACTERS), "")):
            declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*[\r\n]*', line, re.IGNORECASE)
            if declared and not top:
                given = given or declared[1]
            elif line.strip(_DELIMITERS + '" \r\n'):
                top[index] = line
            elif not top and len(line) == _SEARCHED_CHARACTERS and line[0] in _DELIMITERS:
                raise too_wide(source.name)
            if len(top) == SEARCHED_ROWS or len(line) == _SEARCHED_CHARACTERS:
                break
    if not top:
        raise InputError(f"{source.name} is empty")

    expected = expected_names(options)
    choices = given or usual_delimiter + _DELIMITERS
    delimiters = [_likeliest(line, choices, expected) for line in top.values()]
    rows = [_roughly_split(*each) for each in zip(top.values(), delimiters, strict=True)]
    has_header = options.get("header") is not False
    titles = header_index(rows, expected) if has_header else 0
    skipped, delimiter = list(top)[titles], delimiters[titles]
    if not (given or (has_header and familiarity(rows[titles], expected))):
        # A first row of data may have commas of its own, so the rows below must tell.
        is_listing = source.suffix == ".txt" and not has_header
        delimiter = _steadiest(source, skipped) or ("\t" if is_listing else delimiter)
    unquoted = _QUOTED.sub("", top[skipped])
    spaced = 0 < unquoted.count(delimiter) == unquoted.count(delimiter + " ")
    dialect = Dialect(delimiter, quotes is not False, spaced)
    first_rows = _first_rows(source, dialect, skipped)
    header_end = skipped
    if options.get("header") or (has_header and not lacks_header(first_rows, options)):
        with source.text() as text:
            reader = dialect.reader(islice(text, skipped, None))
            try:
                first_rows[0] = next(reader)
            except csv.Error as error:
                raise quote_error(source, skipped + 1, error) from None
        header_end += reader.line_num
    columns = columns_of(source.name, first_rows, options)
    quotes_strings = dialect.quotes and any(
        re.fullmatch(r'"[\w. -]+"', cell.strip()) for cell in top[skipped].split(delimiter)
    )
    shows_quotes = '"' in top[skipped] and has_header
    return replace(
        dialect,
        columns=columns,
        header=tuple(first_rows[0] if has_header else columns),
        header_end=header_end,
        notes=title_notes(source.name, rows[:titles]),
        quotes_in_doubt=quotes is None and delimiter == "\t" and not shows_quotes,
        quotes_strings=quotes_strings,
    )


def _first_rows(source: Source, dialect: Dialect, skipped: int) -> list[list[str]]:
    """Read leniently, since what is wrong in them is named later, with its line."""
    with source.text() as text:
        next(islice(text, skipped, skipped), None)
        lines = io.StringIO(text.read(_SEARCHED_CHARACTERS) + text.readline(), newline="")
    reader = dialect.reader(lines, strict=False)
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += islice((row for row in reader if "".join(row).strip()), COMPARED_ROWS)
    return rows or [[""]]


def _steadiest(source: Source, skipped: int) -> str | None:
    """The delimiter that parts nearly all of the first rows as it does the very first."""
    for delimiter, quotes in product("\t;|,", (True, False)):
        widths = [len(row) for row in _first_rows(source, Dialect(delimiter, quotes), skipped)]
        if widths[0] > 1 and len(widths) > 1 and widths.count(widths[0]) > 0.9 * len(widths):
            return delimiter
    return None


def _likeliest(line: str, delimiters: str, expected: frozenset[str]) -> str:
    unquoted = _QUOTED.sub("", line)
    found = [each for each in delimiters if each in unquoted] or [delimiters[0]]
    return max(
        found,
        key=lambda each: (familiarity(_roughly_split(line, each), expected), unquoted.count(each)),
    )


def _roughly_split(line: str, delimiter: str) -> list[str]:
    """Enough to tell a header from a title, and never an error."""
    return _QUOTED.sub(lambda cell: cell[1].replace(delimiter, " "), line).split(delimiter)


def quote_error(source: Source, line: int, error: csv.Error) -> InputError:
    place = f"{source.name}, line {line}"
    if isinstance(error, _CrowdedError):
        return InputError(f"{place}: {error}, which is the limit")
    if "field limit" in str(error):
        return too_long(place, "Look for a quote mark that is never closed.")
    literal = advice("If quote marks in this file are plain text, pass {--no-quotes}.")
    if "end of data" in str(error):
        return InputError(f"{place}: a quote is never closed; the file may be cut off", literal)
    return InputError(
        f"{place}: a quoted cell is not closed, or goes on after its closing quote",
        advice(
            'Inside a quoted cell, a quote mark is written twice ("").', "{other}", other=literal
        ),
    )


def _given_delimiter(delimiter: str | None) -> str | None:
    if delimiter is None:
        return None
    delimiter = _SPELLED.get(delimiter, delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise UsageError(
            f"{quoted(delimiter)} cannot be a delimiter", "Give one character, or tab."
        )
    return delimiter
