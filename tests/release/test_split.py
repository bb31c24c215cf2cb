import itertools
import json

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import Levenshtein

import lineage
from lineage.errors import ConflictError, InputError, LockedError, NotFoundError, UsageError
from lineage.history.read import timeline
from lineage.release.splits import dealing, duplicates
from lineage.release.splits.dealing import FREE, dealt
from lineage.release.splits.strata import strata_of


def unlike(count, start=0):
    rng = np.random.default_rng(start)
    texts = ["".join(rng.choice(list("abcdefghijklmnop"), 20)) for _ in range(count)]
    numbers = range(start, start + count)
    labels = ["b" if n % 5 == 0 else "a" for n in numbers]
    return pl.DataFrame({"id": [f"r{n}" for n in numbers], "text": texts, "label": labels})


def rows(**texts):
    return pl.DataFrame({"id": list(texts), "text": list(texts.values())})


def values(repo, column="fold"):
    return dict(repo.read().select("id", column).rows())


def tally(strata, sides):
    return np.bincount(strata * (sides.max() + 1) + sides).reshape(-1, sides.max() + 1)


@pytest.mark.parametrize("shares", [[0.8, 0.2], [0.2] * 5, [1 / 7] * 7])
def test_lone_rows_are_shared_to_within_a_row(shares):
    shares = np.array(shares)
    for seed in range(10):
        strata = np.random.default_rng(seed).zipf(1.3, 400) % 90
        sides = dealt(np.arange(400), strata, np.full(400, FREE), shares, seed)
        for stratum in set(strata):
            held = np.bincount(sides[strata == stratum], minlength=len(shares))
            assert np.abs(held - held.sum() * shares).max() < 1
        assert np.abs(np.bincount(sides) - 400 * shares).max() < 2


@pytest.mark.parametrize("weighed", [50, 3000])
def test_units_stay_whole_and_balanced(monkeypatch, weighed):
    monkeypatch.setattr(dealing, "_WEIGHED", weighed)
    rng, shares = np.random.default_rng(0), np.array([0.8, 0.2])
    units = np.repeat(np.arange(1500), 1 + rng.geometric(0.2, 1500))
    strata = np.where(rng.random(len(units)) < 0.7, units % 7 % 4, rng.integers(4, size=len(units)))
    sides = dealt(units, strata, np.full(len(units), FREE), shares, 0)
    assert len(set(zip(units, sides, strict=True))) == 1500
    held = tally(strata, sides)
    assert held[:, 1] / held.sum(axis=1) == pytest.approx([0.2] * 4, abs=0.01)
    assert (dealt(units, strata, np.full(len(units), FREE), shares, 1) != sides).any()


