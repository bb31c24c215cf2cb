"""Small files that would fill memory. The limits are lowered, so that the files can be tiny."""

import gzip
import json
import math
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lineage import InputError
from lineage.formats.arrow import parquet
from lineage.formats.csv import dialect
from lineage.formats.files import memory, source
from lineage.formats.json import values
from lineage.formats.readers import open_table
from lineage.formats.records import reading
from lineage.formats.tables import table


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("a.csv", "id,text\n1,a\n2,%s\n"),
        ("a.tsv", "id\ttext\n1\ta\n2\t%s\n"),
        ("a.jsonl", '{"id":1,"text":"a"}\n{"id":2,"text":"%s"}\n'),
        ("a.json", '[{"id":1,"text":"a"},{"id":2,"text":"%s"}]'),
    ],
)
def test_a_line_that_unpacks_past_the_limit(name, shape, cells, refused, monkeypatch):
    monkeypatch.setattr(source, "MAX_UNPACKED_LINE", 1000)
    monkeypatch.setattr(values, "CHUNK_CHARACTERS", 100)
    packed = Path(f"{name}.gz")
    packed.write_bytes(gzip.compress((shape % ("x" * 900)).encode()))
    assert cells(packed)[1][2] == "x" * 900
    packed.write_bytes(gzip.compress((shape % ("x" * 1100)).encode()))
    assert "longer than the limit of 1,000 characters" in refused(packed)
    assert cells(name, shape % ("x" * 1100))[1][2] == "x" * 1100


def test_a_compressed_list_on_one_line_is_limited_by_record(cells, monkeypatch):
    monkeypatch.setattr(source, "MAX_UNPACKED_LINE", 1000)
    monkeypatch.setattr(values, "CHUNK_CHARACTERS", 100)
    records = [{"id": n, "text": "a text"} for n in range(500)]
    Path("a.json.gz").write_bytes(gzip.compress(json.dumps(records).encode()))
    assert len(cells("a.json.gz")) == 500


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
def test_the_limit_is_on_the_characters_of_each_line(end, cells, refused, monkeypatch):
    def packed(length):
        lines = ["id,text", *(f"{n},{'語' * (length - 2)}" for n in range(10))]
        Path("a.csv.gz").write_bytes(gzip.compress(end.join(lines).encode()))
        return "a.csv.gz"

    monkeypatch.setattr(source, "MAX_UNPACKED_LINE", 1000)
    assert cells(packed(900)) == [(n + 2, str(n), "語" * 898) for n in range(10)]
    assert "longer than the limit of 1,000 characters" in refused(packed(1010))


