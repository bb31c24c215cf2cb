"""CSV and TSV. The strict `csv` module defines the reading; `regular_csv` only speeds it up."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import polars as pl

from lineage.errors import InputError, counted, quoted
from lineage.formats.dialect import Dialect, find_dialect, quote_error
from lineage.formats.options import ReadOptions
from lineage.formats.source import Source
from lineage.formats.table import Table, batch_of, chunks, keyed, tidy
from lineage.formats.tsv_quotes import tabs_use_quotes

# Below this size the fast reader does not earn back its imports.
FAST_FROM_BYTES = 1_000_000


def read_csv(source: Source, options: ReadOptions) -> Table:
    return _read(source, find_dialect(source, options, ","))


def read_tsv(source: Source, options: ReadOptions) -> Table:
    return _read(source, find_dialect(source, options, "\t"))


def _read(source: Source, dialect: Dialect) -> Table:
    columns = keyed(dialect.header, source.name)
    if dialect.quotes_in_doubt:
        dialect = replace(dialect, quotes=tabs_use_quotes(source, dialect))

    def batches() -> Iterator[pl.DataFrame]:
        lines_done: int | None = dialect.header_end
        if source.path.stat().st_size * (4 if source.is_compressed else 1) >= FAST_FROM_BYTES:
            from lineage.formats.regular_csv import regular_batches

            lines_done = yield from regular_batches(source, dialect, list(columns))
        if lines_done is not None:
            yield from _exact_batches(source, dialect, list(columns), lines_done)

    return Table(source.name, columns, lambda: map(tidy, batches()), notes=dialect.notes)


def _exact_batches(
    source: Source, dialect: Dialect, keys: list[str], lines_done: int
) -> Iterator[pl.DataFrame]:
    for chunk in chunks(_records(source, dialect, lines_done), lambda row: sum(map(len, row[1]))):
        yield batch_of(chunk, keys)


def _required_cells(header: tuple[str, ...]) -> int:
    """Rows may end before unnamed columns, doccano's comments, and MTurk's empty last cells."""
    if header[:2] == ("id", "text") and header[-2:] == ("label", "Comments"):
        return len(header) - 1
    if header[-2:] == ("Approve", "Reject") and "HITId" in header:
        answers = (n for n, name in enumerate(header, 1) if name.startswith("Answer."))
        return next(answers, len(header) - 2)
    return max((n for n, name in enumerate(header, 1) if name.strip()), default=0)


def _records(source: Source, dialect: Dialect, lines_done: int) -> Iterator[tuple[int, list[str]]]:
    width = len(dialect.header)
    named = _required_cells(dialect.header)
    line = lines_done + 1
    with source.text() as text:
        reader = dialect.reader(islice(text, lines_done, None))
        try:
            for cells in reader:
                if len(cells) == width:
                    yield line, cells
                elif "".join(cells).strip():
                    if len(cells) < named or "".join(cells[width:]).strip():
                        raise _ragged(source, line, cells, width)
                    yield line, (cells + [""] * width)[:width]
                line = lines_done + reader.line_num + 1
        except csv.Error as error:
            raise quote_error(source, line, error) from None


def _ragged(source: Source, line: int, cells: list[str], expected: int) -> InputError:
    found = len(cells)
    return InputError(
        f"{source.name}, line {line}: {counted(found, 'cell')} where the header has {expected}, "
        f"beginning with {quoted(cells[0])}",
        "The file may be cut off, or a cell with a line break may lack its quotes."
        if found < expected
        else "Put quotes around a cell that holds the delimiter, or pass the right --delimiter.",
    )
