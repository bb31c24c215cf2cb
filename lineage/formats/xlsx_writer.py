"""Writing a spreadsheet in which text is only ever text."""

from collections.abc import Iterable
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter

from lineage.errors import InputError, quoted

MAX_ROWS, MAX_CELL_CHARACTERS = 1_048_575, 32_767
_EXACT_BELOW = 10**15
_WIDEST_COLUMN = 70


def write_xlsx(batches: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    with (
        TemporaryDirectory(prefix="lineage-") as scratch,
        xlsxwriter.Workbook(
            file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        ) as book,
    ):
        sheet, done = book.add_worksheet("rows"), 0
        # Formatted as text, a column also keeps 007 and 4.5 when someone retypes them.
        text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
        for batch in batches:
            _refuse_too_much(batch, done)
            if not done:
                sheet.freeze_panes(1, 0)
                for index, column in enumerate(batch):
                    style = None if column.dtype.is_numeric() else text
                    sheet.set_column(index, index, _width(column), style)
                    _write_text(sheet, 0, index, column.name, bold)
            for row, cells in enumerate(batch.iter_rows(), done + 1):
                for index, cell in enumerate(cells):
                    if isinstance(cell, bool):
                        sheet.write_boolean(row, index, cell)
                    elif isinstance(cell, int | float) and abs(cell) < _EXACT_BELOW:
                        sheet.write_number(row, index, cell)
                    elif cell is not None:
                        _write_text(sheet, row, index, str(cell), text)
            done += batch.height


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would pass it on as markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def _width(column: pl.Series) -> int:
    longest = max((len(str(cell)) for cell in column.head(200)), default=0)
    return min(_WIDEST_COLUMN, 2 + max(longest, len(column.name)))


def _refuse_too_much(batch: pl.DataFrame, done: int) -> None:
    hint = "Write CSV or Parquet, or fewer rows."
    if done + batch.height > MAX_ROWS:
        raise InputError(f"a sheet holds at most {MAX_ROWS:,} rows", hint)
    for column in batch.select(pl.col(pl.String)):
        if len(long := (column.str.len_chars() > MAX_CELL_CHARACTERS).arg_true()):
            raise InputError(
                f"{quoted(column.name)} in row {done + long[0] + 1:,} is longer than the "
                f"{MAX_CELL_CHARACTERS:,} characters that a spreadsheet's cell holds",
                hint,
            )
