import json
import random
from pathlib import Path

import polars as pl
import pyarrow
import pyarrow.parquet
import pytest

import lineage

FORMATS = ["csv", "tsv", "json", "jsonl", "parquet", "xlsx", "huggingface"]
PIECES = ['"', '""', "\t", "\r", "\r\n", "\n", "\ufeff", " ", ",", ";", "|", "'", "\\", "=", "#"]
PIECES += ["a", "NA", "007", "1.0", "ভালো", "😀", "\u2028", "\x1b", "_x000D_", "<b>&amp;", "[", "{"]


def assert_exports_hash(repo, folder):
    expected = repo.hash().dataset_hash
    for name in FORMATS:
        target = folder / f"out.{name}"
        repo.export(target, format=name)
        assert repo.hash(target).dataset_hash == expected, name


@pytest.mark.parametrize("seed", range(2))
def test_awkward_texts_survive_every_format(repo, tmp_path, seed):
    rng = random.Random(seed)

    def column():
        return ["".join(rng.choices(PIECES, k=rng.randint(0, 4))) for _ in range(150)]

    labels = rng.choices(["pos", "1.0", "NA", 'a "b"', None], k=150)
    ids = [f"{n:03}{text}x" for n, text in enumerate(column())]
    repo.commit(pl.DataFrame({"id": ids, "text": column(), "label": labels, "a;b|c": column()}))
    assert_exports_hash(repo, tmp_path)


@pytest.mark.parametrize(
    "columns",
    [
        {"id": ["a", "b c", "x,y", "text"]},
        {"id": ["1", "2"], "text": ['"quoted"', "plain"]},
        {"id": ["1", "2"], "text": ["a\nb", "c\td"]},
        {"id": ["1", "2"], "text": ["a", None], "label": [None, "x"], "empty": [None, None]},
        {
            "id": ["1", "2"],
            "text": ["a", "b"],
            "n": ["9007199254740993123", "1"],
            "f": ["1.0", "0.5"],
        },
        {"id": ["1", "2"], "text": ["a", "b"], "label": ["a#b", "c"], "Comments": ["x", None]},
    ],
)
def test_small_datasets_survive_every_format(repo, tmp_path, columns):
    frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    repo.commit(frame)
    assert_exports_hash(repo, tmp_path)


def test_a_sample_is_seeded_and_taken_after_the_condition(cli, commit):
    commit("id,text,label", *(f"{n},t{n},{'pos' if n % 2 else 'neg'}" for n in range(100)))

    def drawn(options):
        return [int(row["id"]) for row in json.loads(cli(f"export --json {options}").stdout)]

    ten = drawn("--sample 10 --where \"label = 'pos'\"")
    assert len(ten) == 10
    assert ten == sorted(ten) == drawn("--sample 10 --seed 0 --where \"label = 'pos'\"")
    assert all(n % 2 for n in ten)
    assert drawn("--sample 10") != drawn("--sample 10 --seed 1") != list(range(10))
    assert set(drawn("--sample 5")) < set(drawn("--sample 10"))
    assert cli.json("export --sample 500 -o a.csv")["rows"] == 100


@pytest.fixture
def stored(commit):
    commit("id,text,label,shop", "007,same,pos,north", "12,same,neg,", "r3,other,,south")


