"""Probabilities in one cell score as those in a column for each class do."""

import json

import numpy as np
import polars as pl
import pytest
from pytest import approx

from lineage.errors import InputError

CLASSES = ["it's neutral", "négatif", "pos"]


def pipeline(shares, names=CLASSES):
    ranked = sorted(zip(names, shares, strict=True), key=lambda each: -each[1])
    return [{"label": name, "score": share} for name, share in ranked]


SHAPES = {
    "list": list,
    "object": lambda shares: dict(zip(CLASSES, shares, strict=True)),
    "pipeline": pipeline,
    "unnamed pipeline": lambda shares: pipeline(shares, ["LABEL_0", "LABEL_1", "LABEL_2"]),
}


@pytest.fixture
def shares(repo):
    draw = np.random.default_rng(0)
    truth = draw.integers(3, size=90)
    repo.commit(pl.DataFrame({"id": range(90), "label": [CLASSES[n] for n in truth]}))
    return np.array([draw.dirichlet(1 + 2 * np.eye(3)[n]) for n in truth])


def frame(cells, name="probs"):
    return pl.DataFrame({"id": range(len(cells)), name: cells})


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_in_every_spelling(repo, shares, shape, write):
    wide = pl.DataFrame(shares, CLASSES).with_row_index("id")
    expected, cells = repo.evaluate(wide).metrics, [SHAPES[shape](each) for each in shares.tolist()]
    lines = (json.dumps({"id": id, "output": cell}) for id, cell in enumerate(cells))
    printed = frame([*map(str, cells)], "prediction")
    for data in (frame(cells), printed, write("packed.jsonl", "\n".join(lines))):
        assert repo.evaluate(data).metrics == approx(expected)
    assert repo.evaluate(frame(cells, "x"), score="x").metrics == approx(expected)
    assert repo.audit(frame(cells)).suspects.equals(repo.audit(wide).suspects)


def test_a_pipeline_with_its_top_label_alone(repo, shares):
    tops = [pipeline(each)[0] for each in shares.tolist()]
    expected = repo.evaluate(frame([top["label"] for top in tops], "prediction")).metrics
    assert repo.evaluate(frame(tops)).metrics == approx(expected)


def test_numbers_that_cannot_be_placed_are_refused(repo, shares):
    for cells, said in (
        (shares[:, ::-1].tolist(), "do not seem to be in the order"),
        (shares[:, :2].tolist(), "has 2 numbers a row"),
        ([*map(str, shares[1:]), "[0.5, nan, 0.5]"], "90: 'probs' is"),
        ((shares * 5).tolist(), "softmax"),
    ):
        with pytest.raises(InputError, match=said):
            repo.evaluate(frame(cells))


def test_logits_beside_predicted_labels_are_passed_over(repo, shares):
    labels = frame([CLASSES[n] for n in shares.argmax(axis=1)], "prediction")
    both = labels.with_columns(scores=pl.Series(np.log(shares).tolist()))
    assert repo.evaluate(both).metrics == repo.evaluate(labels).metrics
