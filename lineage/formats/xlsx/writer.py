"""Writing a spreadsheet in which text is only ever text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from lineage.errors import InputError, quoted
from lineage.formats.tables.writing import Details, flat
from lineage.model.origin import GUIDE_SHEET, ORIGIN_SHEET
from lineage.model.spreadsheets import CELL_LIMIT, KEPT_DIGITS, REVIEW_LIMIT

MAX_ROWS = 1_048_575
_EXACT_BELOW = 10**KEPT_DIGITS
_WIDEST_COLUMN = 70
_ESCAPED = re.compile("_(?=x[0-9a-fA-F]{4})|[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_FORM_COLUMN, _ANSWER_COLUMN, _NOTE_COLUMN, _GUIDE_COLUMN = 56, 14, 36, 110


@dataclass(frozen=True)
class Form:
    """`answers` are the columns to fill in. The first offers `choices`, and may take no other.

    `title` names the sheet. The lines of a `guide` go on a second one.
    """

    answers: Sequence[str]
    choices: Sequence[str]
    only_choices: bool
    title: str = "review"
    guide: Sequence[str] = ()


class _EscapingSheet(Worksheet):  # type: ignore[misc]
    """xlsxwriter misses an escape that shares its underscore with another: `_x0041_x0042_`."""

    @staticmethod
    def _escape_control_characters(text: str) -> str:
        if _is_markup(text):  # its runs are escaped already
            return text
        return _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


@contextmanager
def _workbook(file: BinaryIO, origin: str | None) -> Iterator[Any]:
    """`origin` goes on a hidden sheet, which spreadsheets keep where they drop properties."""
    with (
        TemporaryDirectory(prefix="lineage-") as scratch,
        xlsxwriter.Workbook(
            file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        ) as book,
    ):
        book.worksheet_class = _EscapingSheet
        yield book
        if origin is not None:
            hidden = book.add_worksheet(ORIGIN_SHEET)
            hidden.hide()
            hidden.write_string(0, 0, origin)


def write_xlsx(batches: Iterable[pl.DataFrame], file: BinaryIO, details: Details) -> None:
    with _workbook(file, details.origin) as book:
        sheet, done = book.add_worksheet("rows"), 0
        # Formatted as text, a column also keeps 007 and 4.5 when someone retypes them.
        text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
        for batch in (pl.DataFrame([flat(column) for column in each]) for each in batches):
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


def write_form(cells: pl.DataFrame, file: BinaryIO, form: Form, origin: str) -> None:
    """Columns of text for someone to read and answer. A cell that is too long is cut."""
    cells = pl.DataFrame([column.str.head(REVIEW_LIMIT) for column in cells])
    _refuse_too_much(cells, 0)
    with _workbook(file, origin) as book:
        sheet = book.add_worksheet(form.title)
        look = {"num_format": "@", "text_wrap": True, "valign": "top", "border": 1}
        look |= {"border_color": "#D0D0D0"}
        shown, asked = book.add_format(look), book.add_format(look | {"bg_color": "#FFF8DC"})
        heading = book.add_format(look | {"bold": True, "bg_color": "#E8E8E8", "text_wrap": False})
        styles = [asked if name in form.answers else shown for name in cells.columns]
        for index, column in enumerate(cells):
            width = _width(column.str.split("\n").explode()) + 2
            if column.name == form.answers[0]:
                width = max(width, _ANSWER_COLUMN, *(len(choice) + 2 for choice in form.choices))
            elif column.name in form.answers:
                width = _NOTE_COLUMN
            sheet.set_column(index, index, min(width, _FORM_COLUMN))
            _write_text(sheet, 0, index, column.name, heading)
        for row, values in enumerate(cells.iter_rows(), 1):
            for index, value in enumerate(values):
                if value is None:
                    sheet.write_blank(row, index, None, styles[index])
                else:
                    _write_text(sheet, row, index, value, styles[index])
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, cells.height, cells.width - 1)
        if form.guide:
            _write_guide(book, form.guide)
        if form.choices and cells.height:
            index = cells.get_column_index(form.answers[0])
            sheet.data_validation(1, index, cells.height, index, _drop_down(book, form, shown))


def _write_guide(book: Any, lines: Sequence[str]) -> None:
    sheet = book.add_worksheet(GUIDE_SHEET)
    style = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
    sheet.set_column(0, 0, _GUIDE_COLUMN)
    sheet.hide_gridlines(2)
    starts = ((line, at) for line in lines for at in range(0, len(line) or 1, REVIEW_LIMIT))
    for row, (line, at) in enumerate(starts):
        _write_text(sheet, row, 0, line[at : at + REVIEW_LIMIT], style)


def _drop_down(book: Any, form: Form, style: Any) -> dict[str, object]:
    # A list written into the rule could hold neither commas nor more than 255 characters.
    sheet = book.add_worksheet("choices")
    sheet.hide()
    for row, choice in enumerate(form.choices):
        _write_text(sheet, row, 0, choice, style)
    return {
        "validate": "list",
        "source": f"=choices!$A$1:$A${len(form.choices)}",
        "error_type": "stop" if form.only_choices else "warning",
        "error_message": "This is not one of the labels in the list.",
    }


def _is_markup(text: str) -> bool:
    return text.startswith("<r>") and text.endswith("</r>")


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if _is_markup(text):  # xlsxwriter would pass it on as such
        runs = re.findall("[^_]+|_", text[2:])
        sheet.write_rich_string(row, column, text[0], text[1], *runs, style)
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
        # The limit is in UTF-16 units, of which an emoji takes two.
        units = column.str.len_chars()
        if (units > CELL_LIMIT // 2).any():
            units += column.str.count_matches("[\U00010000-\U0010ffff]")
        if len(long := (units > CELL_LIMIT).arg_true()):
            raise InputError(
                f"{quoted(column.name)} in row {done + long[0] + 1:,} is longer than the "
                f"{CELL_LIMIT:,} characters that a spreadsheet's cell holds, "
                "where an emoji counts as two",
                hint,
            )
