"""Votes without a name count like any others, and are never taken for a person's."""

import json
import random
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from statsmodels.stats.inter_rater import fleiss_kappa

from lineage.errors import UsageError

HEAD = "id,text,neg,pos"
COUNTS = {"vote_counts": ["neg", "pos"]}


def tallies(repo):
    return Counter(repo.sql("SELECT id, label FROM votes").rows())


def labels(repo):
    return repo.read()["label"].to_list()


def test_each_rows_last_tally_counts(repo, commit):
    rng, last = random.Random(2), {}
    for _ in range(8):
        given = {id: (rng.randint(0, 3), rng.randint(1, 3)) for id in rng.sample("abcde", 3)}
        result = commit(HEAD, *(f"{id},{id},{n},{p}" for id, (n, p) in given.items()), **COUNTS)
        assert result.votes == sum(sum(each) for id, each in given.items() if last.get(id) != each)
        last |= given
        counts = {(id, k): v for id in last for k, v in zip(("neg", "pos"), last[id], strict=True)}
        assert tallies(repo) == Counter(counts)
        winners = [None if n == p else "neg" if n > p else "pos" for n, p in last.values()]
        assert labels(repo) == winners
    assert repo.verify(deep=True).ok


def test_another_order_is_nothing_new_and_a_revert_brings_a_tally_back(repo, commit):
    commit("id,text,x", '1,good,"a,b,a"', votes="x")
    assert commit("id,x", '1,"b,a,a"').version is None
    commit("id,x", "1,b")
    assert (labels(repo), tallies(repo)) == (["b"], {("1", "b"): 1})
    repo.revert("v2")
    assert (labels(repo), tallies(repo).total()) == (["a"], 3)


def test_a_merge_keeps_one_tally(repo, commit):
    commit(HEAD, "1,good,1,2", **COUNTS)
    repo.branch("other")
    commit(HEAD, "1,good,5,1")
    repo.switch("other")
    commit(HEAD, "1,good,0,2")
    repo.merge("main")
    assert (labels(repo), tallies(repo)) == (["pos"], {("1", "pos"): 2})
    assert repo.verify(deep=True).ok


def test_an_abstention_in_a_tally_takes_back_no_other_vote(repo, commit, cli):
    cli("init --abstain skip")
    commit("id,text,x", '1,good,"a,a,b,skip"', votes="x")
    assert labels(repo) == ["a"]
    commit("id,x", "1,skip")
    assert labels(repo) == [None]


def test_agreement_is_that_of_the_counts(repo, commit):
    table = [(n, 5 - n) for n in random.Random(3).choices(range(6), k=30)]
    commit(HEAD, *(f"{i},t{i},{n},{p}" for i, (n, p) in enumerate(table)), **COUNTS)
    report = repo.agreement()
    assert report.fleiss == pytest.approx(fleiss_kappa(table))
    assert (report.annotators, report.unnamed, report.pairs) == (0, 150, ())


@pytest.mark.parametrize("names", [[], ["rina", "sumon"]])
def test_no_figure_takes_them_for_a_person(repo, commit, cli, names):
    commit(HEAD, "1,good,1,4", "2,bad,3,0", "3,so so,2,2", **COUNTS)
    for name in names:
        commit("id,label", "1,pos", "2,neg", annotator=name)
    assert [p[side] for p in cli.json("agreement")["pairs"] for side in "ab"] == names
    assert sorted(each["annotator"] for each in cli.json("annotators")["annotators"]) == names
    fitted = cli.json("aggregate --method dawid-skene")
    assert (fitted["method"], [a["annotator"] for a in fitted["annotators"]]) == ("majority", names)
    assert cli.json("blame 1")["labels"][0]["annotators"] == names
    (task,) = cli.json("card")["tasks"]
    assert (task["unnamed_votes"], [each["name"] for each in task["labellers"]]) == (12, names)
    voters = repo.sql("SELECT DISTINCT annotator FROM votes ORDER BY 1 NULLS FIRST")["annotator"]
    assert voters.to_list() == [None, *names]
    assert "no vote has come from" in cli("withdraw --annotator lead --reason x", code=1).output
    for command in ("blame 1", "log", "review", "annotators", "agreement", "card", "stats"):
        assert "None" not in cli(command).output
    repo.aggregate(commit=True)
    assert repo.sql("SELECT status FROM row_status")["status"][0] == "consensus"
    assert repo.verify(deep=True).ok


def test_only_they_need_format_2(repo, commit):
    def formats():
        manifests = Path(".lineage/manifests").glob("*.json")
        return {json.loads(path.read_text())["format"] for path in manifests}

    commit("id,text,x,annotators", '1,good,"a,a","rina,sumon"', votes="x")
    assert formats() == {1}
    commit("id,x", '1,"a,b"')
    assert formats() == {1, 2}


@pytest.mark.parametrize("file", ["soft.csv", "soft.jsonl", "soft.parquet", "soft.xlsx"])
def test_soft_labels_go_out_and_change_nothing_when_they_come_back(repo, commit, cli, file):
    commit(f"{HEAD},gold_label", "1,good,1,3,neg", "2,bad,2,0,neg", "3,new,0,0,", **COUNTS)
    cli(f"export --soft-labels -o {file}")
    assert repo.commit(file).version is None
    repo.export("check.parquet", soft_labels=True)
    assert pl.read_parquet("check.parquet").select("label", "p_neg", "p_pos").rows() == [
        ("neg", 0.25, 0.75),
        ("neg", 1, 0),
        (None, None, None),
    ]


def test_soft_labels_of_sets_and_of_several_tasks(repo, commit):
    commit("id,text,annotator,topic", '1,x,a,"[""p"",""q""]"', '1,x,b,"[""p""]"', label="topic")
    repo.export("one.csv", soft_labels=True)
    assert pl.read_csv("one.csv").select("p_p", "p_q").row(0) == (1, 0.5)
    commit("id,mood", "1,glad", task="mood", annotator="a")
    # Row 1 is partly tied, and a file of that row alone would be a round that settles it.
    commit("id,text", "2,y")
    repo.export("two.csv", soft_labels=True)
    assert pl.read_csv("two.csv").columns[-3:] == ["p_label_p", "p_label_q", "p_mood_glad"]
    assert repo.commit("two.csv").version is None


def test_soft_labels_need_votes_and_labels(repo, commit):
    commit("id,text,label", "1,good,pos")
    with pytest.raises(UsageError, match="no votes"):
        repo.export("soft.csv", soft_labels=True)
    with pytest.raises(UsageError, match="give away"):
        repo.export("soft.csv", soft_labels=True, labels=False)
