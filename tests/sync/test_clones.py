"""Clones that work apart and exchange everything in a random order."""

import os
import random

import polars as pl
import pytest

import lineage

IDS = ["1", "2", "3", "4", "5"]
SEEDS = range(int(os.environ.get("LINEAGE_TEST_SEEDS", 2)))


def work(rng, repo, cast):
    present = repo.read()["id"].to_list()
    kind = rng.choice(["votes", "votes", "labels", "decisions", "rows", "snapshot", "revert"])
    ids = rng.sample(present, min(2, len(present)))
    labels = rng.choices(["pos", "neg", "neu"], k=len(ids))
    if kind == "revert" and len(repo.log()) > 1:
        repo.revert(rng.choice(repo.log()[:-1]).version)
    elif kind in ("rows", "snapshot", "revert") or not ids:
        ids = rng.sample(IDS, 4 if kind == "snapshot" else 2)
        cells = {name: rng.choices("aab", k=len(ids)) for name in ("text", "note", "label")}
        repo.commit(pl.DataFrame({"id": ids, **cells}), snapshot=kind == "snapshot")
    else:
        voter = f"ann{len(cast)}" if kind == "votes" else None
        cast.update((id, voter) for id in ids if voter)
        repo.commit(
            pl.DataFrame({"id": ids, "label": labels}),
            annotator=voter,
            adjudicate=kind == "decisions",
            guideline=rng.choice([None, "g1", "g2"]),
        )


def table(repo, version):
    return {row.pop("id"): row for row in repo.read(version).to_dicts()}


def plain_changes(old, new):
    cells = {
        (id, column, old[id].get(column), new[id].get(column))
        for id in old.keys() & new.keys()
        for column in ("text", "note", "label")
        if old[id].get(column) != new[id].get(column)
    }
    cells |= {(id, None, old[id].get("label"), None) for id in old.keys() - new.keys()}
    return cells | {(id, None, None, new[id].get("label")) for id in new.keys() - old.keys()}


@pytest.mark.parametrize("seed", SEEDS)
def test_they_end_with_one_hash_and_lose_nothing(repo, commit, seed):
    rng, cast, pushed = random.Random(seed), set(), {}
    commit("id,text,note,label", "1,a,a,pos", "2,a,a,", "3,b,,neg")
    repo.add_remote("origin", "shared")
    repo.push()
    clones = [repo, lineage.clone("shared", "second"), lineage.clone("shared", "third")]

    def exchange(clone, push=True):
        clone.pull(prefer=rng.choice(["ours", "theirs"]))
        if push:
            clone.push()
            for version in clone.log():
                assert pushed.setdefault(version.version, version.commit) == version.commit

    for _ in range(10):
        work(rng, clone := rng.choice(clones), cast)
        if rng.random() < 0.4:
            exchange(clone, push=rng.random() < 0.6)
    for clone in (*clones, *clones):
        exchange(clone)

    assert len({clone.hash(clone.read()).dataset_hash for clone in clones}) == 1
    assert repo.hash(repo.read()).dataset_hash == repo.hash().dataset_hash
    stored = repo.sql("SELECT id, annotator FROM label_events WHERE kind = 'vote'").rows()
    assert sorted(stored) == sorted(cast)
    assert repo.verify(deep=True).problems == ()
    for _ in range(3):
        old, new = rng.choices(list(pushed), k=2)
        changes = repo.diff(old, new).changes
        expected = plain_changes(table(repo, old), table(repo, new))
        assert set(changes["id", "column", "old", "new"].rows()) == expected
    assert repo.sql(f"FROM changes('{old}', '{new}')").equals(changes)
    assert repo.sql(f"FROM dataset_at('{old}')").equals(repo.read(old))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_merge_gives_the_same_in_either_direction(repo, commit, seed):
    rng = random.Random(seed)
    commit("id,text,note,label", "1,a,a,pos", "2,a,a,", "3,b,,neg")
    repo.branch("other")
    other = lineage.open(repo.path, branch="other")
    for _ in range(2):
        for branch in rng.choices([repo, other], k=4):
            work(rng, branch, set())
        heads = repo.show().commit, other.show().commit
        repo.merge(heads[1], prefer="ours")
        other.merge(heads[0], prefer="theirs")
        assert repo.hash().dataset_hash == other.hash().dataset_hash
    assert repo.verify(deep=True).problems == ()
