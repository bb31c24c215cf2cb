"""Spreadsheets: one sheet, with each cell as a person would type it."""

import datetime
import io
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from lineage.errors import InputError, advice, listed, quoted
from lineage.formats.files import memory
from lineage.formats.files.library_errors import refusing
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions
from lineage.formats.tables import header
from lineage.formats.tables.table import Table, batch_of, chunks, tidy
from lineage.formats.xlsx.extents import Extent, require_within
from lineage.formats.xlsx.markup import (
    Markup,
    Shown,
    largest_part,
    markup_of,
    part_of,
    shared_sizes,
)
from lineage.formats.xlsx.ods import Merge, ods_sheets
from lineage.formats.xlsx.xls import xls_extents
from lineage.model.origin import GUIDE_SHEET, ORIGIN_SHEET
from lineage.model.spreadsheets import KEPT_DIGITS


@dataclass(frozen=True)
class _Sheet:
    """`top` holds the first rows that are not empty, and `header` is an index into it."""

    cells: CalamineSheet
    merges: list[Merge]
    shown: Shown
    top: list[tuple[int, list[str]]]
    header: int
    familiarity: int
    uncomputed: str | None


class _Workbook:
    """Measures before calamine loads: .ods and .xls at once, and .xlsx a sheet at a time."""

    def __init__(self, content: bytes, file: str) -> None:
        self.file, self._content = file, content
        # calamine and the measuring each hold a part, and so does the table that is made of it.
        self._room = memory.free_bytes() / 3
        if largest_part(content) > self._room:
            raise memory.too_large(file)
        in_ods = ods_sheets(part_of(content, "content.xml"))
        require_within(file, [*(sheet.extent for sheet in in_ods), *xls_extents(content)])
        if sum(sheet.repeated_bytes for sheet in in_ods) > self._room:
            raise memory.too_large(file)
        self._merges = {sheet.name: sheet.merges for sheet in in_ods}
        self._shared, self._held = shared_sizes(content), list[Extent]()
        self.book = CalamineWorkbook.from_filelike(io.BytesIO(content))

    def load(self, name: str) -> tuple[CalamineSheet, list[Merge], Markup]:
        markup, title = markup_of(self._content, name), f"the sheet {quoted(name)}"
        require_within(self.file, [*self._held, Extent(title, *markup.far_corner(), markup.values)])
        if markup.repeats_more_than(self._room, self._shared):
            raise memory.too_large(self.file)
        try:
            sheet = self.book.get_sheet_by_name(name, load_merged_cells=True)
            merges = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet = self.book.get_sheet_by_name(name, load_merged_cells=False)
            merges = self._merges.get(name, [])
        if markup.sheet and sheet.end:
            self._held.append(Extent(title, sheet.end[0] + 1, sheet.end[1] + 1, markup.values))
        return sheet, merges, markup


def read_xlsx(source: Source, options: ReadOptions) -> Table:
    with _readable(source.name):
        workbook = _Workbook(source.whole(), source.name)
        sheet, notes = _chosen(workbook, options)
        origin = _origin(workbook)
    if sheet.uncomputed:
        raise InputError(
            f"{source.name}: the formula in {sheet.uncomputed} has never been calculated",
            "Open the workbook in a spreadsheet, and save it again.",
        )
    top = sheet.top[sheet.header :]
    columns = header.columns_of(source.name, [cells for _, cells in top], options)
    header_row = 0 if options.get("header") is False else top[0][0]

    def batches() -> Iterator[pl.DataFrame]:
        below = (
            row for row in _rows(sheet.cells, sheet.merges, sheet.shown) if row[0] > header_row
        )
        with _readable(source.name):
            for chunk in chunks(below, lambda row: sum(map(len, row[1]))):
                yield tidy(batch_of(chunk, list(columns)))

    notes += header.title_notes(source.name, [cells for _, cells in sheet.top[: sheet.header]])
    return Table(
        source.name,
        columns,
        batches,
        "row",
        notes=notes,
        warnings=_merged_across(sheet, source.name),
        origin=origin,
    )


