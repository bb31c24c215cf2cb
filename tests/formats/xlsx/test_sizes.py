"""Small workbooks that calamine would fill memory with."""

import random
import shutil
import subprocess
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from lineage.formats.files import memory
from lineage.formats.tables import table
from lineage.formats.xlsx.markup import part_of
from lineage.formats.xlsx.ods import ods_sheets
from lineage.formats.xlsx.xls import xls_extents
from tests.support import needs


def cell(text=None, times=1):
    value = "/>" if text is None else f'office:value-type="string"><text:p>{text}</text:p>'
    end = "" if text is None else "</table:table-cell>"
    return f'<table:table-cell table:number-columns-repeated="{times}" {value}{end}'


def row(*cells, times=1):
    body = "".join(cells)
    return f'<table:table-row table:number-rows-repeated="{times}">{body}</table:table-row>'


def ods(*rows):
    top = row(cell("id"), cell("text"), cell(None, 16382)) + row(cell("a"), cell("some words"))
    sheet = f'<table:table table:name="A &amp; B">{top}{"".join(rows)}</table:table>'
    with ZipFile("a.ods", "w", ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:body>{sheet}</office:body>")
    return "a.ods"


def test_a_stray_cell_in_ods(cells, refused):
    gap = row(cell(None, 16384), times=1_048_573)
    assert cells(ods(gap)) == [(2, "a", "some words")]
    stray = ods(gap, row(cell(None, 94), cell("x")))
    assert "'A & B' reaches to CQ1048576, past the limit of 10,000,500 cells" in refused(stray)
    assert "reaches to CL1000002" in refused(ods(row(cell("x", 90), times=1_000_000)))


def test_sheets_share_the_limit(refused, monkeypatch):
    monkeypatch.setattr(table, "SPARE_CELLS", 1000)
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("other")):
        sheet.append(["id", "text"])
        sheet["J100"] = "stray"
    book.save("a.xlsx")
    assert "reaches to J100, past the limit of 1,600 cells" in refused("a.xlsx")


def test_a_text_that_is_stored_once_for_many_cells(cells, refused, monkeypatch):
    def xlsx(copies):
        with xlsxwriter.Workbook("a.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["text", *["x" * 30_000] * copies, *["short"] * 500])
        return "a.xlsx"

    monkeypatch.setattr(memory, "free_bytes", lambda: 3_000_000)
    assert len(cells(xlsx(10))) == 510
    assert "too large for the memory" in refused(xlsx(100))
    assert len(cells(ods(row(cell("b"), cell("x" * 30_000), times=10)))) == 11
    assert "too large for the memory" in refused(ods(row(cell("x" * 30_000, 2), times=50)))
    assert "too large for the memory" in refused(ods(row(cell("x" * 2_000_000))))


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_extents_are_those_that_calamine_finds(suffix, tmp_path, refused):
    needs("LibreOffice", shutil.which("soffice"))
    chance = random.Random(1)
    sheets = {"tiny": [(1, 1)], "several": [(40, 9), (300, 30)], "stray": [(2, 2)]}
    for name, sizes in sheets.items():
        with xlsxwriter.Workbook(f"{name}.xlsx") as book:
            for rows, columns in sizes:
                sheet = book.add_worksheet()
                for n in range(rows):
                    values = ["a", f"text {n}", 7, 7, 0.123, True, None]
                    sheet.write_row(n, 0, [n, *chance.choices(values, k=columns - 1)])
                sheet.write_blank(rows + 50, 40, None, book.add_format({"bg_color": "red"}))
            if name == "stray":
                sheet.write("IV65536", "x")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    files = [f"{name}.xlsx" for name in sheets]
    subprocess.run(["soffice", profile, "--headless", "--convert-to", suffix, *files], check=True)

    for name in ("tiny", "several"):
        content = Path(f"{name}.{suffix}").read_bytes()
        in_ods = [sheet.extent for sheet in ods_sheets(part_of(content, "content.xml"))]
        book = CalamineWorkbook.from_path(f"{name}.{suffix}")
        ends = [
            book.get_sheet_by_name(sheet, load_merged_cells=False).end for sheet in book.sheet_names
        ]
        assert [(e.rows - 1, e.columns - 1) for e in (*in_ods, *xls_extents(content))] == ends
    assert "reaches to IV65536, past the limit" in refused(f"stray.{suffix}")

    content = Path(f"tiny.{suffix}").read_bytes()
    for _ in range(200):
        damaged = bytearray(content[: chance.choice([len(content), chance.randrange(2000)])])
        for at in chance.choices(range(len(damaged)), k=len(damaged) // 200):
            damaged[at] = chance.randrange(256)
        assert all(each.rows <= 65536 for each in xls_extents(bytes(damaged)))
