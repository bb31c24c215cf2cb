"""The kind `ranking`, against plain arithmetic."""

import json
import random
from fractions import Fraction
from itertools import combinations, permutations

import polars as pl
import pytest
from scipy.stats import kendalltau

from lineage import InputError


def labels(repo):
    return dict(repo.sql("SELECT id, label FROM dataset").rows())


def commit_votes(repo, votes):
    lines = [(id, id, f"a{n}", " > ".join(v)) for id in votes for n, v in enumerate(votes[id])]
    repo.init(kind="ranking")
    repo.commit(pl.DataFrame(lines, ["id", "text", "annotator", "label"], orient="row"))


@pytest.mark.parametrize("cell", ["b > a > c", "B>A>c", '["b","a","c"]', "[b, a, c]", "b, a, c"])
def test_a_ranking_keeps_its_order(repo, cli, cell):
    repo.init(kind="ranking", labels=["a", "b", "c"])
    repo.commit(pl.DataFrame({"id": ["1"], "text": ["t"], "label": [cell]}))
    assert json.loads(cli("export --format jsonl").stdout)["label"] == ["b", "a", "c"]


@pytest.mark.parametrize(
    ("cell", "why"),
    [("a > b = c", "level"), ("a < b", "best to worst"), ("a > A", "twice"), ("a > d", "nearest")],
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
        ("label", ["a > b = c", "c > b > a", "a > b > c"], "class"),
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
        f"r{n}": [rng.sample("abcd", rng.choice([1, 2, 4, 4])) for _ in range(rng.randint(1, 5))]
        for n in range(200)
    }
    commit_votes(repo, votes)

    def expected(given):
        items = {item for vote in given for item in vote}

        def rank(item, vote):
            rest = range(len(vote), len(items))
            return vote.index(item) if item in vote else Fraction(sum(rest), len(rest))

        totals = {item: sum(rank(item, vote) for vote in given) for item in items}
        return sorted(items, key=totals.get) if len({*totals.values()}) == len(items) else None

    found = {id: label and json.loads(label) for id, label in labels(repo).items()}
    assert found == {id: expected(given) for id, given in votes.items()}
    assert 0 < list(found.values()).count(None) < 100
    assert repo.verify(deep=True).ok


def test_agreement_is_alpha_by_kendalls_distance(repo):
    rng = random.Random(1)
    votes = {
        f"r{n}": [sorted("abcd", key=lambda x: ord(x) * side + rng.gauss(0, 1)) for _ in range(3)]
        for n, side in enumerate([1, -1] * 15)
    }
    commit_votes(repo, votes)

    def distance(one, other):
        flipped = [other.index(a) > other.index(b) for a, b in combinations(one, 2)]
        return sum(flipped) / len(flipped)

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