@pytest.mark.usefixtures("stored")
class TestRoundTrips:
    def test_label_studio(self, repo, write_json, events):
        repo.export("tasks.json", format="label-studio")
        tasks = json.loads(Path("tasks.json").read_text())
        assert tasks[0]["predictions"][0]["result"][0]["value"] == {"choices": ["pos"]}
        assert repo.commit("tasks.json").version is None
        result = [{"from_name": "sentiment", "to_name": "text", "value": {"choices": ["neu"]}}]
        answered = {"annotations": [{"completed_by": 1, "result": result}]}
        repo.commit(
            write_json("a.json", [t | answered | {"id": 12 + n} for n, t in enumerate(tasks)])
        )
        own = {"sentiment": "pos", "annotator": 2, "annotation_id": 1, "lead_time": 1}
        minimal = [t["data"] | own | {"id": 12 + n} for n, t in enumerate(tasks)]
        repo.commit(write_json("min.json", minimal))
        assert events(where="kind = 'vote'") == [
            (row, *vote) for row in ("007", "12", "r3") for vote in (("1", "neu"), ("2", "pos"))
        ]
        assert repo.read().columns == ["id", "text", "label", "shop"]

    def test_prodigy(self, repo, write_json, events):
        repo.export("tasks.jsonl", format="prodigy", labels=False)
        tasks = lines_of("tasks.jsonl")
        assert [option["id"] for option in tasks[0]["options"]] == ["neg", "pos"]
        assert tasks[0]["accept"] == []
        assert repo.commit("tasks.jsonl").version is None
        own = {"accept": ["neg"], "answer": "accept", "_input_hash": 5, "_annotator_id": "r-a"}
        result = repo.commit(write_json("a.jsonl", [task | own for task in tasks]))
        assert (result.counts.added, result.counts.attributes_edited) == (0, 0)
        assert events("id", "kind = 'vote'") == [("007",), ("12",), ("r3",)]

    def test_doccano(self, repo, write_json, events):
        repo.export("tasks.jsonl", format="doccano", labels=True)
        tasks = lines_of("tasks.jsonl")
        back = [task | {"id": 12 + n, "Comments": []} for n, task in enumerate(tasks)]
        assert repo.commit(write_json("rina.jsonl", back)).counts.added == 0
        assert events(where="kind = 'vote'") == [("007", "rina", "pos"), ("12", "rina", "neg")]


def test_what_a_tool_cannot_show(cli, commit):
    commit("id,text_a,text_b,label", "1,a,b,x")
    assert "shows one text" in cli("export --format prodigy -o a.jsonl", code=2).stderr
    assert not Path("a.jsonl").exists()
    assert "is a folder" in cli("export --format huggingface", code=2).stderr


def test_a_hugging_face_folder_has_splits_and_class_names(repo, commit):
    repo.init(labels=["pos", "neg"])
    commit("id,text,label,split", "1,a,neg,train", "2,b,,test")
    repo.export("hf", format="huggingface")
    assert json.loads(Path("hf/dataset_dict.json").read_text()) == {"splits": ["train", "test"]}
    train = pyarrow.ipc.open_stream("hf/train/data-00000-of-00001.arrow").read_all()
    assert train["label"].to_pylist() == [1]
    assert b'"names": ["pos", "neg"]' in train.schema.metadata[b"huggingface"]
    assert repo.hash("hf").versions == ("v1",)
    with pytest.raises(lineage.UsageError, match="exists already"):
        repo.export("hf", format="huggingface")


@pytest.mark.parametrize("label", [["b", "a"], [[0, 1, "X"]]])
def test_lists_in_a_hugging_face_folder(repo, write_json, label):
    rows = [{"id": n, "text": "a", "label": each} for n, each in enumerate([label, [], None])]
    repo.commit(write_json("a.jsonl", rows))
    repo.export("hf", format="huggingface")
    assert repo.hash("hf").versions == ("v1",)


def test_parquet_from_the_hub_gives_class_names(repo, refused):
    features = {"label": {"_type": "ClassLabel", "names": ["neg", "pos"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    Path("hub/data").mkdir(parents=True)

    def shard(split, text, label):
        table = pyarrow.table({"text": [text], "label": [label]}, metadata=metadata)
        pyarrow.parquet.write_table(table, f"hub/data/{split}-00000-of-00001.parquet")

    shard("train", "a", 1)
    shard("test", "b", -1)
    repo.commit("hub")
    assert repo.read().drop("id").rows() == [("b", None, "test"), ("a", "pos", "train")]
    assert repo.commit("hub/data/train-00000-of-00001.parquet").version is None
    shard("test", "b", 2)
    assert "holds the class 2" in refused("hub")


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.mark.parametrize(("tool", "label"), [("doccano", ["a"]), ("prodigy", [[0, 1, "X"]])])
def test_a_file_without_labels_changes_none(repo, write_json, tool, label):
    task = "label" if tool == "doccano" else "spans"
    repo.commit(write_json("a.jsonl", [{"id": 1, "text": "a", "label": label}]), task=task)
    repo.export("tasks.jsonl", format=tool, labels=False)
    assert repo.commit("tasks.jsonl").counts.relabelled == 0


def test_doccano_gets_every_attribute_on_every_line_but_none_of_its_own(repo, commit):
    commit("id,text,data,cats,shop", "1,a,x,y,north", "2,b,x,y,")
    repo.export("tasks.jsonl", format="doccano")
    assert lines_of("tasks.jsonl")[1] == {
        "id": "2",
        "lineage_id": "2",
        "text": "b",
        "label": None,
        "shop": "",
    }
