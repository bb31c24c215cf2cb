"""Nobody's work is undone unseen."""

import shutil
import subprocess
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import lineage
from lineage import ConflictError, Counts
from tests.support import files_in, needs

TEXTS = ["The lamp flickers", "Soft seat", "A cracked lid", "It charges fast", "Strap tore", "Fine"]
LABELS = ["neg", "pos", "neg", "pos", "neg", "pos"]


@pytest.fixture
def colleague(repo):
    """colleague(id="1", label="pos") commits these cells, and options beside them."""

    def change(options=None, **cells):
        frame = pl.DataFrame({name: [value] for name, value in cells.items()})
        return lineage.open(repo.path, author="colleague").commit(frame, **options or {})

    return change


@pytest.fixture(autouse=True)
def rows(repo):
    ids = [str(n) for n in range(1, 7)]
    repo.commit(pl.DataFrame({"id": ids, "text": TEXTS, "label": LABELS, "note": ["a"] * 6}))


def edit(path, *cells, to=None):
    """Each cell is an id, a column and its new value."""
    if str(path).endswith(".csv"):
        table = pl.read_csv(path, infer_schema=False)
        for id, column, value in cells:
            new = pl.when(pl.col("id") == id).then(pl.lit(value)).otherwise(column)
            table = table.with_columns(new.alias(column))
        table.write_csv(to or path)
        return to or path
    book = openpyxl.load_workbook(path)
    header, *lines = book.worksheets[0].iter_rows()
    for id, column, value in cells:
        line = next(line for line in lines if line[0].value == id)
        line[[cell.value for cell in header].index(column)].value = value
    book.save(to or path)
    return to or path


def cell(repo, id, column="label"):
    return repo.read().filter(id=id)[column].item()


def status(repo, id):
    return repo.sql(f"SELECT label, status, stale FROM row_status WHERE id = '{id}'").row(0)


def change_three(colleague):
    colleague(id="1", label="pos")
    colleague(id="2", text="Soft seats")
    colleague(id="3", note="b")


def test_of_a_workbook_only_the_edits_apply(repo, colleague):
    repo.export("rows.xlsx")
    change_three(colleague)
    result = repo.commit(edit("rows.xlsx", ("4", "label", "neg"), to="renamed.xlsx"))
    assert result.counts == Counts(relabelled=1)
    assert [cell(repo, "1"), cell(repo, "3", "note"), cell(repo, "4")] == ["pos", "b", "neg"]
    assert status(repo, "2") == ("pos", "set", True)


def test_the_origin_survives_libreoffice(repo, colleague, tmp_path):
    needs("libreoffice", shutil.which("soffice"))
    repo.export("rows.xlsx")
    change_three(colleague)
    edit("rows.xlsx", ("4", "label", "neg"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "ods", "rows.xlsx"], check=True
    )
    assert repo.commit("rows.ods").counts == Counts(relabelled=1)


@pytest.mark.parametrize("name", ["rows.xlsx", "rows.csv"])
def test_untouched_ties_and_stale_marks_stay(repo, commit, colleague, name):
    commit("id,annotator,label", "1,a,pos", "1,b,neg")
    colleague(id="2", text="Soft seats")
    repo.export(name)
    assert repo.commit(edit(name, ("4", "label", "neg"))).counts == Counts(relabelled=1)
    assert (status(repo, "1"), status(repo, "2")) == ((None, "tied", False), ("pos", "set", True))
    repo.commit(name, confirm=True)
    assert status(repo, "2") == ("pos", "set", False)


@pytest.mark.parametrize("column", ["label", "text", "note"])
def test_a_cell_that_both_changed_is_a_conflict(repo, colleague, cli, column):
    repo.export("rows.xlsx")
    colleague(id="1", **{column: "theirs"})
    edit("rows.xlsx", ("1", column, "mine"), ("4", "note", "z"))
    before = files_in(repo.path)
    assert f"{column} of '1': 'mine' in the file, 'theirs'" in cli("commit rows.xlsx", 4).output
    assert files_in(repo.path) == before
    assert repo.diff("rows.xlsx").warnings
    for side, value in (("store", "theirs"), ("file", "mine")):
        repo.commit("rows.xlsx", prefer=side)
        assert (cell(repo, "1", column), cell(repo, "4", "note")) == (value, "z")


