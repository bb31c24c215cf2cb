"""The walk-through in examples/competition.sh tells the story that it means to."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support import ROOT


def column(file, name):
    with Path(file).open(encoding="utf-8") as lines:
        return {row["id"]: float(row[name]) for row in csv.DictReader(lines)}


def auc(labels, scores):
    ones, zeros = ([scores[id] for id in labels if labels[id] == each] for each in (1, 0))
    wins = sum((one > zero) + (one == zero) / 2 for one in ones for zero in zeros)
    return pytest.approx(wins / (len(ones) * len(zeros)))


def test_the_walk_through(cli, repo, tmp_path):
    shutil.copytree(ROOT / "examples/competition", tmp_path, dirs_exist_ok=True)
    script = (ROOT / "examples/competition.sh").read_text(encoding="utf-8")
    printed = ""
    for command, target in re.findall(r"^run (.*?)(?: > (.*))?$", script, re.MULTILINE):
        printed += (output := cli(command).stdout)
        if target:
            Path(target).write_text(output, encoding="utf-8")

    labels, scores = column("train.csv", "target"), column("oof.csv", "prediction")
    leaked = ["c02", "c20", "c21", "c30"]
    folds = dict(repo.read()["id", "fold"].rows())
    assert folds == column("oof.csv", "fold")
    assert (folds["c01"], folds["c17"]) == (folds["c13"], folds["c28"])
    assert repo.model("baseline").metrics["auc"] == auc(labels, scores)
    without_leaked = json.loads(Path("scores.json").read_bytes())["leaks"]["without_leaked"]
    clean = {id: label for id, label in labels.items() if id not in leaked}
    assert without_leaked["metrics"]["auc"] == auc(clean, scores)

    assert repo.impact("baseline").changes["id", "change", "guideline"].rows() == [
        *((id, "relabelled", "g2") for id in ("c06", "c07", "c19")),
        *((id, "leaked", None) for id in leaked),
    ]
    assert "7 of 30 training rows" in printed
    relabelled = labels | column("recheck.csv", "target")
    assert repo.evaluate("oof.csv", resamples=0).metrics["auc"] == auc(relabelled, scores)
