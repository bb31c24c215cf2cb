"""Each method against its formula, worked again by other means, and against published values."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.optimize import approx_fprime
from scipy.special import gammaln

from benchmarks.crowds import crowd, drawn
from lineage.errors import InputError
from lineage.model.columns import Task
from lineage.quality.agreement.steps import shows_scale, steps_of
from lineage.quality.methods import (
    auto,
    bayesian_dawid_skene,
    bayesian_glad,
    dawid_skene,
    glad,
    majority,
    minimax,
)
from lineage.quality.methods.ballots import Ballots
from lineage.quality.methods.diagnostics import r_hat_and_ess
from lineage.quality.methods.posteriors import vote_shares

CROWDS = ("bluebird", "rte", "dog", "face", "web", "sentiment", "product", "trec")


def ballots_of(rows, anchors=()):
    """ "ab. bba" is two rows, and three annotators of whom the last skips the first row."""
    votes = [
        (f"r{i}", f"ann{j}", label)
        for i, row in enumerate(rows.split())
        for j, label in enumerate(row)
        if label != "."
    ]
    known = pl.DataFrame(list(anchors), {"id": pl.String, "label": pl.String}, orient="row")
    return Ballots.of(pl.DataFrame(votes, ["id", "annotator", "label"], orient="row"), known)


def with_truth(votes, truth):
    return Ballots.of(votes), Ballots.of(votes, truth).anchor


def public(folder, name, votes_a_row=None, seed=0):
    files = (folder / "crowd" / f"{name}{end}.csv" for end in ("", ".gold"))
    votes, truth = (pl.read_csv(file, infer_schema=False) for file in files)
    return with_truth(drawn(votes, votes_a_row, seed), truth)


def is_scale(ballots, labels=()):
    votes = {"id": ballots.row, "annotator": ballots.annotator}
    votes |= {"label": ballots.classes.gather(ballots.label), "annotator_kind": "person"}
    return shows_scale(Task(labels=labels), pl.DataFrame(votes | {"guideline": None}))


def by_default(ballots):
    steps = steps_of(Task(), ballots.classes) if is_scale(ballots) else None
    return auto.fit(ballots, steps).posteriors


def accuracy(posteriors, truth):
    return np.mean((posteriors.argmax(axis=1) == truth)[truth >= 0])


def sure_and_wrong(posteriors, truth, bar=0.99):
    sure = (posteriors.max(axis=1) > bar) & (truth >= 0)
    return sure.sum(), np.sum(sure & (posteriors.argmax(axis=1) != truth))


def test_majority_counts():
    winner, share = majority.winners(ballots_of("aab ab. ..c abc bbb", [("r4", "a")]))
    assert winner.tolist() == [0, -1, 2, -1, 0]
    assert share == pytest.approx([2 / 3, 1 / 2, 1, 1 / 3, 1])


def test_on_a_scale_majority_is_the_median():
    winner, share = majority.winners(ballots_of("abc aac ac. bbac cba"), np.array([0, 1, 2]))
    assert winner.tolist() == [1, 0, -1, 1, 1]
    assert share == pytest.approx([1 / 3, 2 / 3, 1 / 2, 1 / 2, 1 / 3])
    assert majority.winners(ballots_of("abc"), np.array([1, 2, 0]))[0].tolist() == [0]


def test_dawid_skene_is_a_fixed_point_of_plain_em():
    votes, truth = crowd(80, 6, 3, 4, seed=1)
    ballots = Ballots.of(votes, truth.head(10))
    fit = dawid_skene.fit(ballots)
    joint, counts = np.tile(fit.priors, (80, 1)), np.zeros((6, 3, 3))
    for i, j, label in zip(ballots.row, ballots.annotator, ballots.label, strict=True):
        joint[i] *= fit.confusion[j, :, label]
        counts[j, :, label] += fit.posteriors[i]
    joint[ballots.anchored] *= np.eye(3)[ballots.anchor[ballots.anchored]]
    assert fit.log_likelihood == pytest.approx(np.log(joint.sum(axis=1)).sum())
    assert fit.posteriors == pytest.approx(joint / joint.sum(axis=1, keepdims=True))
    assert fit.confusion == pytest.approx(counts / counts.sum(axis=2, keepdims=True), abs=1e-3)


def test_glad_stands_at_the_top_of_its_posterior():
    ballots = Ballots.of(crowd(30, 5, 3, 4, seed=2)[0])
    fit = glad.fit(ballots)

    def log_likelihood(point):
        right = 1 / (1 + 2 * np.exp(-point[ballots.annotator] * np.exp(point[5 + ballots.row])))
        said = np.where(np.eye(3)[ballots.label], right[:, None], (1 - right[:, None]) / 2)
        return np.log(said.reshape(30, 4, 3).prod(axis=1).mean(axis=1)).sum()

    point = np.concatenate([fit.abilities, np.log(fit.easiness)])
    assert fit.log_likelihood == pytest.approx(log_likelihood(point))
    assert approx_fprime(point, log_likelihood) == pytest.approx(point - 1, abs=0.02)


@pytest.mark.parametrize("ordinal", [False, True])
def test_minimax_climbs_its_true_gradient(ordinal):
    model = minimax._Model(ballots_of("abc aab cc. bbc", [("r0", "b")]), ordinal, None)
    point = np.random.default_rng(0).normal(size=model.scales.size)
    numeric = approx_fprime(point, lambda at: model.loss(at, None)[0])
    assert model.loss(point, None)[1] == pytest.approx(numeric, abs=1e-4)


def test_the_ordinal_form_gains_on_a_scale():
    ballots, truth = with_truth(*crowd(400, 30, 6, ordinal=True))
    plain, ordered = (minimax.fit(ballots, ordinal).posteriors for ordinal in (False, True))
    assert accuracy(ordered, truth) > accuracy(plain, truth) + 0.02


def test_gibbs_gives_the_posterior_that_enumeration_does():
    ballots = ballots_of("aaa aab bbb bba ab. aaa bbb", [("r0", "a"), ("r2", "b"), ("r6", "b")])
    exact = np.zeros((7, 2))
    for classes in map(np.array, product((0, 1), repeat=7)):
        if (classes == ballots.anchor)[ballots.anchored].all():
            counts = np.zeros((3, 2, 2))
            np.add.at(counts, (ballots.annotator, classes[ballots.row], ballots.label), 1)
            weight = gammaln(counts + 1).sum() - gammaln(counts.sum(axis=2) + 2).sum()
            exact[range(7), classes] += np.exp(weight + gammaln(np.bincount(classes) + 1).sum())
    sample = bayesian_dawid_skene.fit(ballots, chains=16, draws=500, seed=0)
    assert sample.posteriors == pytest.approx(exact / exact.sum(axis=1, keepdims=True), abs=0.02)


def test_glads_chains_give_what_weighing_draws_from_the_prior_does():
    ballots = ballots_of("aab bbc cca aaa")
    chance = np.random.default_rng(0)
    abilities = np.abs(chance.normal(0, 4, (40_000, 3)))
    easiness = chance.lognormal(0, 0.5**0.5, (40_000, 4, 1))
    odds = np.exp(-abilities[:, None] * easiness)[..., None]
    said = np.where(np.eye(3)[ballots.label.reshape(4, 3)], 1, odds) / (1 + 2 * odds)
    weights = said.prod(axis=2).sum(axis=2).prod(axis=1)
    sample = bayesian_glad.fit(ballots, chains=16, draws=500, seed=0)
    assert sample.mean == pytest.approx(np.average(abilities, 0, weights), rel=0.08)


def test_diagnostics_of_chains_whose_behaviour_is_known():
    noise = np.random.default_rng(0).normal(size=(4, 4000))
    sticky = noise.copy()
    for t in range(1, 4000):
        sticky[:, t] += 0.6 * sticky[:, t - 1]
    first = np.array([[1], [0], [0], [0]])
    faulty = [noise + first, noise * (1 + 2 * first), noise + np.linspace(0, 2, 4000)]
    r_hat, ess = r_hat_and_ess(np.stack([noise, sticky, *faulty]))
    assert (r_hat[:2] < 1.003).all() and (r_hat[2:] > 1.05).all()
    assert ess[:2] == pytest.approx([16_000, 16_000 * 0.4 / 1.6], rel=0.1)


@pytest.mark.parametrize(
    "shape",
    [
        {"annotators": 900, "classes": 3, "votes_a_row": 3},
        {"annotators": 40, "classes": 3, "votes_a_row": 7, "spammers": 0.5},
        {"annotators": 40, "classes": 2, "imbalance": 3},
        {"annotators": 40, "classes": 5, "ordinal": True},
        {"annotators": 40, "classes": 4, "votes_a_row": 10, "shared_errors": 0.4},
        {"annotators": 60, "classes": 20, "skill": 4},
    ],
    ids=["sparse", "spammers", "imbalance", "ordinal", "shared errors", "many classes"],
)
def test_auto_is_accurate_and_honest_on_simulated_crowds(shape):
    ballots, truth = with_truth(*crowd(1000, **shape))
    posteriors = auto.fit(ballots).posteriors
    others = (vote_shares(ballots), dawid_skene.fit(ballots).posteriors)
    assert accuracy(posteriors, truth) >= max(accuracy(other, truth) for other in others) - 0.01
    assert posteriors.max(axis=1).mean() == pytest.approx(accuracy(posteriors, truth), abs=0.07)
    sure, wrong = sure_and_wrong(posteriors, truth)
    assert wrong <= 0.02 * sure


def test_shared_errors_do_not_drain_a_dominant_class():
    """Learning from tempered posteriors gives 0.79."""
    ballots, truth = with_truth(*crowd(1000, 40, 2, 10, shared_errors=0.4, imbalance=3))
    assert accuracy(auto.fit(ballots).posteriors, truth) > 0.84


def test_auto_is_not_sure_of_classes_that_it_has_hardly_seen():
    ballots, truth = with_truth(*crowd(150, 5, 60, 4, skill=4.5))
    sure, wrong = sure_and_wrong(auto.fit(ballots).posteriors, truth)
    assert wrong <= 0.04 * sure


def test_auto_settles_when_a_few_groups_share_large_matrices(monkeypatch):
    monkeypatch.setattr(auto, "_MOST_RATES", 1)
    ballots, truth = with_truth(*crowd(750, 450, 150, 4, skill=5.6))
    fit = auto.fit(ballots)
    assert fit.converged and fit.confusion is None
    assert accuracy(fit.posteriors, truth) > accuracy(vote_shares(ballots), truth) + 0.05


def test_tables_past_the_limit_are_refused_before_they_are_made():
    names = pl.int_range(6000, eager=True).cast(pl.String)
    ballots = Ballots.of(pl.DataFrame({"id": names, "annotator": names, "label": names}))
    for method in (auto, dawid_skene, glad, minimax):
        with pytest.raises(InputError, match="the limit is"):
            method.fit(ballots)
    assert ballots.classes.gather(majority.winners(ballots)[0]).equals(ballots.ids)


def test_auto_gains_from_the_order_of_a_scale():
    scores = []
    for seed in range(8):
        ballots, truth = with_truth(*crowd(300, 50, 7, 3, ordinal=True, seed=seed))
        fits = (auto.fit(ballots, steps).posteriors for steps in (None, np.arange(7)))
        median = np.mean(majority.winners(ballots, np.arange(7))[0] == truth)
        scores.append([median, *(accuracy(fit, truth) for fit in fits)])
    median, plain, ordered = np.mean(scores, axis=0)
    assert ordered > plain and ordered > median + 0.02


def test_a_scale_does_not_slide_away_from_unanimous_ratings(real_data):
    votes = pl.read_csv(real_data / "judges" / "summeval.people.csv", infer_schema=False)
    ballots = Ballots.of(votes)
    fit, unanimous = auto.fit(ballots, np.arange(5)), ballots.tallies.max(axis=1) == 3
    assert fit.converged
    assert (fit.posteriors.argmax(axis=1) == ballots.tallies.argmax(axis=1))[unanimous].all()


@pytest.mark.parametrize("classes", [3, 5, 10])
def test_the_votes_tell_a_scale_from_numbered_classes(classes):
    for seed in range(5):
        scale, plain = (
            Ballots.of(crowd(1000, 30, classes, ordinal=ordinal, seed=seed)[0])
            for ordinal in (True, False)
        )
        assert steps_of(Task(), scale.classes).tolist() == list(range(classes))
        assert is_scale(scale)
        assert not is_scale(plain)
    assert not is_scale(scale, labels=tuple(scale.classes))


def test_auto_on_the_public_crowds(real_data):
    crowds = (public(real_data, name) for name in CROWDS)
    fits = [(by_default(ballots), truth) for ballots, truth in crowds]
    assert np.mean([accuracy(*fit) for fit in fits]) >= 0.851
    sure, wrong = np.sum([sure_and_wrong(*fit) for fit in fits], axis=0)
    assert sure > 500 and wrong <= 0.02 * sure
    sure, wrong = np.sum([sure_and_wrong(*fit, 0.9) for fit in fits], axis=0)
    assert sure > 8000 and wrong <= 0.06 * sure


def test_auto_with_three_votes_a_row_of_the_public_crowds(real_data):
    crowds = []
    for name in CROWDS:
        draws = []
        for seed in range(20 if name == "bluebird" else 2):
            ballots, truth = public(real_data, name, 3, seed)
            posteriors, known = by_default(ballots), truth >= 0
            leads = (ballots.tallies == ballots.tallies.max(axis=1, keepdims=True))[known]
            counted = np.mean(leads[np.arange(len(leads)), truth[known]] / leads.sum(axis=1))
            right, confidence = accuracy(posteriors, truth), posteriors.max(axis=1)[known].mean()
            shares = np.divide(sure_and_wrong(posteriors, truth, 0.9), known.sum())
            draws.append([right - counted, confidence - right, *shares])
        crowds.append(np.mean(draws, axis=0))
    leads, gaps, sure, wrong = np.transpose(crowds)
    assert leads.min() > -0.01 and abs(gaps.mean()) < 0.05
    assert sure.mean() > 0.1 and wrong.sum() <= 0.08 * sure.sum()


@pytest.mark.parametrize(
    ("method", "name", "published"),
    [
        (dawid_skene, "dog", 0.8426),
        (dawid_skene, "face", 0.6404),
        (glad, "bluebird", 0.7222),
        (glad, "sentiment", 0.9480),
        (minimax, "bluebird", 0.9167),
        (minimax, "face", 0.6524),
    ],
)
def test_the_classic_methods_score_as_other_programs_do(real_data, method, name, published):
    ballots, truth = public(real_data, name)
    assert accuracy(method.fit(ballots).posteriors, truth) == pytest.approx(published, abs=0.002)
