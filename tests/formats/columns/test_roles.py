from datetime import datetime

import polars as pl
import pytest

import lineage
from lineage.formats.records.times import parse_times


def test_lone_columns_are_renamed_and_remembered(repo, commit):
    result = commit(
        "Key,Body Copy,Verdict,shop", "1,a,pos,n", id="key", text="Body Copy", label="verdict"
    )
    assert result.read[0].columns["text"] == ("Body Copy",)
    commit("Key,Verdict", "1,neg")
    assert repo.read().to_dicts() == [{"id": "1", "text": "a", "label": "neg", "shop": "n"}]


def test_usual_names_and_pairs(repo, commit):
    commit("Pair_ID,premise,hypothesis,gold_label", "1,a,b,yes")
    assert repo.read().columns == ["id", "premise", "hypothesis", "label"]


def test_a_column_that_gives_way_keeps_its_cells(repo, commit):
    commit("id,uid,text,label,final", "9,1,a,old,pos", id="uid", label="final")
    commit("id,uid,label,final", "9,1,older,neg")
    assert repo.read().to_dicts() == [
        {"id": "1", "file_id": 9, "text": "a", "file_label": "older", "label": "neg"}
    ]


def test_several_id_columns_never_meet(repo, commit):
    commit("a,b,text", "x|y,z,1", "x,y|z,2", id=["a", "b"])
    assert repo.read()["id"].to_list() == [r"x\|y|z", r"x|y\|z"]


def test_several_tasks(repo, commit, write, refused):
    commit("id,text,topic,tone", "1,a,price,calm", label=["topic", "tone"])
    assert "--task" in refused(write("a.csv", "id,label\n1,angry\n"))
    commit("id,label", "1,angry", task="tone")
    assert repo.read().rows() == [("1", "a", "price", "angry")]


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("id,text,x", {"label": "y"}, "has no column 'y'"),
        ("id,text,x", {"text": "x", "label": "x"}, "given two roles"),
        ("id,text,Text", {}, "two columns named 'Text'"),
        ("id,review,sentence", {}, "Say which with --text"),
        ("id,text,lable", {}, "but has 'lable'"),
        ("x,y,z", {}, "neither an id column nor a text column"),
        ("id,text,annotator", {}, "no label column"),
    ],
)
def test_unclear_roles_are_refused(write, refused, header, options, message):
    assert message in refused(write("a.csv", f"{header}\n1,2,3\n"), **options)


def test_a_votes_own_columns_are_no_attributes(repo, commit):
    result = commit("id,text,label,worker,status,device", "1,a,x,w1,ok,pc", "1,a,x,w2,ok,phone")
    assert repo.read().columns == ["id", "text", "label"]
    assert "'device' differs between the votes" in result.warnings[0]


def test_wide_sheets(repo, commit, events):
    sheet = ("id,text,rina,sumon", "1,a,pos,neg", "2,b,neg,pos", "3,c,,pos")
    assert "--vote-columns rina,sumon" in commit(*sheet, dry_run=True).warnings[0]
    assert commit(*sheet, vote_columns=["rina", "sumon"]).votes == 5
    assert commit("id,rina", "3,neg").votes == 1
    assert events(where="id = '3'") == [("3", "rina", "neg"), ("3", "sumon", "pos")]


def test_an_id_that_stands_twice(commit, write, refused):
    assert commit("id,text,label", "1,a,pos", " 1 ,a,pos").rows == 1
    for second in ("2,b,neg", "2,c,pos", "2,b,"):
        message = refused(write("a.csv", f"id,text,label\n2,b,pos\n3,x,pos\n{second}\n"))
        assert "the id '2' stands twice" in message
        assert "line 2 and " in message
        assert "line 4" in message


def test_rows_without_ids_are_known_by_their_text(repo, commit):
    first = commit("text,label", "a,pos", "b,neg", "b,neg")
    assert first.rows == 2
    assert commit("text,label", "c,pos", "b,pos").counts.added == 1
    assert repo.read().select("text", "label").rows() == [("a", "pos"), ("b", "pos"), ("c", "pos")]


def test_a_text_of_two_rows_needs_an_id(commit, write, refused):
    commit("id,text", "1,same", "2,same")
    assert "that of the rows '1', '2'" in refused(write("a.csv", "text,label\nsame,pos\n"))


@pytest.mark.parametrize(
    "spelling",
    [
        "2025-03-31T14:05:00Z",
        "2025-03-31 14:05",
        "2025-03-31T20:05:00.000+06:00",
        "2025-03-31 10:35:00 -0330",
        "2025/3/31 14:05",
        "31/03/2025 14:05",
        "3/31/25 2:05 PM",
        "31.03.2025, 14:05:00",
        "31-03-25 14:05:00",
        "31 Mar 2025 14:05",
        "31-Mar-25 14:05",
        "March 31st, 2025 at 2:05pm",
        "Mon Mar 31 07:05:00 PDT 2025",
        "Mon, 31 Mar 2025 14:05:00 GMT",
        "1743429900",
        "1743429900000",
        "45747.586805556",
    ],
)
def test_spellings_of_a_time(spelling):
    assert parse_times(pl.Series([spelling, None])).to_list() == [
        datetime(2025, 3, 31, 14, 5),
        None,
    ]


def test_what_is_no_time():
    cells = ["12.5", "2025-02-30", "soon", "2025-03-31 25:00", "2025-03-31 14:05 IST", "nan"]
    cells += ["-315-03-31 0:05:00Z", "0000-01-01T00:00:00", "9999-12-31 23:30-05:00"]
    assert parse_times(pl.Series(cells)).count() == 0
    assert parse_times(pl.Series(["2025-03-31 12:05 AM"]))[0] == datetime(2025, 3, 31, 0, 5)


def test_day_and_month_are_never_guessed(cli, write, refused, events):
    write("a.csv", "id,label,annotator,date\n1,x,a,05/05/2025\n2,x,a,03/04/2025\n")
    message = refused("a.csv")
    assert "line 3: '03/04/2025'" in message
    assert "--day-first or --month-first" in message
    mixed = write("b.csv", "id,label,annotator,date\n1,x,a,13/01/2025\n2,x,a,01/13/2025\n")
    assert "line 3" in refused(mixed)
    cli("commit a.csv --month-first")
    assert events("month(labelled_at)") == [(3,), (5,)]


@pytest.mark.parametrize(
    "option", [{"task": " "}, {"task": "^a$"}, {"encoding": "utf-7"}, {"encoding": "undefined"}]
)
def test_an_unusable_task_or_encoding_is_a_usage_error(commit, option):
    with pytest.raises(lineage.UsageError):
        commit("id,text,label", "1,a,pos", **option)
