"""CSV and TSV. The strict `csv` module defines the reading; `regular_csv` only speeds it up."""

import csv
from collections.abc import Iterator
from itertools import islice

import polars as pl

from lineage.errors import InputError, counted
from lineage.formats.dialect import Dialect, find_dialect, quote_error
from lineage.formats.options import ReadOptions
from lineage.formats.source import Source
from lineage.formats.table import BATCH_ROWS, Table, keyed, tidy
from lineage.model.columns import LINE

# Below this size the fast reader does not earn back its imports.
FAST_FROM_BYTES = 1_000_000


def read_csv(source: Source, options: ReadOptions) -> Table:
    return _read(source, find_dialect(source, options, ","))


def read_tsv(source: Source, options: ReadOptions) -> Table:
    return _read(source, find_dialect(source, options, "\t"))


def _read(source: Source, dialect: Dialect) -> Table:
    columns = keyed(dialect.header, source.name)

    def batches() -> Iterator[pl.DataFrame]:
        lines_done: int | None = dialect.header_end
        if source.path.stat().st_size >= FAST_FROM_BYTES:
            from lineage.formats.regular_csv import regular_batches

            lines_done = yield from regular_batches(source, dialect, list(columns))
        if lines_done is not None:
            yield from _exact_batches(source, dialect, list(columns), lines_done)

    return Table(source.name, columns, lambda: map(tidy, batches()))


def _exact_batches(
    source: Source, dialect: Dialect, keys: list[str], lines_done: int
) -> Iterator[pl.DataFrame]:
    records = _records(source, dialect, lines_done)
    while batch := list(islice(records, BATCH_ROWS)):
        lines, rows = zip(*batch, strict=True)
        cells = dict(zip(keys, zip(*rows, strict=True), strict=True))
        yield pl.DataFrame(cells, schema=dict.fromkeys(keys, pl.String)).with_columns(
            pl.Series(LINE, lines, dtype=pl.Int64)
        )


def _records(source: Source, dialect: Dialect, lines_done: int) -> Iterator[tuple[int, list[str]]]:
    width = len(dialect.header)
    named = max((n for n, name in enumerate(dialect.header, 1) if name.strip()), default=0)
    line = lines_done + 1
    with source.text() as text:
        reader = dialect.reader(islice(text, lines_done, None))
        try:
            for cells in reader:
                if len(cells) == width:
                    yield line, cells
                elif "".join(cells).strip():
                    if len(cells) < named or "".join(cells[width:]).strip():
                        raise _ragged(source, line, len(cells), named)
                    yield line, (cells + [""] * width)[:width]
                line = lines_done + reader.line_num + 1
        except csv.Error as error:
            raise quote_error(source, line, error) from None


def _ragged(source: Source, line: int, found: int, expected: int) -> InputError:
    return InputError(
        f"{source.name}, line {line}: {counted(found, 'cell')} where the header has {expected}",
        "The file may be cut off, or a cell with a line break may lack its quotes."
        if found < expected
        else "Put quotes around a cell that holds the delimiter, or pass the right --delimiter.",
    )
