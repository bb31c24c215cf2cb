from datetime import date, datetime
from zipfile import ZipFile

import openpyxl
import pytest

HEADER = ["id", "text", "label"]


def workbook(merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save("a.xlsx")
    return "a.xlsx"


def formatted(value, code):
    book = openpyxl.load_workbook(workbook(s=[HEADER, [value, "a", "x"]]))
    book.active["A2"].number_format = code
    book.save("a.xlsx")
    return "a.xlsx"


def with_markup(path, old, new):
    with ZipFile(path) as before, ZipFile("b.xlsx", "w") as after:
        assert old in before.read("xl/worksheets/sheet1.xml")
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(old, new))
    return "b.xlsx"


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (7, "000", "007"),
        (1234, "000", "1234"),
        (7, '"ID-"0000;[Red]0', "ID-0007"),
        (21345, r"00000\-0000", "00002-1345"),
        (12345, "00-00", "123-45"),
        (7.5, "000", "7.5"),
        ("7", "000", "7"),
        (7, "0.00", "7"),
        (7000, "#,##0", "7000"),
        (7, '0" of 100"', "7"),
    ],
)
def test_zeros_that_a_format_puts_before_a_number(cells, value, code, shown):
    assert cells(formatted(value, code))[0][1] == shown


def test_a_cells_attributes_come_in_any_order(cells):
    assert cells(with_markup(formatted(7, "000"), b'r="A2" s="1"', b's="1" r="A2"'))[0][1] == "007"
    path = workbook(s=[HEADER, [1, "#REF!", "x"]])
    assert cells(with_markup(path, b'r="B2" t="e"', b't="e" r="B2"'))[0][2] == "#REF!"


def test_markup_that_calamine_cannot_bear(refused):
    assert "cannot be read as a spreadsheet" in refused(formatted(-1e18, "yyyy-mm-dd"))
    understated = with_markup(workbook(s=[HEADER, [1, "a", "x"]]), b'r="C2"', b'r="XFD7000"')
    assert "reaches to XFD7000" in refused(understated)


def test_cells_are_as_a_person_would_type_them(cells):
    values = [7, 7.0, 0.00001, "007", True, date(2025, 3, 1), datetime(2025, 3, 1, 9, 30), " a "]
    workbook(s=[["id", "x"], *([n, value] for n, value in enumerate(values))])
    assert [row[2] for row in cells("a.xlsx")] == [
        *("7", "7", "0.00001", "007", "TRUE", "2025-03-01", "2025-03-01 09:30:00", " a ")
    ]


def test_a_table_below_a_title_and_away_from_the_corner(repo, cells):
    rows = [[], [None, "Round 2"], [], [None, *HEADER], [None, 1, "a", "pos"], [], [None, 2, "b"]]
    assert cells(workbook(s=rows)) == [(5, "1", "a", "pos"), (7, "2", "b", None)]


def test_merged_cells_label_each_of_their_rows(cells):
    workbook(s=[HEADER, [1, "a", "pos"], [2, "b"], [3, "c"]], merge="C2:C3")
    assert [row[3] for row in cells("a.xlsx")] == ["pos", "pos", None]


def test_cells_merged_across_columns_give_a_warning(repo):
    rows = [["id", "text", "ann1", "ann2"], [1, "a", "pos"], [2, "b", "neg", "neg"]]
    result = repo.commit(workbook(s=rows, merge="C2:D2"), vote_columns=["ann1", "ann2"])
    assert "row 2: cells are merged across the columns 'ann1', 'ann2'" in result.warnings[0]


