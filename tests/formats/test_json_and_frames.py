import json
import random
from datetime import datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow
import pytest
from pyarrow.parquet import write_table

from lineage.formats.json import values as json_values
from lineage.formats.tables import spool, table


def test_numbers_and_dates_stay_as_typed(cells):
    line = '{"id": 9007199254740993123, "a": 1.10, "b": "2024-01-02", "c": true, "d": [1.0, "é"]}'
    assert cells("a.jsonl", line) == [
        (1, "9007199254740993123", "1.10", "2024-01-02", "true", '[1.0,"é"]')
    ]


def test_a_key_that_first_appears_late(repo, write_json, monkeypatch):
    monkeypatch.setattr(table, "BATCH_ROWS", 4)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 10)
    rows = [{"id": n, "text": f"t{n}"} for n in range(9)] + [{"id": 9, "text": "t9", "label": "x"}]
    repo.commit(write_json("a.jsonl", rows))
    assert repo.read().rows() == [(str(n), f"t{n}", "x" if n == 9 else None) for n in range(10)]


@pytest.mark.parametrize(
    "content",
    [
        '[{"id": 1, "text": "a"}, {"id": 2, "text": "b"}]',
        '\ufeff{"id": 1, "text": "a"}\r\n \r\n{"text": "b", "id": 2}',
        '{"id": 1, "text": "a"}\r{"id": 2, "text": "b"}\r',
        '{\n "id": 1,\n "text": "a"\n}\n{\n "id": 2,\n "text": "b"\n}\n',
        '{"version": 3, "data": [{"id": 1, "text": "a"}, {"id": 2, "text": "b"}]}',
    ],
)
def test_the_shapes_that_records_come_in(cells, content):
    assert [row[1:] for row in cells("a.json", content)] == [("1", "a"), ("2", "b")]


