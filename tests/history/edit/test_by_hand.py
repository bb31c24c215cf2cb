import pytest

import lineage

VOTES, ROWS = "id,annotator,label", "id,text,label"


def states(repo):
    return repo.sql("SELECT label, status FROM row_status").rows()


def test_set_gives_the_label_whatever_decided_the_row(repo, commit, cli):
    commit("id,text", *(f"{n},text {n}" for n in range(1, 7)))
    commit(VOTES, "1,a,pos", "1,b,pos", "2,a,pos", "2,b,neu", "3,a,pos")
    commit("id,label", "4,pos", "5,neg", adjudicate=True)
    commit(VOTES, "5,a,pos")
    before = repo.aggregate(method="majority", commit=True).committed.dataset_hash
    cli.json("set --where true NEG --reason 'all sarcasm' --guideline g2", schema="commit")
    assert states(repo) == [("neg", s) for s in ["set"] * 3 + ["adjudicated"] * 2 + ["set"]]
    assert (repo.blame("4").labels[0].reason, repo.blame("4").labels[0].guideline) == (
        "all sarcasm",
        "g2",
    )
    assert repo.set([1, 4], "neg").version is None
    assert repo.revert().dataset_hash == before
    assert repo.verify(deep=True).ok


def test_set_may_clear_a_label_whatever_decided_the_row(repo, commit, cli):
    commit("id,text", *(f"{n},text {n}" for n in range(1, 6)))
    commit(VOTES, "1,a,pos", "2,a,pos", "2,b,neu", "5,a,pos")
    before = commit("id,label", "3,neg", adjudicate=True).dataset_hash
    cli.json("set 1 2 3 4 --clear --reason 'ask again'", schema="commit")
    assert [label for label, _ in states(repo)] == [None] * 4 + ["pos"]
    assert repo.review().rows == 0 and repo.set("1", clear=True).version is None
    assert set(repo.diff("v3", "v4").changes["reason"]) == {"ask again"}
    assert repo.revert().dataset_hash == before and repo.verify(deep=True).ok
    for given in ({}, {"label": ""}, {"label": "pos", "clear": True}):
        with pytest.raises(lineage.UsageError):
            repo.set("1", **given)


def test_set_may_put_back_an_earlier_label_on_every_row(repo, commit):
    commit(ROWS, "1,one,pos", "2,two,pos")
    repo.set(None, "neg", where="true")
    assert repo.set(["1", "2"], "pos").counts.relabelled == 2


@pytest.mark.parametrize(
    ("kind", "given", "stored"),
    [
        ("class", "None", "None"),
        ("number", 0.50, "0.5"),
        ("set", ["b", "a"], '["a","b"]'),
        ("set", [], "[]"),
        ("ranking", "b > a", '["b","a"]'),
        ("spans", [[0, 3, "X"]], '[{"end":3,"label":"X","start":0}]'),
        ("text", "Paris", "Paris"),
    ],
)
def test_set_reads_a_label_as_its_kind_does(repo, commit, kind, given, stored):
    repo.init("answer", kind=kind)
    commit("id,text", "007,one two")
    repo.set("007", given)
    assert states(repo) == [(stored, "set")]


def test_set_keeps_to_declared_labels_and_locks(repo, commit):
    repo.init(labels=["pos", "neg"], abstain="skip")
    commit("id,text,label,split", "1,one,pos,test")
    with pytest.raises(lineage.InputError, match=r"^'nge' is not a label"):
        repo.set("1", "nge")
    with pytest.raises(lineage.UsageError, match="gives a row no label"):
        repo.set("1", "skip")
    repo.lock("test")
    for change in (lambda: repo.set("1", "neg"), lambda: repo.rm("1")):
        with pytest.raises(lineage.LockedError):
            change()
    assert repo.set("1", "neg", override_lock="wrong").version == "v2"


def test_set_warns_of_a_new_class(repo, commit):
    commit(ROWS, "1,one,pos", "2,two,neg")
    assert repo.set("1", "neg").warnings == ()
    assert "'pso' is a new class" in repo.set("1", "pso").warnings[0]


def test_rm_and_its_revert(repo, commit, cli):
    first = commit(ROWS, "1,one,pos", "2,two,neg", "3,three,neg")
    assert cli.json("rm 1 --dry-run", schema="commit")["commit"] is None
    assert cli.json("rm --where \"label = 'neg'\" --reason spam", schema="commit")["rows"] == 1
    assert [e.reason for e in repo.blame("2").history if e.kind == "removed"] == ["spam"]
    assert "has been removed" in cli("rm 1 2", code=1).stderr
    assert repo.revert().dataset_hash == first.dataset_hash


@pytest.mark.parametrize("command", ["set {} pos", "rm {}"])
def test_rows_that_are_not_there(repo, commit, cli, command):
    commit(ROWS, "1,seven,neg")
    assert "no row 'seven'" in cli(command.format("1 seven"), code=1).stderr
    assert "no row of v1 meets" in cli(command.format("--where false"), code=1).stderr
    for rows in ("", "1 --where true"):
        assert "--where" in cli(command.format(rows), code=2).stderr
    assert len(repo.log()) == 1


def test_a_row_without_an_id_is_shown_and_found_by_its_text(repo, commit, cli):
    long = "the food was awful, " + "and so on " * 9
    commit("text,label", "the food,pos", '"the food was\ngreat",pos', f'"{long}",pos', "ok,pos")
    repo.set(["the food", "food was great", "ok"], "neg")
    assert repo.read()["label"].to_list() == ["neg", "neg", "pos", "neg"]
    with pytest.raises(lineage.UsageError, match="2 rows have"):
        repo.set("food was", "neg")
    with pytest.raises(lineage.NotFoundError):
        repo.rm("awful")
    cli(["rm", long[:30] + "…"])
    assert not repo.blame(long).present
    assert long[:30] in cli("diff v2").stdout
    texts = {"the food", "the food was\ngreat", long, "ok"}
    assert {change["text"] for change in cli.json("diff v1")["changes"]} == texts
    assert set(repo.diff("v1").table["text"]) == texts
