"""CSV and TSV. The strict `csv` module defines the reading; `regular_csv` only speeds it up."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from lineage.errors import InputError, advice, counted, quoted
from lineage.formats.csv.dialect import Dialect, find_dialect, quote_error
from lineage.formats.csv.tsv_quotes import tabs_use_quotes
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions
from lineage.formats.tables.table import Table, batch_of, chunks, tidy

# Below this size the fast reader does not earn back its imports.
FAST_FROM_BYTES = 1_000_000
# Given a header, how many cells a row must have, where a tool's export leaves out the last ones.
Required = Callable[[tuple[str, ...]], int | None]


@dataclass(frozen=True, kw_only=True)
class Delimited(Table):
    """A table that can also say how its cells were written."""

    source: Source
    dialect: Dialect

    def lines_quoting(self, word: str) -> dict[str, list[int]]:
        """For each column, the lines on which its cell is this word in quotes."""
        found: dict[str, list[int]] = {key: [] for key in self.columns}
        with self.source.text() as text:
            parts = iter(lambda: text.read(1 << 22) + text.readline(), "")
            if not (self.dialect.quotes and any(f'"{word}"' in part for part in parts)):
                return found
        # The reader does not say which cells had quotes, so those are marked before it sees them.
        marked = f"{word}\udcff"
        with self.source.text() as text:
            above = self.dialect.header_end
            lines = (line.replace(f'"{word}"', f'"{marked}"') for line in islice(text, above, None))
            reader, line = self.dialect.reader(lines), above + 1
            for cells in reader:
                for key, cell in zip(found, cells, strict=False) if marked in cells else ():
                    if cell == marked:
                        found[key].append(line)
                line = above + reader.line_num + 1
        return found


def read_csv(source: Source, options: ReadOptions, required: Required) -> Table:
    return _read(source, find_dialect(source, options, ","), required)


def read_tsv(source: Source, options: ReadOptions, required: Required) -> Table:
    return _read(source, find_dialect(source, options, "\t"), required)


def _read(source: Source, dialect: Dialect, required: Required) -> Table:
    columns = dialect.columns
    named = max((n for n, name in enumerate(dialect.header, 1) if name.strip()), default=0)
    fewest = required(dialect.header) or named
    if dialect.quotes_in_doubt:
        dialect = replace(dialect, quotes=tabs_use_quotes(source, dialect))

    def batches() -> Iterator[pl.DataFrame]:
        lines_done: int | None = dialect.header_end
        if source.path.stat().st_size * (4 if source.is_compressed else 1) >= FAST_FROM_BYTES:
            from lineage.formats.csv.regular import regular_batches

            lines_done = yield from regular_batches(source, dialect, list(columns))
        if lines_done is not None:
            records = _records(source, dialect, lines_done, fewest)
            for chunk in chunks(records, lambda row: sum(map(len, row[1]))):
                yield batch_of(chunk, list(columns))

    return Delimited(
        source.name,
        columns,
        lambda: map(tidy, batches()),
        notes=dialect.notes,
        source=source,
        dialect=dialect,
    )


def _records(
    source: Source, dialect: Dialect, lines_done: int, fewest: int
) -> Iterator[tuple[int, list[str]]]:
    width = len(dialect.header)
    line = lines_done + 1
    with source.text() as text:
        reader = dialect.reader(islice(text, lines_done, None))
        try:
            for cells in reader:
                if len(cells) == width:
                    yield line, cells
                elif "".join(cells).strip():
                    if len(cells) < fewest or "".join(cells[width:]).strip():
                        raise _ragged(source, dialect, line, cells)
                    yield line, (cells + [""] * width)[:width]
                line = lines_done + reader.line_num + 1
        except csv.Error as error:
            raise quote_error(source, line, error) from None


def _ragged(source: Source, dialect: Dialect, line: int, cells: list[str]) -> InputError:
    found, expected = len(cells), len(dialect.header)
    if found < expected and (stray := _stray_return(source, line)):
        where = "after" if stray == line else "before"
        return InputError(
            f"{source.name}, line {line}: a stray carriage return (CR) {where} "
            f"{quoted(cells[-1 if stray == line else 0])} breaks the row in two",
            "Remove it, or put quotes around its cell.",
        )
    above = "the header" if any(dialect.columns.values()) else "the first row"
    return InputError(
        f"{source.name}, line {line}: {counted(found, 'cell')} where {above} has {expected}, "
        f"beginning with {quoted(cells[0])}",
        "The file may be cut off, or a cell with a line break may lack its quotes."
        if found < expected
        else advice(
            "Put quotes around a cell that holds the delimiter",
            ", or pass the right {--delimiter}.",
        ),
    )


def _stray_return(source: Source, line: int) -> int | None:
    """This line or the one before, if it ends in a lone CR where most lines do not."""
    with source.text() as text:
        ends = [each.endswith("\r") for each in islice(text, line + 2)]
    strays = [number for number in (line - 1, line) if number and ends[number - 1]]
    return strays[0] if strays and sum(ends) * 2 <= len(ends) else None
