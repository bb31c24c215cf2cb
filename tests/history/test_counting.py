"""Sets and spans are counted by part, and a scale by its median. Format 1's rows keep theirs."""

import json
import random
import shutil
from functools import partial

import polars as pl
import pytest

from lineage.errors import UsageError
from tests.history.test_ties import VOTES, format_of
from tests.plain_model.labels import by_part, commonest, median
from tests.support import ROOT

FROZEN = ROOT / "tests/frozen/format-1-whole-labels"
SCALE = ["low", "mid", "high", "top"]
SPANS = [(0, 3, "A"), (0, 3, 'é"'), (0, 7, "A"), (10, 12, "B")]


def states(repo, task="label"):
    assert repo.verify(deep=True).ok
    return repo.sql(f"SELECT label, status FROM row_status WHERE task = '{task}'").rows()


def read(label, kind):
    if label is None or kind == "ordinal":
        return label
    parts = json.loads(label)
    return frozenset(p if kind == "set" else (p["start"], p["end"], p["label"]) for p in parts)


@pytest.mark.parametrize("kind", ["set", "spans", "ordinal"])
def test_votes_in_several_commits_give_what_the_plain_model_does(repo, kind):
    rng, ids = random.Random(kind), [str(n) for n in range(150)]
    repo.init(kind=kind, labels=SCALE if kind == "ordinal" else None)
    repo.commit(pl.DataFrame({"id": ids, "text": [f"one two three {id}" for id in ids]}))
    count = partial(median, scale=SCALE) if kind == "ordinal" else by_part
    cast = {id: {} for id in ids}
    for _ in range(3):
        lines = []
        for id in ids:
            for name in rng.sample("abcdef", rng.randint(1, 2)):
                parts = [p for p in (SPANS if kind == "spans" else "xyz") if rng.random() < 0.35]
                label = rng.choice(SCALE) if kind == "ordinal" else json.dumps(parts)
                cast[id][name] = label if kind == "ordinal" else frozenset(parts)
                lines.append((id, name, label))
        repo.commit(pl.DataFrame(lines, ["id", "annotator", "label"], orient="row"), confirm=True)
        found = [(read(label, kind), status) for label, status in states(repo)]
        assert found == [count(list(cast[id].values())) for id in ids]
    assert found != [commonest(list(cast[id].values())) for id in ids]


def test_three_different_sets_are_a_tie_and_a_level_member_is_reviewed(repo, commit):
    repo.init(kind="set")
    commit(VOTES, "1,a,x", "1,b,y", "1,c,z", "2,a,x", "2,b,x")
    assert (states(repo), format_of(repo)) == ([(None, "tied"), ('["x"]', "voted")], 1)
    commit(VOTES, '2,b,"[""x"", ""y""]"')
    assert (states(repo)[1], format_of(repo)) == (('["x"]', "tied"), 2)
    assert repo.review().sheet["review_disputed"].to_list()[1] == "y: 1 of 2"
    repo.export("rows.csv")
    assert repo.commit("rows.csv").version is None
    assert repo.review().write("sheet.csv") == ()
    filled = pl.read_csv("sheet.csv", infer_schema=False).with_columns(label=pl.lit("y"))
    repo.commit(filled, adjudicate=True)
    assert repo.read().columns == ["id", "label"]


def test_a_median_follows_the_kind_and_the_order(repo, commit, cli):
    commit(VOTES, "1,a,1", "1,b,3", "1,c,10", "2,a,x", "2,b,y", "2,c,z")
    assert states(repo) == [(None, "tied")] * 2
    assert "again as v2: 1 relabelled" in cli("init --kind ordinal").stdout
    assert states(repo) == [("3", "voted"), (None, "tied")]
    with pytest.raises(UsageError, match="new scale"):
        repo.revert()
    repo.init(labels=["3", "1", "10", "x", "z", "y"])
    repo.alias({"a": "ann"})
    assert states(repo) == [("1", "voted"), ("z", "voted")]
    repo.init(kind="class")
    assert states(repo) == [(None, "tied")] * 2
    assert repo.read("v2")["label"].to_list() == [3, None]


def test_a_revert_does_not_mistake_a_later_tie_for_an_old_one(repo, commit):
    repo.init(kind="set")
    commit(VOTES, "1,a,x", "1,b,x|y", "1,c,x|z", label_separator="|")
    before = states(repo)
    commit(VOTES, "1,b,y", "1,c,z")
    assert states(repo) == [(None, "tied")] != before
    repo.revert()
    assert states(repo) == before


@pytest.fixture
def old(repo):
    """score: 1,3,5; 1,1,3,4,5; and the same with its 5 changed to 2 at v5.

    Row 1 also has the topics {x}, {x,y} and {x,z}, and two votes that share one of two names.
    """
    shutil.copytree(FROZEN / "store", repo.path)
    return repo


def labels(repo):
    assert repo.verify(deep=True).ok
    rows = repo.read().sort("id")
    return rows["score"].cast(str).to_list(), rows["topics"].count(), rows["names"].count()


def test_old_rows_outlast_all_that_leaves_their_votes_alone(old, commit):
    for version, known in json.loads((FROZEN / "expected.json").read_text()).items():
        assert old.hash(version).dataset_hash == known
    old.branch("side")
    commit("id,note", "1,checked")
    old.switch("side")
    commit("id,text", "1,Ann met Bob!", "2,Bob met Ann!", "3,Ann saw Bob!")
    old.switch("main")
    old.merge("side")
    old.alias({"a": "ann"})
    old.init("score", labels=list("123456"))
    assert (labels(old), format_of(old)) == (([None, "1", "1"], 0, 0), 1)


def test_a_new_vote_or_a_new_order_brings_the_new_rules(old, commit):
    commit("id,annotator,score", "2,e,4", label="score", task="score")
    commit("id,annotator,topics", "1,d,x", label="topics", task="topics")
    assert (labels(old), format_of(old)) == (([None, "3", "1"], 1, 0), 2)
    old.revert(to="v5")
    assert old.hash().dataset_hash == old.hash("v5").dataset_hash
    old.init("score", labels=list("54321"))
    commit("id,text", "1,edited", "2,edited too", update_text=True)
    assert labels(old) == (["3", "3", "2"], 0, 0)


@pytest.fixture
def late(repo):
    """Row 1 got a 1, and later 3 and 5. Row 2 got 1 and 2, and later a 5, which won the tie.

    Before that 5, the branch `side` changed row 2's 1 to 3.
    """
    shutil.copytree(ROOT / "tests/frozen/format-1-late-votes/store", repo.path)
    return repo


def test_an_old_tie_of_votes_from_several_commits_stays_a_tie(late, commit):
    before = late.hash().dataset_hash
    commit("id,text", "1,Ann met Bob!")
    assert (late.read()["label"].to_list(), format_of(late)) == ([None, 5], 1)
    late.revert()
    late.withdraw("a", reason="random")
    late.revert()
    assert late.hash().dataset_hash == before
    assert late.verify(deep=True).ok


def test_votes_that_first_meet_in_a_merge_get_the_new_rules(late):
    late.merge("side")
    assert late.read()["label"].to_list() == [None, 3]
    assert late.verify(deep=True).ok
