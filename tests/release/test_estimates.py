import numpy as np
import polars as pl
import pytest
from pytest import approx

from lineage.errors import InputError
from lineage.release.stats.estimates import Sample, best_estimates

MODEL = {"annotator": "m1", "annotator_kind": "model"}


def answers(rows, holds):
    return pl.DataFrame({"row": rows[holds]}).with_columns(pl.lit("a").alias("class"), value=1.0)


def coverage(share, misses, false_alarms, size, trials, seed=0):
    """How often the interval holds the true share, and its width beside the sample's own."""
    draw, rows, held, widths = np.random.default_rng(seed), np.arange(3000), 0, []
    for _ in range(trials):
        truth = draw.random(len(rows)) < share
        said = truth ^ (draw.random(len(rows)) < np.where(truth, misses, false_alarms))
        drawn = pl.Series(draw.choice(rows, size, replace=False))
        sample = Sample(drawn, answers(rows, truth), {"m1": answers(rows, said)}, 1)
        (found,) = best_estimates(sample, pl.Series(rows), ["a"]).figures
        held += found.interval[0] <= truth.mean() <= found.interval[1]
        widths.append(np.ptp(found.interval) / np.ptp(found.interval_alone))
    return held / trials, np.mean(widths)


@pytest.mark.parametrize(
    ("share", "misses", "false_alarms", "size", "widest"),
    [
        (0.4, 0.2, 0.02, 150, 0.75),
        (0.5, 0.05, 0, 60, 0.5),
        (0.02, 0.4, 0.02, 80, 1.1),
        (0.3, 0.5, 0.5, 50, 1.01),
    ],
    ids=["biased", "nearly right", "rare class", "useless"],
)
def test_intervals_hold_the_true_share(share, misses, false_alarms, size, widest):
    held, width = coverage(share, misses, false_alarms, size, trials=200)
    assert held >= 0.92
    assert width < widest


def test_the_published_estimate(cli, real_data):
    file = real_data / "judges" / "cebab_aspects_sampled.csv"
    cli(["commit", file, "--label", "human", "--ignore", "gpt-4o", "--ignore", "mistral-v03"])
    models = ["--vote-columns", "gpt-4o,mistral-v03", "--annotator-kind", "model"]
    cli(["commit", file, "--ignore", "human", *models])
    found = cli.json("stats --sample-where 'sampled = 1'")["estimates"]
    (positive,) = (each for each in found["figures"] if each["label"] == "Positive")
    assert (found["model"], found["sample"]) == ("gpt-4o", 150)
    assert (positive["value"], positive["weight"]) == approx((0.4518, 0.7338), abs=1e-4)
    assert positive["interval"] == approx([0.4050, 0.4986], abs=1e-3)
    assert positive["interval_alone"] == approx([0.3540, 0.5126], abs=1e-3)


@pytest.fixture
def rows():
    """People say `a` of half the rows, and the model of 60%."""
    n = pl.col("id")
    return pl.DataFrame({"id": range(400)}).with_columns(
        text=pl.format("text {}", n),
        half=n >= 200,
        people=pl.when(n % 10 < 5).then(pl.lit("a")).otherwise(pl.lit("b")),
        label=pl.when(n % 10 < 6).then(pl.lit("a")).otherwise(pl.lit("b")),
    )


def answer(repo, rows, batch):
    for sheet in batch.sheets:
        lines = (
            pl.read_csv(sheet.file).drop("label").join(rows.select("text", label="people"), "text")
        )
        lines.write_csv(sheet.file)
        repo.commit(sheet.file)


def test_batches_that_were_drawn_from_every_row_are_the_sample(repo, rows, cli):
    repo.commit(rows.drop("people"), **MODEL)
    answer(repo, rows, repo.assign("p1", rows=60, format="csv"))
    answer(repo, rows, repo.assign("p2", rows=60, format="csv"))
    found = repo.stats(by="half")
    share = found.estimates.figures[0]
    assert found.estimates.sample == sum(s.estimates.sample for s in found.subgroups) == 120
    assert share.interval[0] < 0.5 < share.interval[1] < 0.6
    assert np.ptp(share.interval) < np.ptp(share.interval_alone)
    assert cli.json("stats --by half")["estimates"]["figures"][0]["value"] == share.value
    assert found.table.filter(measure="estimate", of="a")["value"][0] == share.value

    answer(repo, rows, repo.assign("p3", rows=30, where="half", format="csv"))
    assert repo.stats().estimates.sample == 120


