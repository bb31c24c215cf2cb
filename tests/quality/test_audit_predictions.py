"""`audit` reads what `eval` reads."""

import numpy as np
import polars as pl
import pytest

import lineage


@pytest.fixture
def scored(repo):
    """Sixty rows and a good model's scores. The label of row 0 is wrong."""
    truth = np.arange(60) % 2
    rows = pl.DataFrame({"id": range(60), "label": np.where(truth, "pos", "neg")})
    repo.commit(rows.with_columns(rows["label"].scatter(0, "pos")))
    return rows.select("id", score=0.1 + 0.8 * truth + np.linspace(0, 0.05, 60))


score = pl.col("score")
predicted = pl.when(score > 0.5).then(pl.lit("pos")).otherwise(pl.lit("neg"))


@pytest.mark.parametrize(
    ("columns", "options", "warning"),
    [
        ({"score": score}, {}, None),
        ({"p_neg": 1 - score}, {}, None),
        ({"prediction": score}, {}, None),
        ({"label": predicted, "score": pl.max_horizontal(score, 1 - score)}, {}, None),
        ({"mine": 1 - score, "other": pl.lit(3)}, {"score": "mine", "positive": "neg"}, None),
        ({"score": (score / (1 - score)).log()}, {}, "logits"),
        ({"prediction": predicted}, {}, "no probabilities"),
    ],
)
def test_every_shape_of_predictions_finds_the_wrong_label(repo, scored, columns, options, warning):
    file = scored.select("id", **columns).reverse()
    assert repo.evaluate(file, resamples=0, **options).ok
    report = repo.audit(file, **options)
    assert report.suspects["id"].to_list() == ["0"]
    assert [warning in each for each in report.warnings] == ([True] if warning else [])


def test_one_score_is_too_little_for_three_classes(repo, scored, commit):
    commit("id,label", "1,neu")
    with pytest.raises(lineage.InputError, match="needs them all"):
        repo.audit(scored, positive="pos")