def test_the_same_edit_on_both_sides_is_no_conflict(repo, colleague):
    repo.export("rows.xlsx")
    colleague(id="1", label="pos", note="b")
    assert repo.commit(edit("rows.xlsx", ("1", "label", "pos"), ("1", "note", "b"))).version is None


def test_a_label_given_on_an_older_text_is_stale(repo, colleague):
    repo.export("rows.xlsx")
    colleague(id="1", text="The lamp never flickers")
    repo.commit(edit("rows.xlsx", ("1", "label", "neu")))
    assert status(repo, "1") == ("neu", "set", True)
    assert repo.verify(deep=True).ok


def test_in_a_blank_sheet_every_filled_cell_counts(repo, colleague):
    colleague(id="2", text="Soft seats")
    repo.export("blank.xlsx", labels=False)
    colleague(id="1", label="pos")
    with pytest.raises(ConflictError, match="label of '1'"):
        repo.commit(edit("blank.xlsx", ("1", "label", "neg"), to="one.xlsx"))
    repo.commit(edit("blank.xlsx", ("2", "label", "pos")))
    assert status(repo, "2") == ("pos", "set", False)


def test_labels_left_as_shown_are_agreeing_votes_and_confirmations(repo, colleague):
    repo.export("rows.xlsx")
    colleague(id="1", label="pos")
    assert repo.commit("rows.xlsx", annotator="a").votes == 6
    assert (status(repo, "1")[:2], status(repo, "2")[:2]) == (("pos", "set"), ("pos", "voted"))
    repo.commit("rows.xlsx", adjudicate=True)
    assert (status(repo, "1")[:2], status(repo, "2")[:2]) == (
        ("pos", "set"),
        ("pos", "adjudicated"),
    )


@pytest.mark.parametrize("name", ["rows.xlsx", "rows.csv"])
def test_a_file_does_not_conflict_with_itself(repo, name):
    repo.export(name)
    for label, note in (("pos", "b"), ("neu", "c"), ("neg", "a"), ("pos", "b")):
        repo.commit(edit(name, ("1", "label", label), ("1", "note", note)))
        assert (cell(repo, "1"), cell(repo, "1", "note")) == (label, note)


def test_a_workbook_is_itself_under_a_new_name(repo, colleague):
    repo.export("rows.xlsx")
    repo.commit(edit("rows.xlsx", ("1", "label", "pos"), ("2", "label", "neg")))
    colleague(id="2", label="neu")
    Path("rows.xlsx").rename("final.xlsx")
    repo.commit(edit("final.xlsx", ("1", "label", "neu")))
    assert (cell(repo, "1"), cell(repo, "2")) == ("neu", "neu")


def test_a_reverted_file_can_be_committed_again(repo):
    for name in ("rows.xlsx", "rows.csv"):
        repo.export(name)
        repo.commit(edit(name, ("1", "note", name)))
        repo.revert()
        assert repo.commit(name).counts == Counts(attributes_edited=1)


def test_two_copies_of_one_workbook_keep_each_others_work(repo):
    repo.export("rows.xlsx")
    for folder in "abc":
        Path(folder).mkdir()
    repo.commit(edit("rows.xlsx", ("1", "label", "pos"), to="a/rows.xlsx"))
    repo.commit(edit("rows.xlsx", ("2", "label", "neg"), to="b/rows.xlsx"))
    assert (cell(repo, "1"), cell(repo, "2")) == ("pos", "neg")
    with pytest.raises(ConflictError):
        repo.commit(edit("rows.xlsx", ("1", "label", "neu"), to="c/rows.xlsx"))


def test_a_copy_saved_over_another_keeps_its_work(repo):
    repo.export("rows.xlsx")
    repo.commit(edit("rows.xlsx", *((id, "note", "b") for id in "123"), to="returned.xlsx"))
    with pytest.raises(ConflictError, match=r"rename it.*--base v2"):
        repo.commit(edit("rows.xlsx", ("4", "note", "c"), to="returned.xlsx"))
    assert repo.commit("returned.xlsx", base="v2", dry_run=True).counts.attributes_edited == 4
    assert "another copy" in " ".join(repo.commit(Path("returned.xlsx").rename("b.xlsx")).notes)
    assert repo.read()["note"].to_list() == list("bbbcaa")