def _origin(workbook: _Workbook) -> str | None:
    if ORIGIN_SHEET not in workbook.book.sheet_names:
        return None
    sheet, _, _ = workbook.load(ORIGIN_SHEET)
    return next((str(row[0]) for row in sheet.to_python(nrows=1) if row), None)


def _merged_across(sheet: _Sheet, file: str) -> tuple[str, ...]:
    """Such a cell may be a vote of several annotators, or only a heading between the rows."""
    header_row, names = sheet.top[sheet.header]
    first = sheet.cells.start[1] if sheet.cells.start else 0
    for (top, left), (_, right) in sorted(sheet.merges):
        covered = list(filter(str.strip, names[max(0, left - first) : max(0, right - first + 1)]))
        if top >= header_row and len(covered) > 1:
            return (
                f"{file}, row {top + 1}: cells are merged across the columns {listed(covered)}. "
                "Such a value is read for the first column only.",
            )
    return ()


def _readable(file: str) -> AbstractContextManager[None]:
    hint = advice(
        "It may be cut off or have a password.", "If it is of another format, pass {--format}."
    )
    return refusing((CalamineError,), f"{file} cannot be read as a spreadsheet", hint)


def _chosen(workbook: _Workbook, options: ReadOptions) -> tuple[_Sheet, tuple[str, ...]]:
    book, file, expected = workbook.book, workbook.file, header.expected_names(options)
    names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    if ORIGIN_SHEET in book.sheet_names:
        names = [name for name in names if name not in (ORIGIN_SHEET, GUIDE_SHEET)]
    if (wanted := options.get("sheet")) is not None:
        names = [name for name in book.sheet_names if name.lower() == wanted.lower()]
        if not names:
            hint = f"Its sheets are {listed(book.sheet_names, most=20)}."
            raise InputError(f"{file} has no sheet {quoted(wanted)}", hint)
    sheets = []
    for name in names:
        cells, merges, markup = workbook.load(name)
        shown = markup.shown()
        if top := list(islice(_rows(cells, merges, shown), header.SEARCHED_ROWS)):
            has_header = options.get("header") is not False
            index = header.header_index([row for _, row in top], expected) if has_header else 0
            known = header.familiarity(top[index][1], expected)
            sheets.append(
                _Sheet(cells, merges, shown, top, index, known, markup.uncomputed_formula())
            )
    if not sheets:
        raise InputError(f"{file} is empty" + (f" on the sheet {quoted(wanted)}" if wanted else ""))
    if len(sheets) == 1:
        return sheets[0], ()
    tables = [sheet for sheet in sheets if sheet.familiarity >= 2]
    if len(tables) != 1:
        found = listed((sheet.cells.name for sheet in tables or sheets), most=20)
        raise InputError(f"{file} has several sheets: {found}", advice("Say which with {--sheet}."))
    others = listed(sheet.cells.name for sheet in sheets if sheet is not tables[0])
    return tables[0], (f"Read the sheet {quoted(tables[0].cells.name)}, and not {others}.",)


def _rows(
    sheet: CalamineSheet, merges: list[Merge], shown: Shown
) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, by number. Cells merged down a column each have its value."""
    if sheet.start is None:
        return
    left = sheet.start[1]
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in merges:
        if bottom > top and 0 <= column - left < sheet.width:
            merged.setdefault(top, []).append((column - left, bottom))
    carried: dict[int, tuple[str, int]] = {}
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for index, row in enumerate(rows):
        if row.count("") == len(row):  # far quicker, above a stray cell
            continue
        cells = [cell if isinstance(cell, str) else _typed(cell) for cell in row]
        for column, by_row in shown.items():
            if index in by_row and 0 <= column - left < len(cells):
                cells[column - left] = by_row[index]
        if not any(map(str.strip, cells)):
            continue
        for column, bottom in merged.get(index, ()):
            carried[column] = cells[column], bottom
        for column, (value, bottom) in carried.items():
            if index <= bottom:
                cells[column] = value
        yield index + 1, cells


def _typed(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, int | float):
        if abs(cell) >= 10**KEPT_DIGITS:  # written out, it would pass for an exact id
            return f"{Decimal(repr(float(cell))).normalize():e}"
        return str(int(cell)) if cell % 1 == 0 else f"{Decimal(repr(cell)):f}"
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ")
    return str(cell)