def test_a_corpus_that_is_streamed_has_the_same_limits(repo, write, monkeypatch):
    def search(*last):
        records = [*({"text": f"text number {n}"} for n in range(200)), *last]
        lines = "\n".join(map(json.dumps, records))
        Path("corpus.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
        return repo.leak(against="corpus.jsonl.gz")

    repo.commit(write("a.csv", "id,text\n1,some words to look for\n"))
    monkeypatch.setattr(source, "MAX_UNPACKED_LINE", 200_000)
    monkeypatch.setattr(table, "SPARE_CELLS", 0)
    assert len(search({"text": "x" * 190_000}, {"rare": "some words to look for"}).pairs) == 1
    with pytest.raises(InputError, match="longer than the limit of 200,000 characters"):
        search({"text": "x" * 210_000})
    with pytest.raises(InputError, match="500 of its records have 301 different keys"):
        search(*({f"k{n}": 1} for n in range(300)))
    with pytest.raises(InputError, match="more than 10,000 columns"):
        search({f"k{n}": 1 for n in range(10_001)})


def test_a_file_that_must_be_held_whole(refused, monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda: 100_000)
    for name in ("a.xlsx.gz", "a.parquet.gz"):
        Path(name).write_bytes(gzip.compress(bytes(100_000)))
        assert f"{name} is too large for the memory" in refused(name)


def test_rare_keys_stay_with_their_records(write_json, cells):
    values = {7: "seven", 20: [1], 21: "[1]", 49: None}
    records = [{"id": n} | ({"a": values[n]} if n in values else {}) for n in range(50)]
    found = {line - 1: cell for line, _, cell in cells(write_json("a.jsonl", records)) if cell}
    dense = [{"id": n, "a": values.get(n)} for n in range(50)]
    assert found.keys() == {7, 20, 21}
    assert cells("a.jsonl") == cells(write_json("b.jsonl", dense))


def test_lines_of_commas(write, refused, monkeypatch):
    assert "more than 10,000 columns" in refused(write("a.csv", "," * 300_000))
    monkeypatch.setattr(dialect, "MAX_DELIMITERS", 50)
    crowded = write("a.csv", "id,text\n1,a\n2,b" + "," * 50)
    assert "line 3: a line has more than 50 delimiters" in refused(crowded)


@pytest.mark.parametrize("corner", ["CQ1048576", "NTG9001", "Z999999", "ZZ99999"])
def test_one_stray_cell(corner, refused):
    book = openpyxl.Workbook()
    book.active.append(["id", "text"])
    book.active[corner] = "stray"
    book.save("a.xlsx")
    assert f"reaches to {corner}, past the limit of 10,000,300 cells" in refused("a.xlsx")


def test_keys_that_differ_in_every_record(write_json, cells, refused, monkeypatch):
    monkeypatch.setattr(table, "SPARE_CELLS", 0)
    monkeypatch.setattr(table, "CELLS_A_VALUE", 10)
    records = [{"text": f"t{n}", f"k{n}": 1} for n in range(20)]
    assert len(cells(write_json("a.jsonl", records[:19]))) == 19
    assert "20 of its records have 21 different keys" in refused(write_json("a.jsonl", records))


@pytest.mark.parametrize("held", [lambda t: t, lambda t: [t], lambda t: {"n": 1, "t": t}])
def test_a_text_that_parquet_stores_once_comes_in_small_batches(held, monkeypatch):
    monkeypatch.setattr(parquet, "REPEATED_BYTES", 10_000)
    monkeypatch.setattr(parquet, "BATCH_CHARACTERS", 10_000)
    texts = [held(text) for text in ["short"] * 60 + ["x" * 1000] * 140]
    pq.write_table(pa.table({"text": texts}), "a.parquet", row_group_size=50)
    batches = list(open_table("a.parquet", {})[0].batches())
    assert sum(map(len, batches)) == 200
    assert max(batch["text"].str.len_bytes().sum() for batch in batches) < 22_000


def test_a_lack_of_memory_is_not_called_damage(refused, monkeypatch):
    def exhausted(*_):
        raise pa.ArrowMemoryError("realloc failed")

    pq.write_table(pa.table({"text": ["a"]}), "a.parquet")
    monkeypatch.setattr(parquet, "frame_of", exhausted)
    assert "a.parquet is too large for the memory" in refused("a.parquet")


def test_rows_past_the_free_memory(repo, write, refused, monkeypatch):
    rows = write("a.csv", "id,text\n" + "".join(f"{n},t{n}\n" for n in range(100)))
    monkeypatch.setattr(reading, "_UNWATCHED_BYTES", 0)
    with monkeypatch.context() as scarce:
        scarce.setattr(memory, "free_bytes", lambda: 1000)
        assert "a.csv is too large for the memory" in refused(rows)
    repo.commit(rows)
    assert 0 < memory.free_bytes() < math.inf


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the address space")
def test_arrow_leaves_a_limited_address_space_free():
    script = """if True:
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (1 << 40, resource.getrlimit(resource.RLIMIT_AS)[1]))
        from lineage.formats.files.memory import spare_address_space
        spare_address_space()
        import psutil, pyarrow
        before = psutil.Process().memory_info().vms
        pyarrow.allocate_buffer(1_000_000)
        print(psutil.Process().memory_info().vms - before)"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 300_000_000


def test_nesting_has_one_limit_in_every_format(repo, write, refused):
    def ways(levels):
        cell = "[" * (levels - 1) + '{"a": "[[]]"}' + "]" * (levels - 1)
        record = {"id": levels, "text": "a", "deep": json.loads(cell)}
        yield write("a.jsonl", json.dumps(record))
        yield pd.DataFrame([record])
        yield write("a.csv", pd.DataFrame([record | {"deep": cell}]).to_csv(index=False))

    for data in ways(100):
        repo.commit(data)
    for data in ways(101):
        assert "limit of 100 levels" in refused(data)
    repo.commit(pd.DataFrame([{"id": 1, "text": "b", "deep": [[["x"]]] * 200}]))
