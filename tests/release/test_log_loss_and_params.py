"""`eval`'s log loss against scikit-learn, and a model's parameters."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss


@pytest.mark.parametrize("classes", [["neg", "pos"], ["a", "b", "c", "d"]])
def test_log_loss_is_scikit_learns(repo, classes):
    rng = np.random.default_rng(0)
    labels, shares = rng.choice(classes, 60), rng.dirichlet(np.ones(len(classes)), 60)
    shares[:8] = np.eye(len(classes))[0]  # sure, and often wrong
    ids = pl.DataFrame({"id": range(60)})
    repo.commit(ids.with_columns(label=labels))
    file = ids.hstack(pl.DataFrame(shares, schema=[f"p_{name}" for name in classes]))
    expected = pytest.approx(log_loss(labels, shares), rel=1e-6)
    result = repo.evaluate(file.reverse(), resamples=50)
    assert result.metrics["log_loss"] == expected and "log_loss" in result.intervals
    assert repo.evaluate(file, positive=classes[0], resamples=0).metrics["log_loss"] == expected
    if len(classes) == 2:
        scores = ids.with_columns(score=shares[:, 1])
        assert repo.evaluate(scores, resamples=0).metrics["log_loss"] == expected
        logits = scores.with_columns(pl.col("score") * 8 - 4)
        assert "log_loss" not in repo.evaluate(logits, resamples=0).metrics


def test_parameters_are_recorded_shown_and_exported(repo, commit, cli, write):
    commit("id,text,label,split", "1,one,pos,train", "2,two,neg,test")
    write("params.yaml", "lr: 0.1\nlayers: [64, 32]\n")
    added = cli.json(
        "model add m --params params.yaml --param lr=1e-3 --param note=a=b --param run=007",
        schema="model",
    )
    assert added["params"] == {"lr": 0.001, "layers": [64, 32], "note": "a=b", "run": "007"}
    assert "lr=0.001, layers=[64, 32]" in cli("model show m").stdout
    assert "params.lr" in cli("graph --format openlineage").stdout
    assert "run=007" in cli("card").stdout
    odd = {"C": np.float32(0.5), "missing": float("nan"), "folder": Path("a")}
    assert repo.add_model("n", params=odd).params == {"C": 0.5, "missing": "NaN", "folder": "a"}
    cli("model list -o models.csv")
    assert pl.read_csv("models.csv")["params.lr"].to_list() == [0.001, None]
    cli("model add m --param lr=1", code=4)
