"""Every metric against scikit-learn and scipy, through a store."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics as sk

import lineage

approx = pytest.approx
ROWS = 400
IDS = [f"r{n}" for n in range(ROWS)]
IDENTITIES = ["a", "b", "c"]


def table(**columns):
    return pl.DataFrame({"id": IDS, **columns})


@pytest.fixture(scope="module")
def truth():
    random = np.random.default_rng(0)
    return table(
        text=IDS,
        toxic=random.integers(0, 11, ROWS) / 10,
        grade=random.choice([1, 2, 5], ROWS),
        level=random.choice(["low", "mid", "top"], ROWS),
        topic=random.choice(list("wxyz"), ROWS),
        amount=random.normal(5, 2, ROWS).round(1),
        tags=[json.dumps([t for t in "pqr" if random.random() < 0.4]) for _ in IDS],
        **{name: random.choice([0, 0.3, 0.5, 1], ROWS) for name in IDENTITIES},
        nobody=np.full(ROWS, 0.2),
    )


@pytest.fixture(scope="module")
def store(tmp_path_factory, truth):
    repo = lineage.open(tmp_path_factory.mktemp("store"), author="lead")
    repo.init(task="level", kind="ordinal", labels=["low", "mid", "high", "top"])
    repo.init(task="amount", kind="number")
    repo.commit(truth, label=["toxic", "grade", "level", "topic", "amount", "tags"])
    return repo


def spoiled(labels, choices, seed=1):
    random = np.random.default_rng(seed)
    return np.where(random.random(ROWS) < 0.6, labels, random.choice(choices, ROWS))


def tied_scores(truth, seed=1):
    return (truth["toxic"].to_numpy() * 0.4 + np.random.default_rng(seed).random(ROWS) * 0.6).round(
        1
    )


def bias_aucs(positive, scores, member):
    rows = (member, member != positive, member == positive)
    return [sk.roc_auc_score(positive[each], scores[each]) for each in rows]


def test_classes(store, truth):
    true = truth["topic"].to_numpy()
    guess = spoiled(true, list("wxyv"))
    result = store.evaluate(table(prediction=guess), task="topic", resamples=0)
    assert result.metrics == approx(
        {
            "accuracy": sk.accuracy_score(true, guess),
            "macro_f1": sk.f1_score(true, guess, average="macro"),
        }
    )
    names = [each.label for each in result.classes]
    matrix = sk.confusion_matrix(true, guess, labels=names)
    assert {(c.label, c.prediction): c.rows for c in result.confusion} == {
        (names[a], names[b]): n for (a, b), n in np.ndenumerate(matrix) if n
    }
    expected = sk.precision_recall_fscore_support(true, guess, labels=names, zero_division=np.nan)
    found = [(each.precision, each.recall, each.f1, each.rows) for each in result.classes]
    np.testing.assert_allclose(np.array(found, float).T, expected)
    assert "'v'" in result.warnings[0]


@pytest.mark.parametrize(
    ("task", "used", "scale"),
    [
        ("grade", [1, 2, 5, 6], [1, 2, 3, 4, 5, 6]),
        ("level", ["low", "mid", "top"], ["low", "mid", "high", "top"]),
    ],
)
def test_kappa_uses_the_whole_scale(store, truth, task, used, scale):
    true = truth[task].to_numpy()
    guess = spoiled(true, used)
    qwk = store.evaluate(table(prediction=guess), task=task, resamples=0).metrics["qwk"]
    assert qwk == approx(sk.cohen_kappa_score(true, guess, labels=scale, weights="quadratic"))
    assert qwk != approx(sk.cohen_kappa_score(true, guess, weights="quadratic"))


def test_a_probability_for_each_class(store, truth):
    true = truth["topic"].to_numpy()
    shares = np.random.default_rng(2).dirichlet([1] * 4, ROWS) + (true[:, None] == list("wxyz")) / 4
    shares /= shares.sum(axis=1, keepdims=True)
    given = table(**{f"p_{name}": shares[:, n] for n, name in reversed([*enumerate("WXYZ")])})
    found = store.evaluate(given, task="topic", resamples=0).metrics
    assert found["auc"] == approx(sk.roc_auc_score(true, shares, multi_class="ovr"))
    assert found["accuracy"] == approx(np.mean(np.array(list("wxyz"))[shares.argmax(1)] == true))
    one = store.evaluate(given, task="topic", positive="x", resamples=0)
    assert one.metrics["auc"] == approx(sk.roc_auc_score(true == "x", shares[:, 1]))


def test_fractional_labels_and_identities(store, truth):
    positive, scores = truth["toxic"].to_numpy() >= 0.5, tied_scores(truth)
    by = [*IDENTITIES, "nobody"]
    result = store.evaluate(table(prediction=scores), task="toxic", by=by, resamples=0)
    aucs = np.array([bias_aucs(positive, scores, truth[n].to_numpy() >= 0.5) for n in IDENTITIES])
    *groups, nobody = result.subgroups
    np.testing.assert_allclose([(g.subgroup_auc, g.bpsn_auc, g.bnsp_auc) for g in groups], aucs)
    auc = sk.roc_auc_score(positive, scores)
    assert result.metrics == approx(
        {
            "accuracy": np.mean(positive == (scores >= 0.5)),
            "macro_f1": sk.f1_score(positive, scores >= 0.5, average="macro"),
            "auc": auc,
            "log_loss": sk.log_loss(positive, scores),
            "bias_score": (auc + stats.pmean(aucs, -5).sum()) / 4,
            "mae": sk.mean_absolute_error(truth["toxic"], scores),
            "rmse": sk.root_mean_squared_error(truth["toxic"], scores),
            "pearson": stats.pearsonr(truth["toxic"], scores).statistic,
            "spearman": stats.spearmanr(truth["toxic"], scores).statistic,
        }
    )
    member = truth["a"].to_numpy() >= 0.5
    assert groups[0].metrics["accuracy"] == approx(np.mean((positive == (scores >= 0.5))[member]))
    assert (nobody.rows, nobody.subgroup_auc) == (0, None)
    assert nobody.undefined["subgroup_auc"] == "there are no rows"
    assert "'nobody'" in result.warnings[0]


def test_numbers(store, truth):
    true = truth["amount"].to_numpy()
    guess = (true + np.random.default_rng(3).normal(0, 1, ROWS)).round()
    assert store.evaluate(table(score=guess), task="amount", resamples=0).metrics == approx(
        {
            "mae": sk.mean_absolute_error(true, guess),
            "rmse": sk.root_mean_squared_error(true, guess),
            "pearson": stats.pearsonr(true, guess).statistic,
            "spearman": stats.spearmanr(true, guess).statistic,
        }
    )
    flat = store.evaluate(table(score=np.full(ROWS, 0.1)), task="amount", resamples=20)
    assert set(flat.undefined) == {"pearson", "spearman"}


def test_a_copy_of_the_answers_draws_a_warning(store, truth):
    for task in ("toxic", "topic", "amount"):
        assert "copy of the answers" in store.evaluate(truth, task=task, resamples=0).warnings[0]


def test_sets(store, truth):
    true = np.array([[name in json.loads(tags) for name in "pqr"] for tags in truth["tags"]])
    scores = true * 0.3 + np.random.default_rng(4).random((ROWS, 3)) * 0.7
    expected = {
        "accuracy": sk.accuracy_score(true, scores >= 0.5),
        "macro_f1": sk.f1_score(true, scores >= 0.5, average="macro"),
        "micro_f1": sk.f1_score(true, scores >= 0.5, average="micro"),
    }
    lists = [str([n for n, x in zip("PQR", row, strict=True) if x >= 0.5][::-1]) for row in scores]
    assert store.evaluate(table(label=lists), task="tags", resamples=0).metrics == approx(expected)
    columns = table(**dict(zip("pqr", scores.T, strict=True)))
    expected["auc"] = sk.roc_auc_score(true, scores)
    assert store.evaluate(columns, task="tags", resamples=0).metrics == approx(expected)


def test_intervals_are_those_of_resampled_rows(store, truth):
    """The oracle draws the same rows, in the order of their ids, and scores each draw afresh."""
    order, random = np.argsort(IDS), np.random.default_rng(7)
    positive, member = ((truth[n].to_numpy() >= 0.5)[order] for n in ("toxic", "a"))
    first, second = tied_scores(truth), tied_scores(truth, 2)
    draws = [random.integers(ROWS, size=ROWS) for _ in range(30)]
    ours, theirs = (
        np.array([sk.roc_auc_score(positive[rows], scores[order][rows]) for rows in draws])
        for scores in (first, second)
    )
    bpsn = [bias_aucs(positive[rows], first[order][rows], member[rows])[1] for rows in draws]
    result = store.evaluate(
        table(score=first).reverse(),
        task="toxic",
        by="a",
        compare=table(score=second),
        resamples=30,
        seed=7,
    )
    for interval, samples in (
        (result.intervals["auc"], ours),
        (result.subgroups[0].intervals["bpsn_auc"], bpsn),
        (result.comparison.differences["auc"].interval, ours - theirs),
    ):
        assert [interval.low, interval.high] == approx(np.quantile(samples, [0.025, 0.975]))


def test_the_paired_test(store, truth):
    true = truth["topic"].to_numpy()
    first, second = spoiled(true, list("wxyz")), spoiled(spoiled(true, ["w"], 2), ["x"], 3)
    paired = store.evaluate(
        table(label=first), task="topic", compare=table(label=second), resamples=199
    ).comparison
    counts = ((first == true) > (second == true)).sum(), ((first == true) < (second == true)).sum()
    assert (paired.only_first_right, paired.only_second_right) == counts
    assert paired.mcnemar_p == approx(stats.binomtest(counts[0], sum(counts)).pvalue)
    assert paired.differences["accuracy"].difference == approx((counts[0] - counts[1]) / ROWS)
    assert paired.differences["accuracy"].p_value == approx(2 / 200)


@pytest.mark.parametrize(("task", "others"), [("toxic", 1), ("topic", 3)])
def test_noise(store, truth, task, others):
    given = tied_scores(truth) if task == "toxic" else spoiled(truth[task].to_numpy(), ["w"])
    result = store.evaluate(table(prediction=given), task=task, noise=0.1, resamples=0)
    true = result.noise.corrected_accuracy
    assert result.metrics["accuracy"] == approx(true * 0.9 + (1 - true) * 0.1 / others)
    assert result.noise.ceiling == approx(0.9)
    with pytest.raises(lineage.UsageError, match="below"):
        store.evaluate(table(prediction=given), task=task, noise=0.75, resamples=0)


def test_hatecheck(repo, cli, real_data):
    path = real_data / "predictions/hatecheck_scores.csv"
    repo.commit(path)
    found = cli.json(["eval", str(path), "--by", "identity", "--resamples", "0"])
    figures = [
        found["metrics"]["auc"],
        *found["power_means"].values(),
        found["metrics"]["bias_score"],
    ]
    assert figures == approx([0.7413, 0.7019, 0.7007, 0.7436, 0.7219], abs=5e-5)
