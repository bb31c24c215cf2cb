"""How a CSV or TSV file is written: its header, its delimiter, and whether quotes are markup."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from lineage.errors import InputError, UsageError, quoted
from lineage.formats.header import (
    SEARCHED_ROWS,
    expected_names,
    familiarity,
    header_index,
    title_notes,
)
from lineage.formats.options import ReadOptions
from lineage.formats.source import Source
from lineage.formats.table import MAX_CELL_CHARACTERS, too_long

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ",\t;|"
_QUOTED = re.compile(r'"([^"]*)"')
_SEARCHED_CHARACTERS = 200_000
_SPELLED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Dialect:
    """`header_end` is the line on which the header ends; `spaced` if a space follows delimiters."""

    delimiter: str
    quotes: bool
    spaced: bool = False
    header: tuple[str, ...] = ()
    header_end: int = 0
    notes: tuple[str, ...] = ()
    quotes_in_doubt: bool = False

    def reader(self, lines: Iterator[str]) -> "Reader":
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=True,
        )


def find_dialect(source: Source, options: ReadOptions, usual_delimiter: str) -> Dialect:
    delimiter, quotes = _given_delimiter(options.get("delimiter")), options.get("quotes")
    top: dict[int, str] = {}  # the first lines that hold anything, by index
    with source.text() as text:
        for index, line in enumerate(iter(lambda: text.readline(_SEARCHED_CHARACTERS), "")):
            declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*[\r\n]*', line, re.IGNORECASE)
            if declared and not top:
                delimiter = delimiter or declared[1]
            elif line.strip(_DELIMITERS + '" \r\n'):
                top[index] = line
            if len(top) == SEARCHED_ROWS or len(line) == _SEARCHED_CHARACTERS:
                break
    if not top:
        raise InputError(f"{source.name} is empty")

    expected = expected_names(options)
    choices = delimiter or usual_delimiter + _DELIMITERS
    delimiters = [_likeliest(line, choices, expected) for line in top.values()]
    rows = [_roughly_split(*each) for each in zip(top.values(), delimiters, strict=True)]
    titles = header_index(rows, expected)
    skipped, delimiter = list(top)[titles], delimiters[titles]
    unquoted = _QUOTED.sub("", top[skipped])
    spaced = 0 < unquoted.count(delimiter) == unquoted.count(delimiter + " ")
    dialect = Dialect(delimiter, quotes is not False, spaced)
    with source.text() as text:
        reader = dialect.reader(islice(text, skipped, None))
        try:
            header = next(reader)
        except csv.Error as error:
            raise quote_error(source, skipped + 1, error) from None
    return replace(
        dialect,
        header=tuple(header),
        header_end=skipped + reader.line_num,
        notes=title_notes(source.name, rows[:titles]),
        quotes_in_doubt=quotes is None and delimiter == "\t" and '"' not in top[skipped],
    )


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
    if "field limit" in str(error):
        return too_long(place, "Look for a quote mark that is never closed.")
    literal = "If quote marks in this file are plain text, pass --no-quotes."
    if "end of data" in str(error):
        return InputError(f"{place}: a quote is never closed; the file may be cut off", literal)
    return InputError(
        f"{place}: a quoted cell is not closed, or goes on after its closing quote",
        f'Inside a quoted cell, a quote mark is written twice (""). {literal}',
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
