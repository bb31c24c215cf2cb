"""The kind `ranking`, against plain arithmetic."""

import json
import random
from itertools import combinations, permutations

import numpy as np
import polars as pl
import pytest
from scipy.stats import kendalltau, somersd

import lineage
from lineage import InputError
from tests.plain_model.labels import mean_rank


def labels(repo):
    return dict(repo.sql("SELECT id, label FROM dataset").rows())


def typed(places):
    return " > ".join(map(" = ".join, places))


def drawn(rng, items):
    """Places such as `["b", "ac"]`, in which each letter is an item."""
    return "".join(item + rng.choice([" ", " ", ""]) for item in items).split()


def place_of(item, places):
    return next(number for number, place in enumerate(places) if item in place)


def commit_votes(repo, votes):
    lines = [(id, id, f"a{n}", typed(v)) for id in votes for n, v in enumerate(votes[id])]
    repo.init(kind="ranking")
    repo.commit(pl.DataFrame(lines, ["id", "text", "annotator", "label"], orient="row"))


@pytest.mark.parametrize("cell", ["b > a > c", "B>A>c", '["b","a","c"]', "[b, a, c]", "b, a, c"])
def test_a_ranking_keeps_its_order(repo, cli, cell):
    repo.init(kind="ranking", labels=["a", "b", "c"])
    repo.commit(pl.DataFrame({"id": ["1"], "text": ["t"], "label": [cell]}))
    assert json.loads(cli("export --format jsonl").stdout)["label"] == ["b", "a", "c"]


@pytest.mark.parametrize(
    ("cell", "why"),
    [
        ("a >= b", "not a ranking"),
        ("a < b", "best to worst"),
        ("a > A", "twice"),
        ("a > d", "nearest"),
    ],
)
def test_what_is_no_ranking_is_refused(repo, commit, cell, why):
    repo.init(kind="ranking", labels=["a", "b", "c"])
    with pytest.raises(InputError, match=f"line 2.*{why}"):
        commit("id,text,label", f"1,t,{cell}")


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("label", ["b > a > c", "a > c > b", "c > b > a"], "ranking"),
        ("label", ['["b","a","c"]', '["a","b","c"]'], "ranking"),
        ("ranking", ['["m1","m2"]', '["m4","m3"]'], "ranking"),
        ("ranking", ["[2,1,3]", "[1,2,3]"], "ranking"),
        ("label", ["Home > Kitchen > Kettles", "Home > Garden", "Toys > Garden"], "class"),
        ("label", [">50K", "<=50K"], "class"),
        ("label", ["A>G", "G>A", "C>T", "T>C", "A>C", "C>G"], "class"),
        ("label", ["a > b = c", "c > b > a", "a > b > c"], "ranking"),
        ("label", ['[["a","b"],"c"]', '["c","b","a"]', '["a",["b","c"]]'], "ranking"),
        ("label", ["A>B", "A=B", "B>A", "A>>B"], "class"),
        ("rank", ["1", "2", "3"], "class"),
        ("label", ['["b","a"]', '["c"]', '["a","d"]'], "set"),
    ],
)
def test_which_first_labels_are_rankings(repo, name, cells, kind):
    repo.commit(pl.DataFrame({"text": list("uvwxyz"[: len(cells)]), name: cells}), label=name)
    assert repo.init().kind == kind


def test_votes_give_the_order_of_the_mean_ranks(repo):
    rng = random.Random(0)
    votes = {
        f"r{n}": [drawn(rng, rng.sample("abcd", k)) for k in rng.choices([1, 2, 4, 4], k=n % 5 + 1)]
        for n in range(200)
    }
    commit_votes(repo, votes)

    def expected(given):
        places, _ = mean_rank(given)
        return places and [list(place) if place[1:] else place for place in places]

    found = {id: label and json.loads(label) for id, label in labels(repo).items()}
    assert found == {id: expected(given) for id, given in votes.items()}
    assert 0 < list(found.values()).count(None) < 100
    assert repo.verify(deep=True).ok


def test_agreement_is_alpha_by_kendalls_distance(repo):
    rng = random.Random(1)
    votes = {
        f"r{n}": [
            drawn(rng, sorted("abcd", key=lambda x: ord(x) * side + rng.gauss(0, 1))) for _ in "xyz"
        ]
        for n, side in enumerate([1, -1] * 15)
    }
    commit_votes(repo, votes)

    def distance(one, other):
        signs = [
            [np.sign(place_of(a, each) - place_of(b, each)) for a, b in combinations("abcd", 2)]
            for each in (one, other)
        ]
        return np.abs(np.subtract(*signs)).mean() / 2

    def mean_distance(given):
        pairs = list(permutations(given, 2))
        return sum(distance(*pair) for pair in pairs) / len(pairs)

    observed = sum(map(mean_distance, votes.values())) / len(votes)
    expected = mean_distance([vote for given in votes.values() for vote in given])
    report = repo.agreement()
    assert (report.level, report.alpha) == ("kendall", pytest.approx(1 - observed / expected))
    assert report.fleiss is None and not report.classes


def test_predictions_get_kendalls_tau(repo):
    rng = random.Random(2)
    true, said = ({f"r{n}": rng.sample("abc", 3) for n in range(40)} for _ in range(2))
    commit_votes(repo, {id: [order] for id, order in true.items()})
    taus = [kendalltau(range(3), list(map(said[id].index, true[id]))).statistic for id in true]
    metrics = repo.evaluate({id: " > ".join(order).upper() for id, order in said.items()}).metrics
    assert metrics == pytest.approx(
        {
            "exact_match": sum(true[id] == said[id] for id in true) / 40,
            "top_1": sum(true[id][0] == said[id][0] for id in true) / 40,
            "kendall_tau": sum(taus) / 40,
        }
    )


def test_pairs_that_a_label_has_level_are_not_scored(repo):
    commit_votes(repo, {"1": [["ab", "c", "d"]], "2": [["a", "bcd"]]})
    metrics = repo.evaluate({"1": "b > c = a > d", "2": "a > d = b = c"}).metrics
    tau = somersd([0, 0, 1, 2], [1, 0, 1, 2]).statistic
    expected = {"exact_match": 0.5, "top_1": 1, "kendall_tau": (tau + 1) / 2}
    assert metrics == pytest.approx(expected)


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet", "huggingface"])
def test_level_items_come_back(repo, tmp_path, format):
    cells = ["c = a > b", "b > c > a", '["x = 1", ["[a]", "b\\""]]']
    repo.init(kind="ranking")
    repo.commit(pl.DataFrame({"id": [*"123"], "text": [*"xyz"], "label": cells}))
    assert json.loads(labels(repo)["1"]) == [["a", "c"], "b"]
    assert json.loads(labels(repo)["3"]) == ["x = 1", ["[a]", 'b"']]
    repo.export(out := tmp_path / f"out.{format}", format=format)
    other = lineage.open(tmp_path / "other")
    other.init(kind="ranking")
    other.commit(out)
    assert labels(other) == labels(repo)


def test_a_remap_keeps_level_items(repo):
    commit_votes(repo, {"1": [["ab", "c"]], "2": [["c", "a", "b"]]})
    repo.remap({"a": "c"})
    assert labels(repo) == {"1": '[["b","c"]]', "2": '["c","b"]'}
