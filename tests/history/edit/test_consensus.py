"""How long a consensus stands."""

import polars as pl
import pytest

from lineage.history.edit.consensus import commit_consensus
from lineage.model.columns import Task

VOTES = "id,annotator,label"


def agree(repo, method="m", **labels):
    frame = pl.DataFrame({"id": list(labels), "label": list(labels.values())})
    return repo._write(lambda t: commit_consensus(t, Task(), frame, method, {}), None, False)


def state(repo):
    (now,) = repo.blame("x").labels
    return now.label, now.status


@pytest.fixture(autouse=True)
def outvoted(repo, commit):
    commit("id,text,annotator,label", "x,one,a,pos", "x,one,b,neg", "x,one,c,neg", guideline="g1")
    assert agree(repo, x="pos").counts.relabelled == 1


def test_it_names_its_method_and_is_not_committed_twice(repo):
    changes = repo.diff("v1", "v2").changes
    assert changes["new", "annotator", "guideline"].rows() == [("pos", "m", "g1")]
    assert repo.sql("SELECT status, votes, agreeing FROM row_status").rows() == [
        ("consensus", 3, 1)
    ]
    assert agree(repo, x="pos").version is None
    assert agree(repo, "other", x="pos").counts.confirmed == 1


def test_it_lapses_when_the_counted_votes_change_and_returns_on_a_revert(repo, commit):
    commit(VOTES, "x,d,neg")
    assert state(repo) == ("neg", "voted")
    repo.revert()
    assert state(repo) == ("pos", "consensus")
    assert "consensus" in repo.withdraw("b", reason="random").notes[0]
    assert state(repo) == (None, "tied")
    assert repo.verify(deep=True).ok


def test_it_outlasts_what_leaves_the_counted_votes_alone(repo, commit):
    commit(VOTES, "x,bot,neg", annotator_kind="model")
    commit(VOTES, "x,a,pos", confirm=True)
    commit("id,text", "x,uno")
    repo.alias({"a": "ann1"})
    assert state(repo) == ("pos", "consensus")
    assert repo.blame("x").labels[0].stale


def test_a_set_ends_it_and_an_adjudication_is_left_alone(repo, commit):
    commit("id,label", "x,neu")
    assert agree(repo, x="pos").version is None
    commit(VOTES, "x,a,pos", "x,b,neg", "x,c,neg", confirm=True)
    assert state(repo) == ("neg", "voted")
    commit("id,label", "x,neu", adjudicate=True)
    assert agree(repo, x="pos").version is None
    assert state(repo) == ("neu", "adjudicated")
