import hashlib
import json
import shutil
import subprocess

import polars as pl
import pytest

import lineage
from lineage.errors import ConflictError, InputError, UsageError
from lineage.history.records.models import models_using
from lineage.reports.graph import render_graph
from tests.support import check_schema, files_in

TEXTS = ["alpha alpha", "the second", "drei drei drei", "quatre", "number five", "sixth", "seven"]
ROWS = pl.DataFrame(
    {
        "id": ["007", "2", "3", "4", "5", "6", "7"],
        "text": TEXTS,
        "split": ["train"] * 4 + ["Test", "test", "dev"],
        "label": ["pos"] * 7,
    }
)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    lineage.open(folder).commit(ROWS, guideline="g1")
    return folder


@pytest.fixture
def store(first, tmp_path, repo):
    shutil.copytree(first, tmp_path, dirs_exist_ok=True)
    return repo


def test_the_split_names_the_rows_and_a_name_is_kept(store, cli, write):
    write("eval.json", '{"dataset_hash": "00", "ok": true, "metrics": {"accuracy": 0.5}}')
    write("weights/b/c.bin", "c")
    write("weights/a.bin", "a")
    adding = "model add m --metrics eval.json --metric loss=1e-3 --artifact weights --code abc"
    before = files_in(store.path)
    assert cli.json(f"{adding} --dry-run")["id"] is None
    assert files_in(store.path) == before

    model = cli.json(adding)
    assert (model["train_rows"], model["test_rows"], model["version"]) == (4, 2, "v1")
    assert model["metrics"] == {"accuracy": 0.5, "loss": 0.001}
    assert model["dataset_hash"] == store.hash().dataset_hash
    assert ["'dev'" in model["warnings"][0], "another dataset" in model["warnings"][1]] == [1, 1]
    sums = "".join(
        f"{hashlib.sha256(name[-5].encode()).hexdigest()}  {name}\n"
        for name in ("a.bin", "b/c.bin")
    )
    assert model["artifact"]["sha256"] == hashlib.sha256(sums.encode()).hexdigest()
    check_schema(json.loads((store.path / "manifests/00000002.json").read_text()), "manifest.json")

    assert cli.json(adding)["id"] == model["id"]
    assert "--force" in cli("model add m", code=4).stderr
    assert cli.json("model show m") == model | {"warnings": []}
    store.add_model("m", train_ids=["7"], test_ids=["6"], force=True)
    assert [m["train_rows"] for m in cli.json("model list -o m.csv", schema="model-list")] == [1]
    assert pl.read_csv("m.csv")["name"].to_list() == ["m"]
    assert models_using(store._catalog(), pl.Series(["2"])) == ["m"]
    assert "The store has: 'm'" in cli("model show n", code=1).stderr
    assert len(store.log()) == 1


def test_an_evaluation_gives_its_metrics(store):
    predictions = pl.DataFrame({"id": ["5", "6"], "prediction": ["pos", "neg"]})
    evaluation = store.evaluate(predictions, where="id in ('5', '6')", resamples=20)
    assert store.add_model("m", metrics=evaluation).metrics["accuracy"] == 0.5


def test_rows_by_condition_and_by_file(store, write):
    def rows(**given):
        model = store.add_model("m", dry_run=True, **given)
        return model.train_rows, model.test_rows, model.overlap

    assert rows(test_where="id = '2'") == (3, 1, 0)
    assert rows(train_ids=write("ids.txt", "007\n2\n")) == (2, 2, 0)
    assert rows(train_ids=write("a.csv", "x,key\n,2\n,2\n,5\n"), id="key") == (2, 2, 1)
    assert rows(train_ids=pl.Series([2, 3]), test_ids=ROWS.tail(1)) == (2, 1, 0)
    assert "overlap in 1 row" in store.add_model("m", train_ids=[5]).warnings[0]
    with pytest.raises(ConflictError):
        store.add_model("m", train_ids=[6])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"train_ids": ["2", "07"]}, "1 row that v1 lacks: '07'"),
        ({"train_ids": []}, "names no row"),
        ({"test_where": "false"}, "names no row"),
        ({"train_where": "true", "train_ids": ["2"]}, "both name the rows"),
        ({"metrics": {"f1": float("nan")}}, "not a finite number"),
        ({"metrics": [{"f1": 1}, {"f1": 0}]}, "given twice"),
        ({"metrics": "none.json"}, "cannot be read"),
        ({"artifact": "none.bin"}, "cannot be read"),
    ],
)
def test_bad_input_is_refused(store, given, cause):
    with pytest.raises((InputError, UsageError), match=cause):
        store.add_model("m", **given)
    assert store.models() == []


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_code_revision_comes_from_git(store, write, monkeypatch, tmp_path):
    def git(*words):
        identity = ["-c", "user.name=lead", "-c", "user.email=lead@example.com"]
        return subprocess.check_output(["git", *identity, *words], text=True).strip()

    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert store.add_model("none").code is None
    git("init", "-q")
    git("add", write("train.py", "1").name)
    git("commit", "-qm", "Train", "--no-gpg-sign", "--no-verify")
    clean = store.add_model("clean").code
    write("train.py", "2")
    assert (clean.revision, clean.dirty) == (git("rev-parse", "HEAD"), False)
    assert store.add_model("dirty").code.dirty


