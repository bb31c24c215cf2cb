from collections import Counter

import numpy as np
import polars as pl
import pytest

import lineage
from lineage.release.stats.weights import balancing_weights

approx = pytest.approx
ROWS = 200


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "id": [f"r{n}" for n in range(ROWS)],
            "text": ["é" * n for n in random.integers(1, 50, ROWS)],
            "label": random.choice(["a", "a", "b", None], ROWS).tolist(),
            "toxic": random.integers(0, 11, ROWS) / 10,
            "amount": random.normal(5, 2, ROWS),
            "tags": random.choice(['["x"]', '["x","y"]', "[]"], ROWS),
            "lang": random.choice(["en", "en", "bn", None], ROWS).tolist(),
            "men": random.choice([0, 0.4, 0.5], ROWS),
            "women": random.choice([0, 0, 1.0], ROWS),
        }
    )


@pytest.fixture(scope="module")
def store(tmp_path_factory, rows):
    repo = lineage.open(tmp_path_factory.mktemp("store"), author="lead")
    repo.commit(rows, label=["label", "toxic", "amount", "tags"])
    return repo


def classes(summary):
    return {each.label: each.rows for each in summary.classes}


def test_each_subgroup_is_counted_like_its_rows_alone(store, rows):
    stats = store.stats(by="lang")
    assert [each.name for each in stats.subgroups] == ["lang=bn", "lang=en", "no lang"]
    parts = [(each, rows.filter(pl.col("lang").eq_missing(each.value))) for each in stats.subgroups]
    for summary, own in [(stats, rows), *parts]:
        assert classes(summary) == Counter(own["label"].drop_nulls())
        assert sum(each.share for each in summary.classes) == approx(1)
        assert summary.filled == {name: own[name].count() for name in rows.columns[1:]}
        lengths = [len(text) for text in own["text"]]
        expected = [len(lengths), np.mean(lengths), *np.percentile(lengths, [0, 5, 50, 95, 100])]
        assert list(vars(summary.lengths["text"]).values()) == approx(expected)
    assert classes(store.stats(where="lang = 'bn'")) == classes(stats.subgroups[0])


def test_fractions_numbers_sets_and_identities(store, rows):
    toxic = store.stats(task="toxic", by=["men", "women"])
    assert classes(toxic)["1"] == (rows["toxic"] >= 0.5).sum()
    assert [g.rows for g in toxic.subgroups] == [(rows[n] >= 0.5).sum() for n in ("men", "women")]
    amount = store.stats(task="amount")
    assert (amount.classes, amount.values.mean) == ((), approx(rows["amount"].mean()))
    tags = classes(store.stats(task="tags"))
    assert tags == {name: rows["tags"].str.contains(name).sum() for name in "xy"}


def test_between_versions(cli, commit):
    commit("id,text", "1,one", "2,two", "3,three")
    votes = ["1,ann1,a", "1,ann2,a", "2,ann1,a", "3,ann1,a", "3,ann2,b"]
    commit("id,annotator,label", *votes, guideline="g1")
    commit("id,label,lang", "3,b,en", guideline="g2")
    commit("id,text", "1,edited")
    now = cli.json("stats v2 v4 --by lang")
    assert (now["before"]["statuses"], now["statuses"], now["stale"]) == (
        {"voted": 2, "tied": 1},
        {"voted": 2, "set": 1},
        1,
    )
    assert (now["guidelines"], now["class_shift"]) == ({"g1": 2, "g2": 1}, approx(1 / 3))
    assert (now["votes"]["mean"], now["lengths"]["text"]["max"]) == (approx(5 / 3), 6)
    assert cli.json("stats v1")["task"] is None
    assert cli.json("stats --where false")["lengths"] == {"text": None}
    assert "v1: 3 rows, no labels" in cli("stats v1 v4 --by lang -o figures.csv").stdout
    assert ("v4", "lang=en", "class_rows", "b", 1) in pl.read_csv("figures.csv").rows()
    assert "'lang'" in cli("stats --by nope", code=1).stderr


def weighted(store, rows, task, by):
    catalog, commit = store._at("HEAD")
    weights = balancing_weights(catalog, commit, catalog.tasks[task], by, rows["id"])
    assert weights["id"].equals(rows["id"])
    assert weights["weight"].mean() == approx(1)
    return rows.with_columns(weights["weight"])


@pytest.mark.parametrize("by", [[], ["lang"], ["lang", "men"]])
def test_weights_balance_every_cell(store, rows, by):
    rows = weighted(store, rows.reverse().head(150), "label", by)
    assert rows["weight"].is_null().equals(rows["label"].is_null())
    cells = rows.with_columns(pl.col("men") >= 0.5).drop_nulls("label").group_by("label", *by)
    totals = cells.agg(pl.sum("weight"))["weight"]
    assert totals.min() == approx(totals.max())


def test_a_row_with_two_identities_is_shared_between_them(repo, commit):
    commit("id,label,men,women", "1,a,1,0", "2,a,0.6,0.5", "3,a,0,0.1")
    rows = weighted(repo, pl.DataFrame({"id": ["1", "2", "3"]}), "label", ["men", "women"])
    assert rows["weight"].to_list() == approx([2 / 3, 1 / 3 + 1, 1])


def test_two_spellings_of_a_class_are_weighed_as_one(repo, commit):
    commit("id,text,label", "1,a,1", "2,b,1.0", "3,c,1", "4,d,0")
    repo.export("w.csv", weights=True)
    assert pl.read_csv("w.csv")["weight"].to_list() == pytest.approx([2 / 3] * 3 + [2])


def test_numbers_have_no_classes_to_balance(store, rows):
    with pytest.raises(lineage.UsageError, match="no classes"):
        weighted(store, rows, "amount", [])
    totals = weighted(store, rows, "amount", ["lang"]).group_by("lang").agg(pl.sum("weight"))
    assert totals["weight"].to_list() == approx([ROWS / 3] * 3)