def test_workbooks_of_different_versions_are_committed_together(repo, colleague, write):
    repo.export("old.xlsx", where="id IN ('1', '2')")
    colleague(id="3", label="pos")
    repo.export("new.xlsx", where="id IN ('3', '4')")
    colleague(id="1", label="pos")
    plain = write("plain.csv", "id,label\n5,pos\n")
    repo.commit(
        edit("old.xlsx", ("2", "label", "neg")), edit("new.xlsx", ("3", "label", "neg")), plain
    )
    assert repo.read()["label"].to_list() == ["pos", "neg", "neg", "pos", "pos", "pos"]


def test_a_workbook_of_another_store_is_read_whole(repo):
    repo.export("rows.xlsx")
    other = lineage.open("other")
    other.commit(pl.DataFrame({"id": ["1"], "text": TEXTS[:1], "label": ["pos"]}))
    assert other.commit("rows.xlsx").dataset_hash == repo.hash("HEAD").dataset_hash


@pytest.mark.parametrize(
    "change", [{"label": "pos"}, {"text": "The lamps flicker"}, {"note": "b"}], ids=str
)
def test_an_old_csv_is_refused_with_both_ways_out(repo, colleague, cli, change):
    colleague(id="6", label="neg")
    repo.export("rows.csv")
    colleague(id="1", **change)
    edit("rows.csv", ("4", "label", "neg"))
    said = cli("commit rows.csv", code=4).output
    assert "--base v2" in said and "--base HEAD" in said and "colleague in v3" in said
    assert repo.commit("rows.csv", base="v2", dry_run=True).counts == Counts(relabelled=1)
    whole = repo.hash("rows.csv").dataset_hash
    assert repo.commit("rows.csv", base="HEAD", dry_run=True).dataset_hash == whole
    assert repo.commit("rows.csv", snapshot=True).dataset_hash == whole


def test_an_old_table_brings_back_no_removed_row(repo):
    old = repo.read()
    repo.commit(old.head(5), snapshot=True)
    with pytest.raises(ConflictError, match="'6'"):
        repo.commit(old)
    assert repo.commit(old, annotator="a").rows == 5


def test_a_small_round_puts_a_label_back(repo, commit, colleague):
    colleague(id="1", label="pos")
    assert commit("id,text,label", f"1,{TEXTS[0]},neg", f"2,{TEXTS[1]},pos").counts.relabelled == 1


def test_a_csv_that_shows_the_later_changes_is_no_old_export(repo, commit):
    commit("id,note", *(f"{n},b" for n in range(1, 7)))
    repo.export("rows.csv")
    assert repo.commit(edit("rows.csv", ("1", "note", "a"))).counts.attributes_edited == 1


@pytest.mark.parametrize("name", ["queue.xlsx", "queue.csv"])
def test_a_review_sheet_leaves_a_colleagues_decision(repo, commit, colleague, name):
    commit("id,annotator,label", *(f"{n},a,pos\n{n},b,neg" for n in (1, 2, 3)))
    repo.review().write(name)
    colleague({"adjudicate": True}, id="1", label="pos")
    colleague({"annotator": "c"}, id="2", label="pos")
    edit(name, ("1", "label", "neg"), ("2", "label", "neg"))
    with pytest.raises(ConflictError, match=r"1 cell .*\n  label of '1'"):
        repo.commit(name, adjudicate=True)
    repo.commit(edit(name, ("1", "label", None)), adjudicate=True)
    assert (cell(repo, "1"), cell(repo, "2")) == ("pos", "neg")
    repo.commit(edit(name, ("2", "label", "pos")), adjudicate=True)
    assert status(repo, "2")[:2] == ("pos", "adjudicated")
    assert repo.read().columns == ["id", "text", "label", "note"]


def test_a_cumulative_sheet_leaves_a_correction(repo, commit, colleague):
    commit("id,a,b", "1,neg,neg", vote_columns=["a", "b"])
    colleague(id="1", label="pos")
    assert commit("id,a,b,c", "1,neg,neg,pos", vote_columns=["a", "b", "c"]).votes == 1
    assert cell(repo, "1") == "pos"


