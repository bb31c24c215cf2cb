import shutil

import openpyxl
import polars as pl
import pytest

import lineage
from lineage.errors import ConflictError, InputError, UsageError
from lineage.formats.writers import write_rows
from lineage.history.read import timeline

TEXTS = {
    "tie": '=HYPERLINK("x")',
    "007": "-1 star\r\nnever again",
    "doubt": "<r>x</r>",
    "edit": "long " * 8000,
    "old": "007",
    "fine": "good",
}
CHANCES = pl.DataFrame({"id": list(TEXTS), "pos": [0.5, 0.9, 0.0, 0.9, 0.1, 0.9]}).with_columns(
    neg=1 - pl.col("pos")
)


def table(header, *rows):
    return pl.DataFrame([row.split(",") for row in rows], header.split(","), orient="row")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    repo = lineage.open(tmp_path_factory.mktemp("review"), author="lead")
    repo.init(labels=["pos", "neg"])
    first = pl.DataFrame({"id": list(TEXTS), "text": list((TEXTS | {"edit": "short"}).values())})
    repo.commit(first, table("id,label,annotator", "old,neg,ann1"), guideline="g1")
    votes = ("tie,pos,ann1", "tie,neg,ann2", "doubt,pos,ann1", "edit,pos,ann1", "fine,pos,ann2")
    repo.commit(table("id,label,annotator", *votes), guideline="g2")
    repo.commit(table("id,label,reason", "007,pos,irony"), adjudicate=True)
    repo.commit(
        table("id,label,annotator", "007,neg,ann2"), table("id,text", f"edit,{TEXTS['edit']}")
    )
    repo.audit(CHANCES, record=True)
    return repo.path


@pytest.fixture
def repo(built, tmp_path):
    shutil.copytree(built, tmp_path / ".lineage")
    return lineage.open(tmp_path)


@pytest.fixture
def new(tmp_path):
    return lineage.open(tmp_path / "new")


def test_every_cause_in_order_with_every_vote(cli, repo, monkeypatch):
    queue = repo.review()
    assert queue.sheet.drop("text", "lineage_base").rows() == [
        ("tie", "tied", "ann1: pos (g2)\nann2: neg (g2)", None, None, None, None),
        ("007", "contested", "lead decided pos – irony\nann2: neg", "pos", None, None, None),
        ("doubt", "suspect", "ann1: pos (g2)", "pos", "neg", None, None),
        ("edit", "stale", "ann1: pos (g2)", "pos", None, None, None),
        ("old", "older guideline", "ann1: neg (g1)", "neg", None, None, None),
    ]
    assert repo.review(CHANCES).items.equals(queue.items)
    monkeypatch.setattr(timeline, "_FEW_IDS", 0)
    assert repo.review().items.equals(queue.items)
    assert repo.review(at="v1").waiting == 0
    assert repo.review(where="id LIKE '%d%'").items["id"].to_list() == ["doubt", "edit", "old"]
    shown = cli.json("review --limit 2")
    assert (shown["rows"], shown["waiting"], sum(shown["counts"].values())) == (2, 5, 5)
    assert "5 rows to review" in cli("review").stdout


def test_a_recorded_suspect_stands_while_its_label_does(repo):
    repo.switch("side", create=True)
    repo.commit(table("id,label", "fine,neg"))
    repo.switch("main")
    assert repo.review(at="side").counts["suspect"] == 1
    repo.commit(table("id,label", "doubt,neg"))
    assert repo.review().counts["suspect"] == 0


