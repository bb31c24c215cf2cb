import pytest

import lineage
from lineage import Counts


def test_the_earlier_label_returns_with_its_credit(repo, commit):
    commit("id,annotator,label,reason", "1,a,pos,clear", guideline="g1")
    bad = ("id,annotator,label,time", "1,b,neg,2025-01-01")
    commit(*bad, guideline="g2")
    assert repo.revert("v2", reason="wrong file").dataset_hash == repo.hash("v1").dataset_hash
    story = repo.blame("1")
    state = story.labels[0]
    assert (state.annotators, state.guideline, state.reason) == (("a",), "g1", "clear")
    assert [e.retracted for e in story.history if e.kind == "vote"] == [False, True]
    assert repo.diff("v2").changes["annotator", "reason", "version"].row(0) == (
        "a",
        "wrong file",
        "v3",
    )
    assert repo.sql("SELECT annotator FROM votes").rows() == [("a",)]
    assert repo.revert("v2").version is None
    assert commit(*bad, guideline="g2").votes == 1


def test_later_work_stands(repo, commit):
    commit("id,text,label", "1,one,pos", "2,two,pos", "3,three,pos")
    commit("id,text,label", "1,ONE,neg", "2,TWO,neg", "4,four,neg", snapshot=True)
    commit("id,text,label", "2,2,neu")
    result = repo.revert("v2")
    assert repo.read().rows() == [("1", "one", "pos"), ("2", "2", "neu"), ("3", "three", "pos")]
    assert "'2'" in result.warnings[0]
    assert repo.verify(deep=True).ok


def test_a_row_that_goes_takes_its_later_labels_along(repo, commit):
    commit("id,text,label", "1,one,pos")
    commit("id,text", "2,two")
    commit("id,label", "2,neg", adjudicate=True)
    assert repo.revert("v2").counts == Counts(removed=1)
    commit("id,text,label", "2,two,pos")
    assert repo.blame("2").labels[0].status == "set"


def test_a_revert_can_be_reverted_again_and_again(repo, commit):
    commit("id,text,label", "1,one,pos", "2,two,neg")
    commit("id,text,label,fold", "1,one,neg,0", snapshot=True)
    for like in ("v1", "v2", "v1", "v2"):
        repo.revert()
        assert repo.read().equals(repo.read(like))
    assert repo.log()[0].reverts == ("v5",)
    assert repo.verify(deep=True).ok


def test_reverting_the_first_version_leaves_an_empty_dataset(repo, commit):
    commit("id,text,label", "1,one,pos")
    assert (repo.revert().rows, repo.read().shape) == (0, (0, 1))
    assert repo.revert(to="v1").dataset_hash == repo.hash("v1").dataset_hash


def test_votes_on_a_row_that_went_can_be_committed_again(repo, commit):
    commit("id,text", "1,one")
    commit("id,text", "2,two")
    commit("id,annotator,label", "2,a,neg")
    assert "will go with the labels given since" in repo.revert("v2").warnings[0]
    commit("id,text", "2,two")
    assert commit("id,annotator,label", "2,a,neg").counts.relabelled == 1


@pytest.mark.parametrize("later_commit", [False, True])
def test_a_mistaken_guideline_or_kind_leaves_no_trace(repo, commit, later_commit):
    commit("id,text,label", "1,one,", "2,two,neu")
    commit("id,annotator,label", "1,a,pos", guideline="g2", annotator_kind="model")
    if later_commit:
        commit("id,label", "2,pos")
    repo.revert("v2")
    commit("id,annotator,label", "1,b,pos", "1,c,pos", guideline="g1")
    commit("id,annotator,label", "1,a,neg", guideline="g2")
    assert repo.read()["label"][0] == "neg"
    assert [guideline.name for guideline in repo.guidelines()] == ["g1", "g2"]
    assert repo.verify(deep=True).ok


def test_an_alias_is_not_undone_by_a_revert(repo, commit):
    commit("id,annotator,label", "1,a,pos", "1,b,pos", "1,c,neg")
    repo.alias({"a": "b"})
    with pytest.raises(lineage.UsageError, match="--delete"):
        repo.revert("v2")
    commit("id,label", "1,neu")
    assert "aliases" in repo.revert(to="v1").warnings[0]