def test_a_cumulative_sheet_leaves_an_annotators_own_correction(repo, commit, colleague):
    sheet = ("id,annotator,label", "1,a,neg", "2,a,pos", "3,a,neg", "4,a,pos", "5,a,neg")
    commit(*sheet)
    colleague({"annotator": "a"}, id="1", label="pos")
    with pytest.raises(ConflictError, match="--base v2"):
        commit(*sheet, "6,a,pos")
    assert commit(*sheet, "6,a,pos", base="v2").votes == 1
    assert cell(repo, "1") == "pos"


def test_votes_cast_before_a_correction_leave_it_standing(repo, commit, colleague):
    colleague(id="1", label="pos")
    commit("id,annotator,label,time", "1,a,neu,2025-01-01", "2,a,neu,2025-01-01")
    assert (cell(repo, "1"), cell(repo, "2")) == ("pos", "neu")
    repo.revert("v2")
    assert cell(repo, "1") == "neu"
    assert repo.verify(deep=True).ok


def test_a_review_sheet_that_lost_its_origin_leaves_a_decision_too(repo, commit, colleague):
    commit("id,annotator,label", "1,a,pos", "1,b,neg")
    sheet = repo.review().sheet.drop("lineage_base").with_columns(label=pl.lit("neg"))
    colleague({"adjudicate": True}, id="1", label="pos")
    with pytest.raises(ConflictError, match="would replace decisions"):
        repo.commit(sheet, adjudicate=True)
    assert repo.commit(sheet, adjudicate=True, prefer="file").counts.relabelled == 1


def test_an_old_csv_as_votes_is_refused_with_both_ways_out(repo, colleague):
    repo.export("rows.csv")
    colleague(id="1", label="pos")
    with pytest.raises(ConflictError, match=r"--base v1 --confirm.*--base HEAD --confirm"):
        repo.commit("rows.csv", annotator="a")
    for base, relabelled in (("v1", 0), ("HEAD", 1)):
        result = repo.commit("rows.csv", annotator="a", base=base, confirm=True, dry_run=True)
        assert (result.votes, result.counts.relabelled) == (6, relabelled)


def test_a_snapshot_does_not_remove_what_changed_since_its_base(repo, colleague):
    rest = repo.read().slice(4)
    change_three(colleague)
    with pytest.raises(ConflictError, match=r"3 rows changed both(.|\n)*row '1': removed"):
        repo.commit(rest, base="v1", snapshot=True)
    whole = {"base": "v1", "snapshot": True}
    assert repo.commit(rest, **whole, prefer="file", dry_run=True).counts == Counts(removed=4)
    assert repo.commit(rest, **whole, prefer="store").counts == Counts(removed=1)
    assert repo.read()["id"].to_list() == ["1", "2", "3", "5", "6"]
    assert repo.verify(deep=True).ok


def test_an_old_csv_does_not_contest_a_later_decision(repo, colleague):
    repo.export("rows.csv")
    colleague({"adjudicate": True}, id="2", label="neg")
    with pytest.raises(ConflictError, match="--base v1"):
        repo.commit("rows.csv")
    assert repo.commit("rows.csv", base="v1").version is None


@pytest.mark.parametrize("column", ["label", "note"])
def test_an_old_csv_of_a_merged_branch_undoes_nothing(repo, colleague, column):
    repo.branch("side")
    side = lineage.open(repo.path, branch="side")
    side.commit(pl.DataFrame({"id": ["1"], column: ["pos"]}))
    side.export("rows.csv")
    side.commit(pl.DataFrame({"id": ["1"], column: ["unclear"]}))
    colleague(id="7", text="Late arrival")
    repo.merge("side")
    with pytest.raises(ConflictError, match="--base v3 "):  # its number after the merge
        repo.commit(edit("rows.csv", ("3", "label", "pos")))
    assert repo.commit("rows.csv", base="v3").counts == Counts(relabelled=1)
    assert cell(repo, "1", column) == "unclear"


def test_a_file_of_votes_may_change_its_own_vote_back(repo):
    repo.export("rows.csv")
    for label in ("pos", "neg"):
        repo.commit(edit("rows.csv", ("1", "label", label)), base="v1", annotator="ann")
        assert status(repo, "1") == (label, "voted", False)


def test_the_next_copy_is_no_renaming_of_one_that_was_put_away(repo):
    repo.export("rows.xlsx")
    repo.commit(edit("rows.xlsx", ("1", "label", "pos"), to="first.xlsx"))
    Path("first.xlsx").unlink()
    repo.commit(edit("rows.xlsx", ("2", "label", "neg"), to="second.xlsx"))
    assert (cell(repo, "1"), cell(repo, "2")) == ("pos", "neg")