def test_rows_that_were_chosen_are_no_sample(repo, rows, cli):
    repo.commit(rows.drop("people"), **MODEL)
    answer(repo, rows, repo.assign("p1", rows=60, where="half", format="csv"))
    found = repo.stats()
    assert found.estimates is None
    assert found.notes[0].startswith("Only models or rules have labelled 340 rows")
    with pytest.raises(InputError, match="people have labelled 0 rows of the sample"):
        repo.stats(sample_where="not half")


def test_tied_votes_share_their_row(repo, rows):
    repo.commit(rows.drop("people"), **MODEL)
    for name, label in (("p1", "a"), ("p2", "b")):
        repo.commit(rows.head(20).select("id", label=pl.lit(label)), annotator=name)
    found = repo.stats(sample_where="id::int < 25")
    assert [each.value for each in found.estimates.figures] == [0.5, 0.5]
    assert found.notes[0].startswith("People have not labelled 5 of the sample's 25 rows")


def test_corrections_alone_are_not_the_sample(repo, rows):
    repo.commit(rows.drop("people"), **MODEL)
    sample = rows.head(200).select("id", label="people")
    repo.commit(sample)
    plain = repo.stats(sample_where="not half")
    assert (plain.estimates.sample, plain.estimates.figures[0].value) == (200, approx(0.5))
    assert "agree with the model on its other 180 rows" in plain.notes[0]

    repo.commit(sample.head(50), annotator="p1")
    named = repo.stats(sample_where="not half").estimates
    assert (named.sample, named.figures[0].value) == (50, approx(0.5))


@pytest.mark.parametrize(
    ("kind", "one", "both"),
    [
        ("set", '["a"]', '["a","b"]'),
        ("spans", '[[0,1,"a"]]', '[[0,1,"a"],[1,2,"b"],[2,3,"b"]]'),
    ],
)
def test_a_class_that_one_of_two_people_gave_counts_half(repo, rows, kind, one, both):
    repo.init(kind=kind)
    repo.commit(rows.select("id", "text", label=pl.lit(both)), **MODEL)
    for name, label in (("p1", one), ("p2", both)):
        repo.commit(rows.head(20).select("id", label=pl.lit(label)), annotator=name)
    found = repo.stats(sample_where="id::int < 20").estimates.figures
    assert {each.label: each.value for each in found} == {"a": 1, "b": 0.5}


@pytest.mark.parametrize("size", [10, 30])
def test_intervals_hold_the_true_mean_where_the_model_seldom_errs(size):
    draw, rows, held = np.random.default_rng(0), pl.Series(range(1000)), 0
    for _ in range(100):
        truth = draw.normal(50, 10, len(rows))
        said = np.where(draw.random(len(rows)) < 0.05, 70, truth)
        people, model = (
            pl.DataFrame({"row": rows, "class": "", "value": v}) for v in (truth, said)
        )
        (found,) = best_estimates(Sample(rows[:size], people, {"m1": model}, 1), rows, []).figures
        held += found.interval[0] <= truth.mean() <= found.interval[1]
    assert held >= 92


def test_the_mean_of_numbers(repo, cli):
    draw = np.random.default_rng(0)
    truth = draw.normal(50, 10, 500).round(1)
    said = (truth + 7 + draw.normal(0, 2, 500)).round(1)
    repo.init(kind="number")
    repo.commit(pl.DataFrame({"id": range(500), "label": said}), **MODEL)
    repo.commit(pl.DataFrame({"id": range(50), "label": truth[:50]}), annotator="p1")
    (found,) = repo.stats(sample_where="id::int < 50").estimates.figures
    weight = np.cov(truth[:50], said[:50], ddof=0)[0, 1] / (1 + 50 / 450) / said.var(ddof=1)
    assert found.value == approx(
        np.mean(truth[:50] - weight * said[:50]) + weight * said[50:].mean()
    )
    assert found.interval[0] < truth.mean() < found.interval[1]
    assert (
        "from m1's labels and a sample of 50" in cli("stats --sample-where 'id::int < 50'").stdout
    )
