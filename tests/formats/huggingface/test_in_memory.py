"""Datasets of the real library, where it is installed."""

import polars as pl
import pytest

datasets = pytest.importorskip("datasets")

ROWS = [
    {"messages": [{"role": "user", "content": "What is the capital of Norway?"}], "label": 1},
    {"messages": [{"role": "user", "content": "Name a prime.", "name": "ann"}], "label": 0},
    {"messages": [{"role": "user", "content": "How far away is the moon?"}], "label": 1},
]
CLASSES = ["good", "bad"]


@pytest.fixture(params=["whole", "each"])
def data(request):
    messages = datasets.Json() if request.param == "whole" else datasets.List(datasets.Json())
    features = datasets.Features(messages=messages, label=datasets.ClassLabel(names=CLASSES))
    return datasets.Dataset.from_list(ROWS, features=features)


def test_a_selection_goes_in_with_its_class_names_and_comes_back(repo, data, tmp_path):
    repo.commit(data.select([1, 0]))
    assert repo.read().drop("id").to_dicts() == [
        row | {"label": CLASSES[row["label"]]} for row in ROWS[1::-1]
    ]
    repo.export(tmp_path / "out", format="huggingface")
    back = datasets.load_from_disk(tmp_path / "out")["train"]
    assert back.remove_columns("id").to_list() == ROWS[1::-1]
    assert back.features["label"].names == CLASSES


def test_each_row_of_several_splits_has_its_own(repo, data):
    unlabelled = data.select([2]).remove_columns("label")
    repo.commit(datasets.DatasetDict(train=data.select([0, 1]), test=unlabelled))
    assert repo.read().select("split", "label").rows() == [
        ("train", "bad"),
        ("train", "good"),
        ("test", None),
    ]


def test_a_leak_check_takes_datasets(repo, data, tmp_path):
    rows = data.select([0, 1])
    report = repo.leak(rows, against=data.select([1, 2]))
    assert report.matched_rows == 1
    repo.export_clean(report, tmp_path / "clean.jsonl", source=rows)
    assert pl.read_ndjson(tmp_path / "clean.jsonl")["messages"].to_list() == [ROWS[0]["messages"]]