@pytest.mark.parametrize("name", ["rows.xlsx", "rows.csv"])
def test_every_edit_may_be_taken_back_or_changed(repo, name):
    repo.export(name)
    for note in "bca":
        repo.commit(edit(name, *((id, "note", note) for id in "1234")))
        assert repo.read()["note"].to_list() == [note] * 4 + ["a"] * 2


def test_a_colleagues_revert_outlasts_the_next_commit_of_the_file(repo):
    for name, column in (("rows.xlsx", "label"), ("rows.csv", "note")):
        repo.export(name)
        repo.commit(edit(name, ("1", column, "x")))
        lineage.open(repo.path, author="colleague").revert()
    assert repo.commit(edit("rows.xlsx", ("2", "label", "neu"))).counts == Counts(relabelled=1)
    with pytest.raises(ConflictError, match="would undo"):
        repo.commit("rows.csv")


def test_a_new_annotators_column_leaves_corrected_votes(repo, commit):
    commit("id,a,b", "1,pos,pos", "2,neg,neg", vote_columns=["a", "b"])
    corrected = pl.DataFrame({"id": ["1"], "a": ["neg"], "b": ["neg"]})
    lineage.open(repo.path, author="colleague").commit(corrected)
    sheet = ("id,a,b,c", "1,pos,pos,neg", "2,neg,neg,neg")
    with pytest.raises(ConflictError, match="--base v2"):
        commit(*sheet, vote_columns=["a", "b", "c"])
    commit(*sheet, vote_columns=["a", "b", "c"], base="v2")
    assert cell(repo, "1") == "neg"


def test_a_sample_of_labels_alone_is_a_copy_of_the_dataset(repo, colleague):
    repo.commit(
        pl.DataFrame({"id": range(7, 100), "label": "pos"}).with_columns(
            text="t" + pl.col("id").cast(str)
        )
    )
    repo.export("part.csv", where="CAST(id AS INT) < 30", columns=["label"])
    colleague(id="1", label="pos")
    with pytest.raises(ConflictError, match="--base v2"):
        repo.commit("part.csv")


def test_edited_spans_conflict_with_an_edit_of_their_text(repo, colleague):
    repo.commit(pl.DataFrame({"id": ["2"], "ner": ['[[0, 4, "X"]]']}), label="ner", task="ner")
    repo.export("rows.xlsx")
    colleague(id="2", text="Oh Soft seat")
    with pytest.raises(ConflictError, match="the text under the ner of '2'"):
        repo.commit(edit("rows.xlsx", ("2", "ner", '[[5, 9, "X"]]')))


def test_two_installs_user_1_do_not_meet_in_a_merge(repo):
    def votes(label, day):
        return pl.DataFrame({"id": ["1", "2"], "annotator": "1", "label": label, "time": day})

    repo.branch("other")
    repo.commit(votes("pos", "2025-01-01"))
    other = lineage.open(repo.path, author="colleague", branch="other")
    other.commit(votes("neg", "2025-01-02"))
    with pytest.raises(ConflictError, match="may be two people"):
        repo.merge("other")
    assert repo.merge("other", prefer="ours", dry_run=True).version
    repo.revert()
    repo.commit(votes("pos", "2025-01-01"), annotator="ann1")
    repo.merge("other")
    assert status(repo, "1")[:2] == (None, "tied")


@pytest.mark.parametrize("name", ["rows.xlsx", "rows.csv"])
def test_taking_back_an_edit_while_making_another_is_pointed_out(repo, name):
    repo.export(name)
    repo.commit(edit(name, ("1", "label", "pos")))
    result = repo.commit(edit(name, ("1", "label", "neg"), ("2", "label", "neg")))
    assert result.counts.relabelled == 2
    assert "takes back what a file of this name changed in v2: '1'" in result.warnings[0]
    assert not repo.commit(edit(name, ("3", "note", "b"))).warnings


def test_an_emptied_label_is_said_to_stay(repo):
    repo.export("rows.xlsx")
    result = repo.commit(edit("rows.xlsx", ("1", "label", None)))
    assert (result.version, cell(repo, "1")) == (None, "neg")
    assert "1 label will stay: '1'" in result.notes[0]