def test_an_ods_file_keeps_its_merged_labels_and_its_errors(cells):
    def cell(text, more=""):
        return (
            f'<table:table-cell office:value-type="string" {more}>'
            f"<text:p>{text}</text:p></table:table-cell>"
        )

    def sheet(name, *rows):
        gap = (
            '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
        )
        body = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
        return f'<table:table table:name="{name}">{gap}{body}</table:table>'

    tall, twice = 'table:number-rows-spanned="2"', 'table:number-columns-repeated="2"'
    sheets = sheet("notes", [cell("a")], [cell("b", tall)]) + sheet(
        "s",
        map(cell, HEADER),
        [cell(1, twice), cell("pos", tall)],
        [cell(2), cell("b"), "<table:covered-table-cell/>"],
        [cell(3), cell("c")],
        [cell(4), cell("d"), cell("#N/A", 'office:string-value="" calcext:value-type="error"')],
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    spaces += (
        ' xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"'
    )
    with ZipFile("a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:body {spaces}>{sheets}</office:body>")
    assert [row[3] for row in cells("a.ods")] == ["pos", "pos", None, "#N/A"]


def test_choosing_a_sheet(repo, refused):
    notes, first, second = (
        [["Read the text first"]],
        [HEADER, [1, "a", "x"]],
        [HEADER, [2, "b", "y"]],
    )
    assert "Read the sheet 'one'" in repo.commit(workbook(notes=notes, one=first)).notes[0]
    assert "'one', 'two'\nSay which with --sheet" in refused(workbook(one=first, two=second))
    assert "no sheet 'three'" in refused("a.xlsx", sheet="three")
    repo.commit("a.xlsx", sheet="Two")
    assert repo.read()["id"].to_list() == ["1", "2"]


def test_a_cell_that_shows_an_error_is_not_taken_for_empty(repo):
    (warning,) = repo.commit(workbook(s=[HEADER, [1, "#hash", "x"], [2, "#NAME?", "y"]])).warnings
    assert "1 cell, first as '#NAME?' in 'text' (a.xlsx, row 3)" in warning
    assert repo.read()["text"].to_list() == ["#hash", "#NAME?"]


def test_what_is_no_workbook(write, refused):
    assert "cannot be read as a spreadsheet" in refused(write("b.xlsx", "id,text\n"))
    assert "is empty" in refused(workbook(s=[]))


@pytest.mark.parametrize("rounded", ["9.06e+17", "9.06123E+17", '"9,06E+17"', "1E+18"])
def test_rounded_ids_are_refused(write, refused, rounded):
    assert "line 3: the id" in refused(write("a.csv", f"id,text\n12e45,a\n{rounded},b\n"))


def test_long_ids_in_a_workbook(commit, write, refused):
    assert "has been rounded" in refused(workbook(s=[HEADER, [906123456789012345, "a", "x"]]))
    commit("id,text", "906123456789012345,a")
    assert "'906123456789012345' is" in refused(write("a.csv", "id,text\n906123456789012000,a\n"))
    assert not commit("id,text", "906123456789012346,b").warnings


def test_written_text_is_never_a_formula(repo, cli, commit):
    texts = ["=1+1", "@SUM(A1)", "{=A1}", "http://example.org", "<r><t>x</t></r>", "007"]
    commit("id,text", *(f"{n},{text}" for n, text in enumerate(texts)))
    cli("export -o a.xlsx")
    cli(["sql", "SELECT id::INT, text, 9007199254740993 AS big FROM dataset", "-o", "b.xlsx"])
    for name in ("a.xlsx", "b.xlsx"):
        sheet = openpyxl.load_workbook(name).active
        assert [(c.value, c.data_type) for c in sheet["B"][1:]] == [(text, "s") for text in texts]
    assert (sheet["A3"].value, sheet["C2"].value) == (1, "9007199254740993")


def test_a_text_too_long_for_a_cell_is_not_cut(cli, commit, tmp_path):
    commit("id,text", "1," + "x" * 40_000)
    assert "32,767 characters" in cli("export -o a.xlsx", code=1).stderr
    assert not (tmp_path / "a.xlsx").exists()


def test_spreadsheet_safe_csv(cli, commit):
    commit("id,text,=n", "1,=cmd(),-1.5", "2,-so bad,+1+1", "3,a=b,")
    assert "\n1,=cmd(),-1.5\n" in cli("export").stdout
    assert cli("export --spreadsheet-safe").stdout.splitlines() == [
        *("id,text,'=n", "1,'=cmd(),-1.5", "2,'-so bad,'+1+1", "3,a=b,")
    ]
    cli("export --spreadsheet-safe -o a.json", code=2)


def test_a_stray_cell_far_away_is_refused_before_it_fills_memory(refused):
    book = openpyxl.load_workbook(workbook(s=[HEADER, [1, "a", "x"]]))
    book.active["XFD20000"] = "stray"
    book.save("a.xlsx")
    assert "reaches to XFD20000" in refused("a.xlsx")
