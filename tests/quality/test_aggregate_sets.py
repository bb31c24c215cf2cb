"""Votes on sets are weighed member by member."""

import json

import numpy as np
import polars as pl
from pytest import approx


def crowd(rows=900, members=12, people=15):
    """Most true sets are rare, and people overlook from 5% to 55% of the members."""
    draw = np.random.default_rng(0)
    truth, recall = draw.random((rows, members)) < 0.25, np.linspace(0.45, 0.95, people)

    def label(holds):
        return json.dumps(sorted(f"c{n}" for n in np.flatnonzero(holds)), separators=(",", ":"))

    votes = [
        (row, f"p{who}", label(draw.random(members) < np.where(truth[row], recall[who], 0.02)))
        for row in range(rows)
        for who in draw.choice(people, 4, replace=False)
    ]
    return pl.DataFrame(votes, ["id", "annotator", "label"], orient="row"), [*map(label, truth)]


def test_weighing_members_beats_counting_them(repo):
    votes, truth = crowd()
    assert votes["label"].n_unique() > 600
    repo.commit(votes)
    repo.commit(pl.DataFrame({"id": [0], "label": ['["new"]']}), adjudicate=True)
    counted, weighed = (repo.aggregate(method=m).table for m in ("majority", "auto"))
    assert counted["label"].equals(counted["old_label"], check_names=False)
    before, after = ((each["label"] == pl.Series(truth)).sum() / 900 for each in (counted, weighed))
    assert after > before + 0.1
    assert weighed["confidence"].mean() == approx(after, abs=0.1)
    assert weighed.select("label", "confidence", "p_new", "p_c0").row(0) == ('["new"]', 1, 1, 0)
    assert ((weighed["p_c3"] > 0.5) <= weighed["label"].str.contains('"c3"')).all()

    tied = repo.stats().statuses["tied"]
    repo.aggregate(method="majority", commit=True)
    assert repo.stats().statuses["tied"] == tied


def test_what_nobody_disputes_stands(repo, real_data):
    repo.commit(real_data / "published" / "goemotions_raw.csv")
    lone = repo.aggregate().labels.filter(votes=1)
    assert lone["label"].equals(lone["old_label"], check_names=False)


def test_an_export_of_one_row_leaves_its_tie(repo):
    votes = {"annotator": ["p1", "p2"], "label": ['["a","b"]', '["a"]']}
    repo.commit(pl.DataFrame({"id": "1", "text": "hello", **votes}))
    repo.commit(repo.read())
    assert repo.stats().statuses == {"tied": 1}