def test_a_workbook_comes_back(cli, repo):
    before = repo.read()
    cli("review -o queue.xlsx")
    book = openpyxl.load_workbook("queue.xlsx")
    sheet = book.active
    assert (sheet["C2"].value, sheet["C2"].data_type) == (TEXTS["tie"], "s")
    assert (sheet.freeze_panes, sheet["C2"].alignment.wrap_text) == ("B2", True)
    assert str(sheet.data_validations.dataValidation[0].sqref) == "G2:G6"
    assert [cell.value for cell in book["choices"]["A"]] == ["pos", "neg"]
    sheet["G2"], sheet["H2"], sheet["G3"], sheet["C6"] = "NEG ", "a complaint", "pos", 7
    book.save("queue.xlsx")
    with pytest.raises(ConflictError, match="holds decisions"):
        repo.review().write("queue.xlsx")

    cli("commit queue.xlsx --adjudicate")
    assert repo.read().drop("label").equals(before.drop("label"))
    decided = "SELECT id, label, reason FROM label_events WHERE kind = 'adjudication' ORDER BY ALL"
    assert repo.sql(decided).rows()[1:] == [("007", "pos", None), ("tie", "neg", "a complaint")]
    cli("review -o queue.xlsx")
    assert repo.review().items["id"].to_list() == ["doubt", "edit", "old"]


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_confirming_every_label_empties_the_queue(repo, suffix):
    before, name = repo.read(), f"queue.{suffix}"
    warnings = repo.review().write(name)
    sheet = pl.read_csv(name, separator="," if suffix == "csv" else "\t", infer_schema=False)
    assert sheet["text"][0] == "'" + TEXTS["tie"]
    assert "'007'" in warnings[0]
    write_rows([sheet.with_columns(label=pl.col("current_label").fill_null("neg"))], name)
    repo.commit(name, adjudicate=True)
    assert repo.read().equals(before.with_columns(pl.col("label").fill_null("neg")))
    empty = repo.review(CHANCES)
    assert (empty.waiting, empty.write("empty.xlsx")) == (0, ())


@pytest.mark.parametrize("texts", [[], ["why", "reason"]])
def test_the_stores_own_columns_are_left_alone(new, texts):
    attributes = [n for n in ("why", "votes", "current_label", "reason") if n not in texts]
    rows = pl.DataFrame({"id": "1", "suggested": "no"} | {n: f"my {n}" for n in texts + attributes})
    new.commit(rows, text=texts, attribute=attributes, label=[], task="suggested")
    new.commit(table("id,Status,annotator", "1,a,ann1", "1,b,ann2"), task="Status")
    before = new.read()
    assert "Status has 1 row" in new.review(task="suggested").notes[0]

    sheet = new.review(task="Status").sheet
    assert sheet.select(texts).equals(before.select(texts))
    new.commit(sheet.with_columns(Status=pl.lit("b"), review_reason=pl.lit("so")), adjudicate=True)
    assert new.read().equals(before.with_columns(Status=pl.lit("b")))
    assert new.sql("SELECT reason FROM label_events WHERE kind = 'adjudication'").item() == "so"


def test_columns_that_once_had_a_role_are_not_reused(new):
    votes = table("id,text,votes,suggested,why", "1,t,a,b,unclear")
    new.commit(votes, vote_columns=["votes", "suggested"], reason_column="why")
    sheet = new.review().sheet.with_columns(label=pl.lit("a"), reason=pl.lit("clear"))
    assert new.commit(sheet, adjudicate=True).votes == 0
    assert new.sql("SELECT status, reason FROM row_status").rows() == [("adjudicated", "clear")]


def test_a_sheet_adds_no_row_and_no_attribute(repo):
    sheet = repo.review().sheet.with_columns(pl.col("id").replace("007", "7"))
    repo.commit(repo.read().filter(pl.col("id") != "old"), snapshot=True)
    with pytest.raises(UsageError, match="is a review sheet"):
        repo.commit(sheet)
    with pytest.raises(InputError, match="no row 'old'"):
        repo.commit(sheet.with_columns(label=pl.lit("neg")), adjudicate=True)
    filled = sheet.with_columns(label=pl.when(id="tie").then(pl.lit("neg")))
    counts = repo.commit(filled, adjudicate=True).counts
    assert (counts.added, counts.relabelled) == (0, 1)


def test_another_tasks_guideline_outdates_nothing(new):
    new.commit(table("id,text,label", "1,t,a"), guideline="g1")
    new.commit(table("id,topic", "1,x"), task="topic", guideline="topics")
    assert (new.review().waiting, new.review().guideline) == (0, "g1")
