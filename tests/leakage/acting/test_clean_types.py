"""A clean copy holds the source's own values. Arrow and `json` are the oracles."""

import datetime
import gzip
import json
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow
import pyarrow.parquet
import pytest

from lineage.errors import InputError

CORPUS = pl.DataFrame({"text": ["a leaked sentence"]})
TEXTS = ["the first one", None, "a leaked sentence", "quite another"]
FEATURES = {"label": {"_type": "ClassLabel", "names": ["no", "disaster"]}}
TYPED = pyarrow.table(
    {
        "Text": TEXTS,
        "label": pyarrow.array([1, None, 0, 0], pyarrow.int8()),
        "tags": [["b", "a"], None, ["x"], []],
        "meta": [{"n": 1}, None, {"n": 2}, {"n": None}],
        "seen": [datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC), None, None, None],
        "price": [Decimal("1.50"), None, None, Decimal("2.00")],
        "view": pyarrow.array(["a", None, "c", "d"], pyarrow.string_view()),
        "ok": [True, None, True, False],
        "shop": pyarrow.array(["", None, "n", "s"]).dictionary_encode(),
    },
    metadata={"huggingface": json.dumps({"info": {"features": FEATURES}}), "own": "kept"},
)
LINES = [
    '{"id": 9007199254740993, "text": "caf\\u00e9", "tags": ["b", "a"], "p": 1.10, "m": {"a": 1}}',
    "",
    '{"id": 2, "text": "a leaked sentence", "tags": [], "p": 2}',
    '{"id": 3, "text": "other", "tags": [], "note": "", "p": null, "m": {"b": true}}',
]
CLEAN = [json.loads(LINES[0]), json.loads(LINES[3])]


@pytest.fixture
def cleaned(repo):
    def cleaned(source, target):
        assert repo.export_clean(repo.leak(source, against=CORPUS), target, source) == 2
        return Path(target)

    return cleaned


def test_parquet_keeps_its_schema(cleaned):
    pyarrow.parquet.write_table(TYPED, "rows.parquet", row_group_size=3)
    expected = pyarrow.parquet.read_table("rows.parquet")
    copy = pyarrow.parquet.read_table(cleaned("rows.parquet", "clean.parquet"))
    assert copy.schema.equals(expected.schema, check_metadata=True)
    assert copy.to_pylist() == expected.to_pylist()[::3]

    first = json.loads(cleaned("rows.parquet", "clean.json").read_text())[0]
    assert [first[name] for name in ("label", "tags", "meta", "ok")] == [
        *("disaster", ["b", "a"], {"n": 1}, True)
    ]
    assert pl.read_csv(cleaned("rows.parquet", "clean.csv"))["label"].to_list() == [
        "disaster",
        "no",
    ]


@pytest.mark.parametrize("convert", [lambda t: t, pl.DataFrame, lambda t: t.to_pandas()])
def test_a_frame_keeps_its_types(cleaned, convert):
    rows = TYPED.select(["Text", "tags", "price"])
    copy = pyarrow.parquet.read_table(cleaned(convert(rows), "clean.parquet"))
    assert copy.to_pylist() == rows.take([0, 3]).to_pylist()


@pytest.mark.parametrize(
    ("names", "labels"), [(["no", "disaster"], [1, 0]), (["x"], ["disaster", "x"])]
)
def test_a_hugging_face_folder_keeps_the_numbers_that_its_splits_share(cleaned, names, labels):
    Path("hub").mkdir()
    features = {"label": {"_type": "ClassLabel", "names": names}}
    train = TYPED[2:].replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": features}})}
    )
    pyarrow.parquet.write_table(TYPED[:1], "hub/test.parquet")
    pyarrow.parquet.write_table(train, "hub/train.parquet")
    copy = pyarrow.parquet.read_table(cleaned("hub", "clean.parquet"))
    assert copy.select(["label", "split"]).to_pydict() == {
        "label": labels,
        "split": ["test", "train"],
    }
    assert (b"disaster" in (copy.schema.metadata or {}).get(b"huggingface", b"")) == (
        len(names) == 2
    )


def test_json_lines_are_copied_letter_for_letter(cleaned, write):
    source = write("rows.jsonl.gz", gzip.compress("\n".join(LINES).encode()))
    assert cleaned(source, "clean.jsonl").read_text().splitlines() == [LINES[0], LINES[3]]


@pytest.mark.parametrize("shape", ["[%s]", '{"data": [%s]}'])
def test_json_keeps_its_values(cleaned, write, shape):
    source = write("rows.json", shape % ",".join(filter(None, LINES)))
    assert json.loads(cleaned(source, "clean.json").read_text()) == CLEAN
    assert pyarrow.parquet.read_table(cleaned(source, "clean.parquet")).to_pydict() == {
        "id": [9007199254740993, 3],
        "text": ["café", "other"],
        "tags": [["b", "a"], []],
        "p": [1.1, None],
        "m": ['{"a":1}', '{"b":true}'],
        "note": [None, ""],
    }


def test_no_shard_of_a_corpus_is_passed_over(repo, write):
    write("dump/a.csv", "text\nnothing alike\n")
    write("dump/part-00000", '{"text": "a leaked sentence"}\n')
    write("dump/Makefile", "all:\n")
    assert repo.leak(CORPUS, against="dump").matched_rows == 1
    write("dump/b.avro", "Obj")
    with pytest.raises(InputError, match="with a glob"):
        repo.leak(CORPUS, against="dump")
    assert repo.leak(CORPUS, against="dump/*.csv").matched_rows == 0