def test_a_list_is_read_across_chunks(cells, monkeypatch):
    rng = random.Random(1)
    rows = [
        {"id": n, "text": 'é😀"\\\n' * rng.randint(1, 60), "flag": rng.choice([True, False])}
        for n in range(1500)
    ]
    expected = [(n + 1, str(n), r["text"], json.dumps(r["flag"])) for n, r in enumerate(rows)]
    for size, indent in ((1, None), (97, 1)):
        monkeypatch.setattr(json_values, "CHUNK_CHARACTERS", size)
        assert cells("a.json", json.dumps(rows, indent=indent)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" " * 70_000 + "[ ]", "has no rows"),
        ("\N{NO-BREAK SPACE}" * 1_100_000 + "[ ]", "has no rows"),
        ('{"id": 1}\n{"id": 2, "text": "cu', "line 2: not valid JSON"),
        ('[{"id": 1},\n{"id": 2}', "line 2: not valid JSON"),
        ('[{"id": 1},\n{"id": 2},\n]', "line 3: not valid JSON"),
        ('[{"id": 1}]\n[{"id": 2}]', "line 2: not valid JSON (Extra data"),
        ("[" + '{"id": 1},\n' * 120_000 + "oops]", "line 120001: not valid JSON"),
        ('{"id": 1}\n{"id": 2, "id": 3}', "line 2: an object has the key 'id' twice"),
        ('[{"id": 1}, 5]', "record 2: a record is not an object"),
        ('{"id": 1, "text": "\\ud83d"}', "line 1: 'text' holds half of a character"),
        ('{"id": 1, "text\\ud83d": "a"}', "a column cannot be named 'text\\ud83d'"),
        ('{"id": 1, "a": ' + "[" * 101 + "0" + "]" * 101 + "}", "limit of 100 levels"),
        ("[" * 100_000, "limit of 100 levels"),
        ('{"id": {"0": 1}, "text": {"1": "a"}}', 'orient="records"'),
        ('{"id": [1, 2], "text": ["a"]}', "one object of columns"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_json(write, refused, content, message):
    assert message in refused(write("a.json", content))


def test_every_kind_of_table_gives_the_hash_of_its_csv(repo, commit):
    expected = commit(
        "id,text,label,score", "9007199254740993123,a,pos,0.5", "7,NA,,", "8,c,neg,2.0"
    ).dataset_hash
    columns = {
        "id": [9007199254740993123, 7, 8],
        "text": ["a", "NA", "c"],
        "label": ["pos", None, "neg"],
        "score": [0.5, float("nan"), 2.0],
    }
    frame, pandas = pl.DataFrame(columns), pd.DataFrame(columns)
    pandas.iloc[[2, 0, 1]].to_parquet("a.parquet")
    tables = [frame, frame.lazy(), pyarrow.table(columns), pandas, "a.parquet"]
    tables += [pandas.set_index("id"), pandas.set_index("id", drop=False)]
    tables += [pandas.astype({"label": "category"}), frame.cast({"label": pl.Categorical})]
    assert {repo.hash(each).dataset_hash for each in tables} == {expected}


def test_lists_and_times_in_a_table(repo, events):
    when = pl.Series([datetime(2025, 3, 1, 12)]).dt.replace_time_zone("Asia/Dhaka")
    repo.commit(pl.DataFrame({"id": [1], "label": [["b", "a"]], "annotator": "x", "time": when}))
    assert events("label, labelled_at::TIMESTAMP") == [('["a","b"]', datetime(2025, 3, 1, 6))]


def test_what_is_no_table(write, refused):
    assert "it is a dict" in refused({"id": [1]})
    assert "one type" in refused(pd.DataFrame({"id": [1, "a"]}))
    assert "not a whole Parquet file" in refused(write("a.parquet", "PAR1 cut off"))
    assert "--format" in refused(write("a.dat", "id\n1\n"))
    assert "there is no format" in refused(write("a.csv", "id\n1\n"), format="xml")
    assert "not a Hugging Face dataset" in refused(write("folder/a.csv", "id\n1\n").parent)


def test_integers_that_pandas_made_floats_for_a_missing_value(repo):
    repo.commit(pd.DataFrame({"id": [1, 2], "label": [1, 0], "score": [1.0, 2.0]}))
    assert repo.commit(pd.DataFrame({"id": [1, 2], "label": [1, None]})).version is None
    assert repo.read().row(0) == ("1", 1, 1.0)


def test_a_parquet_file_from_pandas_is_read_as_its_frame(cells, monkeypatch):
    monkeypatch.setattr("lineage.formats.arrow.parquet.BATCH_ROWS", 2)
    columns = {"id": [1, 2, 3], "label": [1, 0, None], "score": [1, None, 0.5], "n": [1.0] * 3}
    pd.DataFrame(columns).to_parquet("a.parquet")
    assert cells("a.parquet") == cells(pd.DataFrame(columns))
    assert cells("a.parquet")[0] == (1, "1", "1", "1.0", "1.0")
    pl.DataFrame({"id": [1, 2], "score": [1.0, None]}).write_parquet("b.parquet")
    assert cells("b.parquet")[0] == (1, "1", "1.0")


def test_a_class_without_a_name_is_no_label(cells):
    features = {"label": {"_type": "ClassLabel", "names": ["pos", None]}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    write_table(pyarrow.table({"id": [1, 2], "label": [0, 1]}, metadata=about), "a.parquet")
    assert cells("a.parquet") == [(1, "1", "pos"), (2, "2", None)]


def test_a_list_of_a_fixed_length_has_its_class_names(cells):
    features = {"label": {"feature": {"_type": "ClassLabel", "names": ["a", "b"]}, "length": 1}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    label = pyarrow.array([[1]], pyarrow.list_(pyarrow.int64(), 1))
    write_table(pyarrow.table({"id": [1], "label": label}, metadata=about), "a.parquet")
    assert cells("a.parquet") == [(1, "1", '["b"]')]


def test_a_splits_name_may_have_dots(cells, tmp_path):
    (tmp_path / "hub").mkdir()
    for id, split in enumerate(["train.clean", "train.other"]):
        pl.DataFrame({"id": [id]}).write_parquet(f"hub/{split}-00000-of-00001.parquet")
    assert cells("hub") == [(1, "0", "train.clean"), (2, "1", "train.other")]


@pytest.mark.parametrize("part", [b"words", b"element", b"label"])
def test_a_parquet_file_with_bytes_that_are_no_text(write, refused, part):
    table = pyarrow.table({"id": ["1"], "text": ["words"], "label": [["a"]]})
    write_table(table, "a.parquet", compression="none", store_schema=False)

    damaged = Path("a.parquet").read_bytes().replace(part, b"\x95" + part[1:])
    assert "is not a whole Parquet file" in refused(write("a.parquet", damaged))
