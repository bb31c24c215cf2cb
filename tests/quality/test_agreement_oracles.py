"""The coefficients against published values and other libraries."""

import itertools
import json

import krippendorff
import numpy as np
import polars as pl
import pytest
from pytest import approx
from statsmodels.stats.inter_rater import cohens_kappa, fleiss_kappa

from lineage.quality.agreement import overlap_alpha
from tests.quality.panels import panel


def published(value):
    return approx(value, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("labels20", {"fleiss": 0.6491, "raw": 0.7667}),
        ("carcinoma", {"fleiss": 0.5117, "alpha": 0.5123}),
        ("fleiss1971", {"fleiss": 0.4302, "alpha": 0.4334}),
        ("krippendorff4", {"alpha": 0.7434}),
        ("anaesthetist", {"fleiss": 0.5518}),
    ],
)
def test_published_figures(repo, real_data, name, figures):
    repo.commit(real_data / f"votes/{name}.csv")
    report = repo.agreement()
    assert {key: getattr(report, key) for key in figures} == published(figures)


def test_pairs_from_a_wide_file(repo, real_data):
    path = real_data / "votes/labels20_wide.csv"
    repo.commit(path, vote_columns=pl.read_csv(path).columns[1:])
    pairs = repo.agreement().pairs
    assert [pair.kappa for pair in pairs] == published([0.6226, 0.7015, 0.6283])
    assert (pairs[0].raw, pairs[0].chance) == approx((0.75, 0.3375))


def test_published_ordinal_alphas(repo, real_data):
    repo.commit(real_data / "votes/krippendorff4.csv")
    report = repo.agreement(ordinal=True)
    assert report.alphas == published({"nominal": 0.7434, "ordinal": 0.8154, "interval": 0.8491})
    assert report.alpha == report.alphas["ordinal"]


def test_repeat_votes_of_unequal_raters_on_a_negative_scale(repo, real_data):
    path = real_data / "votes/convabuse.csv"
    repo.commit(path)
    latest = pl.read_csv(path).unique(["id", "annotator"], keep="last")
    wide = latest.pivot("annotator", index="id", values="label").drop("id").to_numpy().T
    for level, alpha in repo.agreement(ordinal=True).alphas.items():
        assert alpha == approx(krippendorff.alpha(wide, level_of_measurement=level))


def test_published_weighted_kappas(repo, real_data):
    repo.commit(real_data / "votes/stuart1953_vision.csv")
    (pair,) = repo.agreement(ordinal=True).pairs
    assert (pair.kappa, pair.linear, pair.quadratic) == published((0.5954, 0.6524, 0.7023))
    assert pair.intervals["kappa"] == published((0.5811, 0.6097))


@pytest.mark.parametrize("declared", [None, ["1", "2", "3", "4", "5"]])
def test_unequal_raters_on_a_scale_with_gaps(repo, declared):
    votes = panel(1, 80, [0.8, 0.6, 0.7, 0.3]).sample(fraction=0.7, seed=1).drop("truth")
    votes = votes.with_columns(pl.col("label").replace({"0": "5"}))
    repo.init(labels=declared)
    repo.commit(votes)
    report = repo.agreement(ordinal=True)
    wide = votes.cast({"label": int}).pivot("annotator", index="id").drop("id")
    for level, value in report.alphas.items():
        assert value == approx(krippendorff.alpha(wide.to_numpy().T, level_of_measurement=level))
    assert len(report.pairs) == 6
    for pair in report.pairs:
        table = np.zeros((5, 5))
        np.add.at(table, tuple(wide.select(pair.a, pair.b).drop_nulls().to_numpy().T - 1), 1)
        plain = cohens_kappa(table)
        assert (pair.kappa, *pair.intervals["kappa"]) == approx(
            (plain.kappa, plain.kappa_low, min(1, plain.kappa_upp))
        )
        assert pair.linear == approx(cohens_kappa(table, wt="linear").kappa)
        assert pair.quadratic == approx(cohens_kappa(table, wt="quadratic").kappa)
        assert pair.table["5"].get("1", 0) == table[4, 0]


def test_each_class_is_fleiss_on_yes_or_no(repo):
    votes = panel(2, 60, [0.7] * 4).drop("truth")
    binary = votes.with_columns(label=(pl.col("label") == "2").cast(pl.String))
    repo.commit(votes.with_columns(rare=binary["label"]), label=["label", "rare"])
    counts = np.eye(3)[votes["label"].cast(int).to_numpy()].reshape(60, 4, 3).sum(axis=1)
    report = repo.agreement(task="label")
    assert report.fleiss == approx(fleiss_kappa(counts))
    for each, yes in zip(report.classes, counts.T, strict=True):
        assert each.kappa == approx(fleiss_kappa(np.c_[yes, 4 - yes]))
        assert each.agreement == approx((yes * (yes - 1)).sum() / (3 * yes.sum()))
    assert report.classes[2].interval == approx(repo.agreement(task="rare").intervals["fleiss"])
    met = {(a, b): counts[:, a] @ counts[:, b] for a, b in itertools.combinations(range(3), 2)}
    worst = report.confusions[0]
    assert (int(worst.a), int(worst.b)) == max(met, key=met.get)
    assert worst.share == approx(max(met.values()) / sum(met.values()))


def test_numbers_get_interval_alpha(repo):
    values = np.round(np.random.default_rng(3).normal(size=(3, 20)) + np.arange(20) / 4, 1)
    repo.init(kind="number")
    wide = pl.DataFrame({"id": range(20), **dict(zip("abc", values, strict=True))})
    repo.commit(wide, vote_columns=["a", "b", "c"])
    report = repo.agreement()
    assert (report.level, report.alpha) == ("interval", approx(krippendorff.alpha(values)))
    assert report.fleiss is None and "not classes" in report.undefined["fleiss"]


def jaccard(a, b):
    return len(a & b) / len(a | b) if a | b else 1


def masi(a, b):
    return jaccard(a, b) * (1 if a == b else 2 / 3 if a <= b or b <= a else 1 / 3)


def test_sets_by_the_definition_and_by_sampling(repo, monkeypatch):
    chance = np.random.default_rng(4)
    rows = [
        [set(np.array(list("abcd"))[truth ^ (chance.random(4) < 0.15)]) for _ in range(2 + n % 3)]
        for n, truth in enumerate(chance.random((40, 4)) < 0.3)
    ]
    lines = [
        (n, f"ann{k}", json.dumps(sorted(s))) for n, r in enumerate(rows) for k, s in enumerate(r)
    ]
    repo.commit(pl.DataFrame(lines, ["id", "annotator", "label"], orient="row"))
    report, pooled = repo.agreement(), [each for row in rows for each in row]
    for alike in (masi, jaccard):
        within, overall = (
            sum(
                sum(1 - alike(*two) for two in itertools.permutations(g, 2)) / (len(g) - 1)
                for g in groups
            )
            for groups in (rows, [pooled])
        )
        assert report.alphas[alike.__name__] == approx(1 - within / overall)
    assert [each.votes for each in report.classes] == [sum(m in s for s in pooled) for m in "abcd"]
    monkeypatch.setattr(overlap_alpha, "_EXACT_LABELS", 2)
    monkeypatch.setattr(overlap_alpha, "_SAMPLED_PAIRS", 100_000)
    assert repo.agreement().alpha == approx(report.alpha, abs=0.005)
