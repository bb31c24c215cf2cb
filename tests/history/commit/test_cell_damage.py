import polars as pl
import pytest

import lineage
from lineage.history.commit.rows.cell_damage import damage_warnings, without_damage

LONG = "".join(f"line {n}\r\n" for n in range(4000))
EMOJI = "😀" * 20_000
DAMAGED = [
    *(("-so bad", error) for error in ("#NAME?", "#¿NOMBRE?", "#ИМЯ?", "Err:509", "#WERT!", "#NV")),
    *(("=1+1", "'=1+1"), ("- a\r\n- b", "'- a\n- b"), ("\tx", "'\tx")),
    *(("a\r\nb", "a\rb"), ("a\rb", "a\nb"), ("a\r\nb", "a_x000D_\nb"), ("a\r\nb", "a\r\r\nb")),
    *((LONG, LONG[:16_383]), (LONG, LONG[:32_767].replace("\r\n", "\n"))),
    *((EMOJI, EMOJI[:16_383]), ("ab" + EMOJI, "ab" + EMOJI[:16_382])),
    *(("007", "7"), ("4.50", "4.5"), ("7", "7.0"), ("7.0", "7"), ("+4420", "4420"), ("4.5", "4,5")),
    *(("0.00", "0"), ("true", "TRUE"), ("12e3", "1.20E+04"), ("0.00001", "1E-05")),
    *(("906123456789012345", "906123456789012000"), ("906123456789012345", "9.06123E+17")),
    *(("0.30000000000000004", "0.3"), ("0.123456789123", "0.123456789")),
    *(("4.5", "04. May"), ("3.55", "Mar 55"), ("4.5", "2025-05-04"), ("1-2", "2-Jan")),
    *(("1,000", "1000"), ("12%", "0.12"), ("12%", "12.00%"), ("14:30", "02:30:00 PM")),
    *(("4.5", "5月4日"), ("SEPT2", "2-Sep"), ("3.3", "03. Mrz")),
    *(("2025-03-14", "3/14/2025"), ("2025-03-14", "2025-03-14 00:00:00")),
]
EDITED = [
    *(("a", "#WHY?"), ("a", "'a"), ("'=a", "=a"), ("a ", "a"), ("a\nb", "a b"), ("a\nb", "a\n\nb")),
    *((LONG, LONG[:20_000]), (LONG, "x" + LONG[1:16_383]), ("#NAME?", "-so bad"), (None, "#N/A")),
    *(("7", "007"), ("1.1", "1.10"), ("4.5", "4.6"), ("4.56", "4.6"), ("7", "-7"), ("7", "70")),
    *(("906123456789012345", "906123456789012346"), ("1234567891", "1234567890")),
    *(("1.234", "1,234"), ("true", "FALSE"), ("0.0000000012", "0.000000002"), ("15", "1E+01")),
    *(("12%", "12"), ("14:30", "02:30:00 AM"), ("1,5", "15")),
    *(("4.5", "03. Feb"), ("3.3", "03. Feb"), ("04. May", "4.5"), ("4-May", "5-Apr")),
    *(("2025-03-04", "2025-04-03"), ("2025-03-14", "3/15/2025"), ("a", None)),
]


def frame(*cells):
    return pl.DataFrame(
        {"id": map(str, range(len(cells))), "cell": cells}, dict.fromkeys(("id", "cell"), pl.String)
    )


def brief(cell):
    return ascii(cell)[:20]


@pytest.mark.parametrize(("stored", "given"), DAMAGED, ids=brief)
def test_damage_leaves_the_stored_cell(stored, given):
    assert without_damage(frame("x", given), frame("y", stored)).equals(frame("x", stored))


@pytest.mark.parametrize(("stored", "given"), EDITED, ids=brief)
def test_an_edit_or_a_repair_is_taken(stored, given):
    assert without_damage(frame(given), frame(stored)).equals(frame(given))


def test_each_column_of_a_wide_file_is_mended_by_its_own_cells():
    cases = [(old, new, old) for old, new in DAMAGED] + [(old, new, new) for old, new in EDITED]
    # The columns differ in how many of their cells have changed.
    stored, given, expected = (
        pl.DataFrame(
            {f"c{n}": [case[side], case[side if n % 3 else 0]] for n, case in enumerate(cases)},
            {f"c{n}": pl.String for n in range(len(cases))},
        )
        for side in range(3)
    )
    assert without_damage(given, stored).equals(expected)


def test_an_edited_cell_loses_the_apostrophe_of_a_safe_download():
    assert without_damage(frame("'-very bad"), frame("-so bad")).equals(frame("-very bad"))


def test_the_note_counts_all_but_crlf():
    (note,) = damage_warnings(frame("a\nb", "7", "x"), frame("a\r\nb", "007", "x"), False)
    assert "1 cell in 'cell': row '1' has '007', not '7'" in note


@pytest.mark.parametrize(
    "options", [{}, {"snapshot": True}, {"annotator": "rina", "update_text": True}]
)
def test_a_commit_keeps_damaged_cells_and_takes_the_rest(repo, commit, options):
    commit("id,text,zip", "1,-so bad,007", "2,=a,4.5", '3,"a\nb",1', "4,teh,1")
    lines = ("1,#NAME?,7,x", "2,'=a,04. May,x", '3,"a\rb",2,x', "4,the,1,x")
    result = commit("id,text,zip,label", *lines, **options)
    assert "2 cells in 'zip'" in " ".join(
        result.warnings if "snapshot" in options else result.notes
    )
    assert repo.read()["text"].to_list() == ["-so bad", "=a", "a\nb", "the"]
    first = ["7", "04. May"] if "snapshot" in options else ["007", "4.5"]
    assert repo.read()["zip"].to_list() == [*first, "2", "1"]
    assert repo.verify(deep=True).ok


def test_a_safe_download_commits_back_as_no_change(repo, cli, commit):
    commit("id,text,note,label", "1,-so bad,@ann,x", "-a,=b,+1+1,y")
    cli("export --spreadsheet-safe -o safe.csv")
    assert repo.commit("safe.csv").version is None


@pytest.mark.parametrize("error", ["#VALUE!", "#WERT!", "#SPILL!", "#¿NOMBRE?", "Err:509"])
def test_an_error_in_any_language_is_no_label_annotator_or_id(commit, error):
    commit("id,text,label", "1,one,pos")
    for role, line in (("label", "1,a,{}"), ("annotator", "1,{},pos"), ("id", "{},a,pos")):
        with pytest.raises(lineage.InputError, match=f"the {role} is .* a spreadsheet's error"):
            commit("id,annotator,label", line.format(error))


@pytest.mark.parametrize("error", ["#N/A", "#NV", "#Н/Д"])
def test_a_failed_look_up_in_any_language_is_no_label(repo, commit, error):
    commit("id,text,label", f"1,one,{error}", "2,two,why?", "3,three,a:5")
    assert repo.read()["label"].to_list() == [None, "why?", "a:5"]


@pytest.mark.parametrize("labels", [["#NV", "#CA"], ["Error: 500", "Error: 404"]])
def test_a_class_may_look_like_an_error(repo, commit, labels):
    assert not commit("id,label", *(f"{id},{each}" for id, each in enumerate(labels))).warnings
    assert repo.read()["label"].to_list() == labels
