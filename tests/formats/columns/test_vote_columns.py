"""Columns of votes are found or asked about, and their gaps are no class."""

import random
import re
import shlex

import pytest

import lineage


def test_numbered_annotators_are_votes_and_their_outcome_is_not(repo, cli, commit):
    sheet = [
        "id,text,annotator1,annotator2,label_final,was_cancelled",
        "1,a,1,1,1,0",
        "2,b,0,1,0,0",
    ]
    given = commit(*sheet, vote_columns=["annotator1", "annotator2"], dry_run=True)
    assert (given.votes, given.warnings) == (4, ())
    result = commit(*sheet)
    assert result.read[0].columns["votes"] == ("annotator1", "annotator2")
    assert repo.read()["label"].to_list() == [1, 0]
    assert cli.json("commit round.csv --label label_final --adjudicate")["votes"] == 0


def test_columns_of_peoples_names_are_no_votes(commit):
    assert commit("id,text,rater1,rater2", "1,a,ann,bo", "2,b,bo,ann").votes == 0


def sheet(agreeing):
    rng, lines = random.Random(1), ["id,text,Rina K,sumon,final_label,was_cancelled"]
    for n in range(60):
        one, other = rng.sample(["a", "b", "c"], 2)
        lines.append(f"{n},t{n},{one},{one if agreeing and n % 5 else other},{one},{n % 2}")
    return "\n".join(lines)


@pytest.mark.parametrize(("way", "votes", "tasks"), [(0, 120, 1), (1, 0, 2), (2, 0, 0)])
def test_plain_answers_are_asked_about_and_each_way_out_works(
    cli, write, refused, way, votes, tasks
):
    message = refused(write("a.csv", sheet(agreeing=True)))
    assert "final_label" not in message
    assert "was_cancelled" not in message
    advice = re.findall(r"pass (.*?)\.", message)[way]
    result = cli.json(["commit", "a.csv", *shlex.split(advice)])
    assert result["votes"] == votes
    columns = result["read"][0]["columns"]
    assert (1 if "votes" in columns else len(columns.get("label", []))) == tasks


def test_columns_that_never_agree_are_attributes(repo, write):
    assert repo.commit(write("a.csv", sheet(agreeing=False))).warnings == ()


def test_a_rows_date_is_no_time_of_its_votes(repo, commit, events):
    votes = [f"{id},t{id},{who},pos,2019-05-0{id}" for id in "123" for who in "ab"]
    commit("id,text,annotator,label,created_at", *votes)
    assert repo.read()["created_at"][0] == "2019-05-01"
    assert not events(where="year(labelled_at) = 2019")


def test_r_quotes_its_classes_and_not_its_gaps(repo, commit, events):
    lines = ['"id","text","a","b","area"', '1,"two\nlines, ""NA""","NA",NA,NA', 'NA,NA,NA,"EU","x"']
    commit(*lines, vote_columns=["a", "b"])
    assert events() == [("1", "a", "NA"), ("NA", "b", "EU")]
    assert repo.read()["text", "area"].rows() == [('two\nlines, "NA"', "NA"), ("NA", "x")]


@pytest.mark.parametrize(
    "lines",
    [
        ['"id","annotator","label","guideline"', '1,"a","pos",NA', '1,"b",NA,NA'],
        ["id,annotator,label,labelled_at", "1,a,3,2025-01-31", "1,b,NA,NA"],
        ["id,annotator,label", "1,a,TRUE", "1,b,NA"],
        ["id,annotator,label", "1,a,pos", "1,b,#N/A"],
    ],
)
def test_plain_gaps(commit, events, lines):
    assert "as no label in 1 cell" in commit(*lines).notes[0]
    assert events("id, guideline") == [("1", None)]


@pytest.mark.parametrize(("way", "votes"), [(0, 3), (1, 4)])
def test_without_quotes_na_is_asked_about(repo, cli, write, refused, way, votes):
    path = write("a.csv", "id,a,b\n1,EU,NA\n2,AS,AS\n")
    cli(re.findall("`lineage (.*?)`", refused(path, vote_columns=["a", "b"]))[way])
    assert repo.commit(path, vote_columns=["a", "b"]).votes == votes


def test_na_beside_empty_cells_was_typed(repo, commit):
    assert not commit("id,label", "1,EU", "2,NA", "3,").warnings
    assert repo.read()["label"].to_list() == ["EU", "NA", None]


def test_an_export_with_the_class_na_goes_into_another_store(repo, commit, tmp_path):
    first = commit('"id","text","label"', '1,"a","NA"', '2,"b","EU"')
    repo.export("out.csv")
    other = lineage.open(tmp_path / "other" / ".lineage")
    assert other.commit("out.csv").dataset_hash == first.dataset_hash


@pytest.mark.parametrize(
    ("row", "what"), [("#N/A,a,pos", "id"), ("1,#REF!,pos", "annotator"), ("1,a,#NAME?", "label")]
)
def test_a_spreadsheets_error_is_no_id_annotator_or_label(write, refused, row, what):
    assert f"line 2: the {what} is '#" in refused(write("a.csv", f"id,annotator,label\n{row}\n"))


def test_na_among_votes_is_asked_about_beside_empty_cells_too(commit):
    with pytest.raises(lineage.InputError, match="'NA' may be a class"):
        commit("id,text,a,b", "1,x,good,NA", "2,y,bad,", "3,z,NA,good", vote_columns=["a", "b"])
