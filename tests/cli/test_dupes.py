from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def version(commit):
    commit(
        "id,text,label,split",
        "a,the parcel came late,neg,train",
        "b,The parcel came late,pos,train",
        "c,a fine phone for its price,pos,train",
        "d,a fine phone for its prices,pos,test",
        "e,nothing alike,pos,test",
    )


def test_summary_names_the_conflicts(cli):
    text = cli("dupes").stdout
    assert "4 of 5 rows (80.0%) of v1 match another row, in 2 pairs." in text
    assert "group 1: neg (a) against pos (b)" in text


def test_json(cli):
    report = cli.json("dupes --limit 5")
    assert (report["group_count"], report["conflicting_groups"], len(report["pairs"])) == (2, 1, 2)


def test_pairs_as_csv(cli):
    assert cli("dupes -o -").stdout.splitlines()[:2] == [
        "id,other_id,kind,distance,label,other_label,group",
        "b,a,normalized,0.0,pos,neg,1",
    ]


def test_overlap_between_splits_fails_the_check(cli):
    lines = cli("dupes --across split --fail-above 0 -o -", 3).stdout.splitlines()
    assert lines[1:] == [f"d,c,near,{1 / 27},pos,pos,1,test,train"]


def test_page(cli):
    cli("dupes -o dupes.html")
    assert "parcel came late" in Path("dupes.html").read_text()
