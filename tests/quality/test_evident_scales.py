"""Undeclared numbered labels are a scale to every command, or to none."""

import polars as pl
import pytest
from pytest import approx

from benchmarks.crowds import crowd


@pytest.mark.parametrize("is_scale", [True, False])
def test_every_command_reads_undeclared_numbers_alike(repo, is_scale):
    votes = crowd(600, 6, 5, ordinal=is_scale, seed=1)[0]
    repo.commit(votes)
    firsts = votes.unique("id", keep="first", maintain_order=True).drop("annotator")
    repo.commit(firsts, annotator="m1", annotator_kind="model")
    for where in (None, f"id in {tuple(map(str, firsts['id'][:12]))}"):
        assert (repo.judge(where=where).measure == "rmse") == is_scale
        assert (repo.agreement(where=where).level == "ordinal") == is_scale
        assert repo.annotators(where=where).ordinal == is_scale
        assert repo.aggregate(where=where).ordinal == is_scale
    assert repo.trend().agreement[-1].alpha == approx(repo.agreement().alpha)


def test_the_published_verdicts_on_stars_need_no_declaration(repo, real_data):
    folder = real_data / "judges"
    repo.commit(folder / "cebab_stars.people.csv")
    repo.commit(folder / "cebab_stars.models.csv", annotator_kind="model")
    found = {each.annotator: (each.winning_rate, each.advantage) for each in repo.judge().models}
    answers = pl.read_csv(folder / "answers.csv").filter(set="cebab_stars")
    for model, won, advantage in answers.select("model", "won", "advantage_probability").rows():
        assert found[model] == approx((won / 10, advantage), abs=1e-6)


def test_the_worst_rater_is_named_among_peers(repo, real_data):
    repo.commit([real_data / "judges" / f"summeval.{who}.csv" for who in ("people", "models")])
    (note,) = (each for each in repo.annotators().notes if "ranks the rows poorly" in each)
    assert note.startswith("'mistral-v03'")