def test_numbers_sets_and_spans_have_strata():
    numbers = pl.Series([str(n * 1.5) for n in range(100)] + [None])
    for kind in ("number", "class"):
        assert strata_of(numbers, kind).tolist() == [1 + n // 5 for n in range(100)] + [0]
    sets = pl.Series(['["a"]'] * 20 + ['["a","b"]'] * 20 + ['["a","z"]', '["b","z"]', "[]", None])
    strata = strata_of(sets, "set")
    assert (len(set(strata)), strata[40]) == (5, strata[41])
    spans = [json.dumps([{"start": n, "end": 9, "label": name}]) for n, name in enumerate("xyx")]
    assert strata_of(pl.Series([*spans, "[]"]), "spans").tolist() == [2, 3, 2, 1]


def test_chains_stay_together_in_any_row_order(tmp_path, monkeypatch):
    steps = ["".join("xy"[place < n] for place in range(20)) for n in range(0, 21, 4)]
    crowd = {f"c{n}": f"{'qr'[n % 2] * 5}{'s' * 14}{n % 10}{n // 10}" for n in range(16)}
    chain = {f"s{n}": text for n, text in enumerate(steps)}
    copies = rows(**chain, **crowd, upper=steps[0].upper() + " ", blank=" ")
    data = pl.concat([unlike(150), copies], how="diagonal")
    # The pairs between the crowd's two halves are the first to be dropped.
    monkeypatch.setattr(duplicates, "_MAX_PAIRS", 30)
    found = []
    for name, ordered in {"a": data, "b": data.sample(fraction=1, shuffle=True, seed=1)}.items():
        repo = lineage.open(tmp_path / name)
        repo.commit(ordered)
        result = repo.split(folds=3)
        found.append(values(repo))
    assert found[0] == found[1]
    assert (result.clustered, result.largest_cluster) == (23, 16)
    texts = {id: text.lower().strip() for id, text in copies.rows()}
    for one, other in itertools.combinations(texts, 2):
        if Levenshtein.normalized_distance(texts[one], texts[other]) < 0.3:
            assert found[0][one] == found[0][other]
    assert repo.verify(deep=True).problems == ()


def test_new_rows_follow_old_ones_and_bridges_are_reported(repo):
    ends = rows(left="a" * 20, right="a" * 12 + "b" * 8).with_columns(fold=pl.Series([1, 2]))
    repo.commit(ends.with_columns(user=pl.Series(["u1", None])))
    repo.commit(unlike(20))
    repo.split(folds=2, group_by="user")
    old = values(repo)
    assert (old["left"], old["right"], set(old.values())) == (1, 2, {1, 2})

    added = rows(between="a" * 15 + "b" * 5, copy="A" * 20, mate="other words", echo="other word")
    repo.commit(added.with_columns(user=pl.Series([None, None, "u1", None])), unlike(10, 20))
    result, now = repo.split(folds=2), values(repo)
    assert {id: now[id] for id in old} == old
    assert (now["mate"], now["echo"], now["copy"]) == (1, 1, now["between"])
    assert sorted(result.assignments.filter("bridge")["id"]) == ["between", "copy"]
    assert (result.assigned, result.joined, result.bridges) == (14, 4, 2)
    labelled = repo.read().drop_nulls("label").group_by("fold", "label").len()
    assert sorted(labelled["len"]) == [3, 3, 12, 12]
    assert repo.split(folds=2).version is None


def test_settings_are_remembered_and_never_silently_changed(cli, repo):
    repo.commit(unlike(50))
    first = cli.json("split --test 20% --seed 3 --threshold 0 -o sides.csv")
    assert [side["rows"] for side in first["sides"]] == [40, 10]
    assert pl.read_csv("sides.csv").columns == ["id", "split", "cluster", "bridge"]
    assert "with --seed 3, not with --seed 4" in cli("split --test 0.2 --seed 4", code=4).stderr
    assert "fold rows share" in " ".join(
        cli(
            ["split", "--folds", "4", "--threshold", "0", "--where", "split = 'train'"]
        ).stdout.split()
    )
    counts = repo.read().group_by("fold", "label").len()
    assert sorted(counts["len"]) == [2] * 5 + [8] * 5
    assert "train" not in max((repo.path / "manifests").iterdir()).read_text()
    with pytest.raises(ConflictError, match="with --where"):
        repo.split(folds=4)

    before = values(repo, "split")
    assert repo.split(test=0.5, threshold=0, redo=True, dry_run=True).sides[1].rows == 25
    assert values(repo, "split") == before
    repo.split(test=0.5, threshold=0, redo=True)
    repo.revert("HEAD")
    assert repo.split(test=0.2).settings.seed == 3


def test_a_column_that_the_user_brought_is_respected(repo):
    brought = pl.Series(["train"] * 6 + ["test", "dev"])
    repo.commit(unlike(8).with_columns(split=brought, fold=pl.Series(list("01201201"))))
    kept = repo.split(test=0.2)
    assert kept.version is None
    assert "--redo" in kept.warnings[0]
    with pytest.raises(ConflictError, match="not 5 folds"):
        repo.split(folds=5)
    repo.commit(unlike(13, 8), rows(twin=unlike(8)["text"][7]))
    assert [(s.value, s.new) for s in repo.split(test=0.2, threshold=0).sides] == [
        ("train", 10),
        ("test", 3),
        ("dev", 1),
    ]


def test_a_locked_side_takes_no_rows(repo, monkeypatch):
    monkeypatch.setattr(timeline, "_FEW_IDS", 0)
    repo.commit(unlike(20))
    repo.split(test=0.25, threshold=0)
    repo.lock("test")
    with pytest.raises(LockedError):
        repo.split(test=0.25, seed=1, threshold=0, redo=True)
    leaked = repo.read().filter(split="test")["text"][0]
    repo.commit(unlike(10, 20), rows(twin=leaked))
    result = repo.split(test=0.25)
    assert ([side.new for side in result.sides], result.held_back) == ([10, 0], 1)
    repo.split(test=0.25, override_lock="a late copy")
    assert values(repo, "split")["twin"] == "test"


def test_settings_outlive_a_merge_of_rows_that_have_no_value(repo):
    repo.commit(unlike(6))
    repo.branch("more")
    repo.split(folds=2, seed=7, threshold=0)
    repo.switch("more")
    repo.commit(unlike(2, 6))
    repo.switch("main")
    repo.merge("more")
    result = repo.split(folds=2)
    assert (result.settings.seed, result.assigned) == (7, 2)


def test_a_giant_cluster_is_reported(repo):
    repo.commit(rows(**{f"t{n}": f"order number {n} is late" for n in range(40)}))
    with pytest.raises(InputError, match="into 1 cluster"):
        repo.split(folds=2)
    repo.commit(unlike(10))
    assert "as many as 40 rows (80.0%)" in repo.split(folds=2, dry_run=True).warnings[0]
    assert repo.split(folds=2, threshold=0, dry_run=True).warnings == ()
    assert repo.split(test=0.001).sides[1].rows == 1


def test_settings_that_make_no_sense(repo, commit):
    commit("id,label", "1,a", "2,b")
    wrong = [{}, {"folds": 1}, {"test": 20}, {"test": float("nan")}, {"folds": 2, "test": 0.5}]
    for settings in [*wrong, {"folds": 2, "seed": -1}, {"folds": 2, "threshold": 1}]:
        with pytest.raises(UsageError):
            repo.split(**settings)
    with pytest.raises(NotFoundError, match="no column 'user'"):
        repo.split(folds=2, group_by="user")
    with pytest.raises(InputError, match="2 rows cannot fill 3 folds"):
        repo.split(folds=3)
    assert repo.split(folds=np.int64(2), threshold=0).assigned == 2
    assert repo.split(folds=2, threshold=0.0, task="Label").version is None
