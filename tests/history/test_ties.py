"""A tied row has no label, whatever the order of commits. Those of format 1 keep theirs."""

import json
import random
import shutil
from collections import Counter
from itertools import permutations

import polars as pl
import pytest

import lineage
from lineage.history.write import old_labels
from lineage.store import manifests
from lineage.store.store import Store
from tests.support import ROOT

FROZEN = ROOT / "tests/frozen/format-1-ties"
EXPECTED = json.loads((FROZEN / "expected.json").read_text())
VOTES = "id,annotator,label"
AT_V3 = ["neg", "pos", "pos", "pos", "neg"]


def format_of(repo):
    return manifests.format_of(Store(repo.path).catalog().published.values())


def labels(repo):
    assert repo.verify(deep=True).ok
    return repo.read()["label"].to_list()


@pytest.mark.parametrize("seed", range(3))
def test_returned_sheets_give_one_result_in_any_order(tmp_path, write, seed):
    rng, ids = random.Random(seed), [str(n) for n in range(30)]
    votes = {name: {id: rng.choice("xyz") for id in rng.sample(ids, 22)} for name in "abc"}
    sheets = [
        write(f"{name}.csv", "\n".join([VOTES, *(f"{id},{name},{x}" for id, x in own.items())]))
        for name, own in votes.items()
    ]
    expected = []
    for id in ids:
        cast = {name: own[id] for name, own in votes.items() if id in own}
        tally = Counter(cast.values())
        leaders = [label for label, n in tally.items() if n == max(tally.values())]
        label = leaders[0] if len(leaders) == 1 else None
        expected.append((label, ", ".join(n for n in cast if label in (None, cast[n])) or None))
    assert any(label is None and names for label, names in expected)

    hashes = set()
    for n, order in enumerate(permutations(sheets)):
        repo = lineage.open(tmp_path / str(n))
        repo.commit(pl.DataFrame({"id": ids, "text": [f"text {id}" for id in ids]}))
        cut = n % 3
        for part in (
            [order] if n == 0 else [*([sheet] for sheet in order[: cut + 1]), order[cut + 1 :]]
        ):
            if part:
                repo.commit(list(part))
        assert repo.sql("SELECT label, annotator FROM row_status").rows() == expected
        assert repo.verify(deep=True).ok
        hashes.add(repo.hash().dataset_hash)
    assert len(hashes) == 1


def test_only_a_tie_that_format_1_would_label_needs_format_2(repo, commit):
    commit(VOTES, "1,a,pos", "1,b,neg", "2,a,pos")
    commit(VOTES, "2,b,pos")
    assert (labels(repo), format_of(repo)) == ([None, "pos"], 1)
    commit(VOTES, "1,b,neg", confirm=True)
    assert (labels(repo), format_of(repo)) == ([None, "pos"], 2)


@pytest.fixture
def old(repo):
    """The rows 1 and 2 are tied from v2 on, 5 at v2 alone, and 4 on the branch `side`."""
    shutil.copytree(FROZEN / "store", repo.path)
    return repo


def test_old_versions_keep_their_labels_and_hashes(old):
    for version, known in EXPECTED.items():
        assert old.read(version)["label"].to_list() == known["labels"]
        assert old.hash(version).dataset_hash == known["dataset_hash"]
    assert labels(old) == AT_V3


def test_an_old_tie_outlasts_all_that_leaves_its_votes_alone(old, commit):
    commit("id,note", "1,checked")
    commit("id,text", "1,one!")
    commit("id,topic", "1,sport", label="topic", task="topic")
    commit(VOTES, "1,bot,pos", annotator_kind="model")
    old.alias({"b": "bee"})
    assert (labels(old), format_of(old)) == (AT_V3, 1)
    state = "SELECT status, stale FROM row_status WHERE id = '1' AND task = 'label'"
    assert old.sql(state).row(0) == ("tied", True)


def test_a_new_vote_ends_an_old_tie_and_its_revert_brings_it_back(old, commit):
    commit(VOTES, "1,b,neg", "2,c,pos", "2,d,neg", confirm=True)
    assert labels(old) == [None, None, "pos", "pos", "neg"]
    old.revert()
    assert labels(old) == AT_V3
    old.revert(to="v2")
    assert old.hash().dataset_hash == EXPECTED["v2"]["dataset_hash"]
    assert old.verify(deep=True).ok


def test_old_votes_that_come_to_tie_give_no_label(old):
    old.withdraw("a", reason="random")
    old.revert()
    assert labels(old) == AT_V3
    old.alias({"c": "b"})
    assert labels(old) == ["neg", "pos", "pos", "pos", None]


def test_old_ties_of_both_sides_pass_through_a_merge_and_a_pull(old, commit):
    old.add_remote("origin", "shared")
    old.push()
    other = lineage.clone("shared", "other")
    other.commit(pl.DataFrame({"id": ["1", "4"], "note": ["x", "y"]}))
    other.push()
    old.merge("side")
    old.pull()
    old.push()
    other.pull()
    assert labels(old) == labels(other) == ["neg", "pos", "pos", "neg", "neg"]
    assert format_of(other) == 1


def test_a_line_that_names_the_wrong_rules_is_found(repo, commit, monkeypatch):
    def unmarked(*given, resolve=old_labels.resolve_next):
        return resolve(*given).with_columns(rules=pl.lit(None))

    monkeypatch.setattr(old_labels, "resolve_next", unmarked)
    commit(VOTES, "1,a,pos")
    commit(VOTES, "1,b,neg")
    assert "do not follow" in repo.verify(deep=True).problems[0].problem


@pytest.mark.parametrize("name", ["rows.csv", "rows.xlsx"])
@pytest.mark.parametrize("snapshot", [False, True])
def test_an_export_with_old_ties_commits_back_as_no_change(old, name, snapshot):
    old.export(name)
    assert old.commit(name, snapshot=snapshot).version is None
