"""The upload page in Chromium: every refusal's question is answered where it is asked."""

# ruff: noqa: F811

from tests.server.stores import table
from tests.server.test_browser import expect, page, tab  # noqa: F401
from tests.server.test_uploading import CODES


def choose(page, file):
    page.visit("/upload")
    page.get_by_label("Choose a file").set_input_files(file)


def answer(page, name):
    page.locator(".question").get_by_role("button", name=name).click()


def commit(page):
    page.get_by_role("button", name="Commit").click()
    expect(page.locator("#outcome")).to_contain_text("Committed")


def test_columns_of_votes_and_then_dates_are_asked_about(page, repo, write):
    votes = ["pos,pos,pos", "neg,neg,neg", "neg,pos,neg", "pos,pos,neg"]
    lines = "".join(f"{n},some words {n},{votes[n % 4]}\n" for n in range(20))
    choose(page, write("wide.csv", "id,text,mia,<b>,a b\n" + lines))
    answer(page, "One annotator's votes: mia, <b>, a b")
    expect(page.get_by_label("Role of <b>")).to_have_value("vote_columns")
    commit(page)
    assert set(repo.sql("SELECT annotator FROM votes")["annotator"]) == {
        "mia",
        "<b>",
        "a b",
    }

    choose(page, write("late.csv", "id,annotator,label,labelled_at\n1,bo,neg,03/04/2025\n"))
    answer(page, "Day first")
    expect(page.locator("#given")).to_contain_text("Dates: Day first")
    commit(page)
    assert repo.sql("SELECT month(labelled_at) FROM votes WHERE annotator = 'bo'").item() == 4


def test_a_kind_is_asked_for_and_roles_are_changed(page, repo, write):
    choose(page, write("codes.csv", CODES))
    answer(page, "Classes")
    expect(page.locator("#preview")).to_contain_text("with labels for the task label")
    page.get_by_label("The task label holds").select_option("number")
    expect(page.locator("#preview")).to_be_visible()
    page.get_by_label("Role of id").select_option("ignore")
    expect(page.locator("#summary")).to_contain_text("a row is known by its text")
    commit(page)
    assert repo.tasks()[0].kind == "number"
    assert repo.rows().rows[0].id != "0"


def test_a_separator_is_given_and_does_not_reach_the_next_file(page, repo, write):
    choose(page, write("pairs.csv", "id,text,label\n1,one,a|b\n2,two,b|c\n"))
    expect(page.locator("#outcome").get_by_label("Label separator")).to_have_value("|")
    answer(page, "Set label separator")
    expect(page.get_by_label("The task label holds")).to_have_value("set")
    page.get_by_label("Choose a file").set_input_files(write("b.csv", "id,text,label\n1,one,a\n"))
    expect(page.locator("#preview")).to_contain_text("b.csv would make v1")
    expect(page.get_by_label("The task label holds")).to_have_value("class")


def test_the_preview_marks_an_edit_as_changes_does(page, repo, write):
    text = "A robe takes two bolts of blue fiber, and half that much of white fiber"
    repo.commit(table("id text score", ("a", text, "4.9")))
    choose(page, write("edits.csv", f'id,text,score\na,"{text} <b>",40.1\n'))
    expect(page.locator("#lines")).to_contain_text("4.9 → 40.1")
    assert sorted(page.locator("#lines ins").all_text_contents()) == [" <b>", "40.1"]


def test_a_workbook_goes_out_and_its_confirmations_are_named(page, repo, tmp_path):
    repo.commit(table("id text label", ("a", "one", "pos"), ("b", "two", "neg"), ("c", "x", "neg")))
    page.visit("/rows?label=neg")
    repo.set("b", "pos")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download a workbook").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    assert file.name.endswith("-v1.xlsx")
    choose(page, file)
    expect(page.locator("#preview")).to_contain_text("holds nothing new")
    page.get_by_label("Decisions").check()
    expect(page.locator("#confirmed tbody tr")).to_have_text(["clabelneg"])


def test_a_new_class_and_then_a_conflict_are_settled_in_place(page, repo, write):
    repo.init(labels=["pos", "neg", "so, so"])
    repo.commit(table("id text label", ("a", "one", "pos")))
    repo.set("a", "neg")
    page.visit("/upload")
    page.get_by_text("Other options").click()
    page.get_by_label("Edited from").fill("v1")
    page.get_by_label("Choose a file").set_input_files(write("a.csv", "id,label\na,mixed\n"))
    answer(page, "Set classes")
    answer(page, "The file wins")
    expect(page.locator("#preview")).to_be_visible()
    assert "mixed" not in repo.tasks()[0].labels
    commit(page)
    assert set(repo.tasks()[0].labels) == {"pos", "neg", "so, so", "mixed"}
    assert repo.rows().rows[0].label == "mixed"


def test_a_file_without_a_header_gets_its_roles_by_number(page, repo, write):
    choose(page, write("bare.tsv", "Good, but loud\tpos\tx\nNot for me at all\tpos\tx\n"))
    answer(page, "No header")
    page.get_by_label("Role of 1").select_option("text")
    expect(page.locator("#preview")).to_be_visible()
    page.get_by_label("Role of 2").select_option("label")
    commit(page)
    assert [row.label for row in repo.rows().rows] == ["pos", "pos"]


def test_a_preview_is_not_committed_under_another_name(page, repo, write):
    repo.commit(table("id text label", ("a", "one", "pos")))
    first, second = (repo.add_token(name, write=True).secret for name in ("ann1", "ann2"))
    page.set_extra_http_headers({"Authorization": f"Bearer {first}"})
    choose(page, write("a.csv", "id,label\na,neg\n"))
    expect(page.locator("#signed")).to_contain_text("as ann1")
    page.set_extra_http_headers({"Authorization": f"Bearer {second}"})
    page.get_by_role("button", name="Commit").click()
    expect(page.locator("#signed")).to_contain_text("as ann2")
    page.set_extra_http_headers({})
    assert len(repo.log()) == 1


def test_a_query_s_csv_file_tells_excel_its_encoding(page, repo):
    repo.commit(table("id text", ("a", "時間")))
    page.visit("/sql")
    page.locator("textarea").fill("SELECT text FROM dataset")
    page.locator("[name=format]").select_option("csv")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_bytes() == "text\n時間\n".encode("utf-8-sig")
