import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

import lineage


def classes(*names):
    return {"_type": "ClassLabel", "names": list(names)}


def parquet(path, labels, feature):
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": feature}}})}
    texts = [f"{path} {n}" for n in range(len(labels))]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    table = pyarrow.table({"text": texts, "label": labels}, metadata=metadata)
    pyarrow.parquet.write_table(table, path)
    return path


def exported(repo, folder):
    repo.export(folder, format="huggingface")
    table = pyarrow.ipc.open_stream(next(Path(folder).rglob("*.arrow"))).read_all()
    feature = json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]["label"]
    return table["label"].to_pylist(), feature.get("feature", feature)["names"]


@pytest.mark.parametrize("declared_before", [False, True])
def test_classes_keep_their_numbers(repo, commit, declared_before):
    names = ["no", "unused", "disaster"]
    if declared_before:
        repo.init()
    repo.commit(parquet("a.parquet", [2, 0, -1], classes(*names)))
    assert exported(repo, "one") == ([2, 0, -1], names)
    repo.init(abstain="skip")
    commit("text,label", "x,NO", "y,another")
    assert exported(repo, "two") == ([2, 0, -1, 0, 3], [*names, "another"])
    with pytest.raises(lineage.InputError, match="number of the class 'disaster'"):
        commit("text,label", "z,2")


def test_lists_of_classes_keep_their_numbers(repo):
    feature = {"_type": "List", "feature": classes("z", "y", "x")}
    repo.commit(parquet("a.parquet", [[0], None, [], [2]], feature))
    assert exported(repo, "out") == ([[0], None, [], [2]], ["z", "y", "x"])


@pytest.mark.parametrize("as_list", [lambda f: [f], lambda f: {"_type": "List", "feature": f}])
def test_a_class_inside_a_span_keeps_its_name(repo, as_list):
    spans = [[{"start": 0, "end": 1, "label": 1}], None, []]
    repo.commit(parquet("a.parquet", spans, as_list({"label": classes("PER", "LOC")})))
    assert repo.read()["label"].to_list() == ['[{"end":1,"label":"LOC","start":0}]', None, "[]"]


@pytest.mark.parametrize("path", ["{}.parquet", "{}/0000.parquet", "{}-00000-of-00001.parquet"])
def test_a_split_keeps_its_whole_name(repo, path):
    splits = ["test_matched", "test_mismatched", "train"]
    for split in splits:
        parquet(f"hub/{path.format(split)}", [0], classes("a"))
    repo.commit("hub")
    assert repo.read()["split"].to_list() == splits


def test_the_order_comes_through_a_merge(cli, repo, commit):
    commit("text,label", "x,no")
    cli("branch side")
    commit("text,label", "y,no")
    cli("switch side")
    cli(["commit", parquet("a.parquet", [1], classes("no", "disaster"))])
    cli("switch main")
    cli("merge side")
    assert exported(repo, "one")[1] == ["no", "disaster"]
    commit("text,label", "z,no")
    assert exported(repo, "two")[1] == ["no", "disaster"]