def test_impact(store, cli):
    store.add_model("m")
    votes = pl.DataFrame({"id": ["007", "5", "7", "6"], "label": ["neg"] * 4})
    store.commit(votes, annotator="ann1", guideline="g2", reason="sarcasm")
    store.commit(pl.DataFrame({"id": ["6"], "label": ["pos"]}))
    store.init("topic")
    store.commit(pl.DataFrame({"id": ["2"], "text": ["copied later"], "topic": ["x"]}))
    store.commit(store.read().filter(pl.col("id") != "3"), snapshot=True)
    corpus = pl.DataFrame({"text": ["copied later", "sixth", "seven"]})
    for message in ("once", "again"):
        store.record_check(store.leak(against=corpus), message=message)
    store.erase("4", reason="asked")

    found = cli.json("model impact m -o impact.csv", schema="model-impact")
    lines = pl.read_csv("impact.csv", infer_schema=False)
    assert lines.select(
        "id", "use", "change", "new", "annotator", "guideline", "version"
    ).rows() == [
        ("5", "test", "relabelled", "neg", "ann1", "g2", "v2"),
        ("007", "train", "relabelled", "neg", "ann1", "g2", "v2"),
        ("2", "train", "text_edited", "copied later", "lead", None, "v4"),
        ("3", "train", "removed", None, "lead", None, "v5"),
        ("4", "train", "erased", None, "lead", None, "v6"),
        ("6", "test", "leaked", None, "lead", None, "v5"),
    ]
    assert (found["train"]["affected"], found["test"]["leaked"], found["checks"]) == (4, 1, 2)
    cause = {"change": "relabelled", "guideline": "g2", "annotator": "ann1", "train": 1, "test": 1}
    assert found["causes"][0] == cause
    assert store.impact("m", at="v2").test.relabelled == 2
    assert "4 of 4 training rows and 2 of 2 test rows" in cli("model impact m").stdout
    assert store.add_model("late", at="v1", train_ids=["4"]).train_rows == 1
    store.add_model("new")
    assert store.impact("new").train.affected == 1
    assert "comes after v1" in cli("model impact new --at v1", code=2).stderr


def test_a_model_of_a_merged_branch(store):
    store.switch("other", create=True)
    store.commit(pl.DataFrame({"id": ["2"], "label": ["neg"]}), annotator="ann1")
    store.add_model("m")
    store.switch("main")
    store.commit(pl.DataFrame({"id": ["3"], "label": ["neg"]}))
    assert (store.model("m").version, store.impact("m").train.relabelled) == ("other:v2", 2)
    store.merge("other")
    assert store.impact("m").changes["id"].to_list() == ["3"]
    assert store.stats().votes.count == 1
    graph = store.graph()
    names = {node.id: node.name for node in graph.nodes if node.kind != "file"}
    edges = {(names[e.source], names[e.target]) for e in graph.edges if e.source in names}
    assert edges == {("v1", "v2"), ("v1", "v3"), ("v3", "m"), ("v2", "v4"), ("v3", "v4")}
    assert render_graph(graph, "html").count("marker-end") == len(graph.edges)
    assert [model.name for model in store.card().models] == ["m"]
