"""Several benchmarks against a folder of shards: the tables, the clean copy, accepted matches."""

import gzip
import json
import os
import random
from pathlib import Path
from string import ascii_lowercase

import polars as pl
import pyarrow
import pyarrow.parquet
import pytest

import lineage
from lineage import InputError, UsageError
from lineage.formats.copies import less
from lineage.leakage.results import LeakSettings
from lineage.leakage.search.contained import matcher
from lineage.leakage.search.parallel import blocks

SUM = "Natalia sold clips to 48 of her friends in April, and half as many in May. How many in all?"
GAS = "Which gas do green plants take from the air when the sun shines on their leaves?"
GOOD = ["The tram climbs slowly through the old town.", "Bread needs flour, water, salt and time."]


def line(text, **more):
    return json.dumps({"text": text, **more}, ensure_ascii=False).encode() + b"\n"


def tree(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture(autouse=True)
def bench(write):
    write("bench/sums.csv", f'id,text\n1,"{SUM}"\n2,What is seven times the root of eighty-one?\n')
    write("bench/science.jsonl", json.dumps({"id": 1, "question": GAS, "choices": ["CO2", "O2"]}))


def test_every_format_is_written_as_it_was_less_the_matches(cli, write):
    odd = b'{ "n":1.50 ,"text":"caf\\u00e9 au lait"}\r\n\r\n'
    kept = odd + line(GOOD[0]).rstrip()
    whole = odd + line(SUM) + line(SUM.upper()) + line(GOOD[0]).rstrip()
    write("shards/a.jsonl", whole)
    write("shards/deep/b.jsonl.gz", gzip.compress(whole))
    write("shards/deep/c.jsonl.zst", pyarrow.compress(whole, "zstd", True))
    write("shards/all.jsonl", line(SUM) * 2)
    write("shards/list.json", json.dumps([{"text": SUM}, {"text": GOOD[1], "n": [1]}]))
    head, tail = '\ufeffid;text\r\n"007";"two\nlines"\r\n', f"9;{GOOD[1]}"
    write("shards/d.csv", head + '8;"' + SUM.replace(". ", ".\n") + '"\r\n' + tail)
    untouched = write("shards/e.jsonl.gz", gzip.compress(line(GOOD[0]) * 2, 1)).read_bytes()
    table = pyarrow.table(
        {
            "text": [GOOD[0], SUM, GOOD[1]],
            "n": pyarrow.array([[1], [2], None], pyarrow.list_(pyarrow.int8())),
        }
    ).replace_schema_metadata({"from": "us"})
    pyarrow.parquet.write_table(table, "shards/f.parquet", compression="gzip")
    before = tree("shards")

    report = cli.json("leak bench --against shards --clean-corpus clean")
    clean = tree("clean")
    assert clean.keys() == before.keys() and tree("shards") == before
    assert clean["a.jsonl"] == gzip.decompress(clean["deep/b.jsonl.gz"]) == kept
    assert pyarrow.input_stream("clean/deep/c.jsonl.zst").read() == kept
    assert (clean["all.jsonl"], clean["e.jsonl.gz"]) == (b"", untouched)
    assert json.loads(clean["list.json"]) == [{"text": GOOD[1], "n": [1]}]
    assert clean["d.csv"].decode() == head + tail
    copy, source = (pyarrow.parquet.ParquetFile(f"{d}/f.parquet") for d in ("clean", "shards"))
    assert copy.read().equals(source.read().take([0, 2]), check_metadata=True)
    assert copy.metadata.row_group(0).column(0).compression == "GZIP"

    gone = pl.read_csv(report["clean_corpus"]["listing"])
    assert gone.height == report["clean_corpus"]["removed"] == 11
    assert gone["corpus", "line", "benchmark", "id", "kind"].rows()[:2] == [
        ("shards/a.jsonl", 3, "bench/sums.csv", 1, "exact"),
        ("shards/a.jsonl", 4, "bench/sums.csv", 1, "normalized"),
    ]
    cli("leak bench --against shards --clean-corpus clean")
    assert tree("clean") == clean
    cli("leak bench --against clean --fail-above 0")


@pytest.mark.parametrize("name", ["b.jsonl.00", "c4-train.00000-of-01024", "b.jsonlines", "b.dat"])
def test_a_shard_is_known_by_its_records_whatever_its_name(repo, write, name):
    write("shards/a.jsonl", line(GOOD[0]) * 2)
    write(f"shards/{name}", line(SUM) + line(GOOD[1]))
    write("shards/notes.ipynb", json.dumps({"cells": [{}, {}]}, indent=0))
    assert repo.leak("bench", against="shards", clean_corpus="clean").failures()
    assert tree("clean") == {"a.jsonl": line(GOOD[0]) * 2, name: line(GOOD[1])}


def test_a_copy_in_a_column_that_is_named_like_a_label_goes(repo, write):
    kept = line(GOOD[0], target="Die Bahn fährt langsam durch die Altstadt.")
    write("shards/a.jsonl", kept + line(GOOD[1], target=SUM))
    assert repo.leak("bench", against="shards", clean_corpus="clean").failures()
    assert tree("clean") == {"a.jsonl": kept}


def test_a_packed_shard_that_cannot_be_copied_is_refused_before_any_is_written(repo, write):
    write("shards/a.conll.gz", gzip.compress(b"Rome B-LOC\nfell O\n\nIt O\n"))
    write("shards/b.jsonl.gz", gzip.compress(line(SUM) + line(GOOD[0])))
    with pytest.raises(UsageError, match="cannot be written again"):
        repo.leak("bench", against="shards", clean_corpus="clean")
    assert not Path("clean").exists()


def test_a_template_is_known_in_whichever_shard_it_stands(repo, write, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 320_000)
    monkeypatch.setattr(matcher, "SAMPLE_BYTES", 50_000)
    chance = random.Random(0)

    def words(count):
        return " ".join("".join(chance.choices(ascii_lowercase, k=5)) for _ in range(count))

    def prompt():
        return f"{SUM} {GAS} Answer the next one in the same way: {words(6)}"

    write("one.jsonl", line(copied := prompt()))
    write("shards/a.jsonl", b"".join(line(words(40)) for _ in range(300)))
    write("shards/b.jsonl", (kept := b"".join(line(prompt()) for _ in range(60))) + line(copied))
    repo.leak("one.jsonl", against="shards", clean_corpus="clean")
    assert tree("clean")["b.jsonl"] == kept


def test_a_folder_of_texts_loses_the_files_that_match(repo, write):
    for name, text in {"a.txt": GOOD[0], "b/c.txt": GOOD[1], "b/d.txt": GOOD[1]}.items():
        write(f"texts/{name}", text + "\r\n")
    repo.leak("bench", against="texts", clean_corpus="clean")
    write("texts/b/c.txt", SUM)
    assert repo.leak("bench", against="texts", clean_corpus="clean").clean_corpus.kept == 2
    assert tree("clean") == {k: v for k, v in tree("texts").items() if k != "b/c.txt"}


def test_no_cap_on_pairs_spares_a_record(repo, write, monkeypatch):
    monkeypatch.setattr(LeakSettings, "max_pairs", 3)
    write(
        "c.jsonl", b"".join(line(SUM + "!" * (n % 4), id="same") for n in range(12)) + line(GOOD[0])
    )
    report = repo.leak("bench", against="c.jsonl", max_pairs=1, clean_corpus="clean")
    assert report.truncated and report.files[0].matched_records == 12
    assert tree("clean") == {"c.jsonl": line(GOOD[0])}


@pytest.mark.parametrize(
    "folder", ["shards", "shards/clean", "link", "bench", ".", "shards/a.jsonl"]
)
def test_no_input_is_overwritten(repo, write, folder):
    write("shards/a.jsonl", line(SUM) + line(GOOD[0]))
    Path("link").symlink_to("shards")
    before = tree(".")
    with pytest.raises(UsageError):
        repo.leak("bench", against="shards", clean_corpus=folder)
    assert tree(".") == before


def test_a_failure_leaves_no_half_shard_and_no_list(cli, repo, write, monkeypatch):
    write("shards/a.jsonl", line(SUM) + line(GOOD[0]))
    cli("leak bench --against shards --clean-corpus clean --dry-run")
    assert not Path("clean").exists()
    write("clean.removed.csv", "of an earlier run")

    def fill_the_disk(source, table, lines, file):
        file.write(b"{")
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr(less, "_copy_lines", fill_the_disk)
    with pytest.raises(InputError, match="cannot be written"):
        repo.leak("bench", against="shards", clean_corpus="clean")
    assert not tree("clean") and not Path("clean.removed.csv").exists()


def test_the_tables_and_a_gate_for_each_benchmark(cli, write):
    write("shards/a.jsonl", line(GOOD[0]) + line(GOOD[1]))
    write("shards/b.jsonl", line(GOOD[0]) + line(SUM) * 2)
    for rows in ("bench", "'bench/*'", "bench/science.jsonl bench/sums.csv"):
        report = cli.json(f"leak {rows} --against shards --limit 1")
        assert [(b["name"], b["rows"], b["matched_rows"]) for b in report["benchmarks"]] == [
            ("bench/science.jsonl", 1, 0),
            ("bench/sums.csv", 2, 1),
        ]
    assert [(f["matched_records"], f["matched_rows"]) for f in report["files"]] == [(0, 0), (2, 1)]
    assert report["pairs"][0]["benchmark"] == "bench/sums.csv"
    failed = cli("leak bench --against shards --fail-above 40 -o report.html", code=3)
    assert "of bench/sums.csv match (50%)" in failed.stderr
    for shown in (failed.stdout, Path("report.html").read_text()):
        assert "bench/science.jsonl" in shown and "shards/a.jsonl" in shown
    cli("leak bench --against shards --export-clean fresh/")
    assert pl.read_csv("fresh/sums.csv")["id"].to_list() == [2]
    assert GAS in Path("fresh/science.jsonl").read_text()


@pytest.mark.parametrize("file", ["known.csv", "known.jsonl"])
def test_only_new_matches_fail_a_gate(cli, write, file):
    gate = f"leak bench --against c.jsonl --fail-above 0 --accepted {file}"
    write("c.jsonl", line(GOOD[0]) + line(SUM))
    assert "--accept" in cli(gate, code=1).stderr
    cli(f"{gate} --accept")
    accepted = Path(file).read_text()
    assert SUM in accepted
    write("c.jsonl", line(SUM) + line(GOOD[1]))  # it has only moved
    assert cli.json(f"{gate} --limit 1")["pairs"][0]["accepted"]
    cli(f"{gate} --accept")
    assert Path(file).read_text() == accepted
    for changed in (line(SUM) * 2, line(SUM + "!") + line(GOOD[0])):
        write("c.jsonl", changed)
        cli(gate, code=3)
        cli(f"{gate} --max-pairs 1", code=3)
    write("c.jsonl", line(SUM) + line(GOOD[1]))
    write("bench/sums.csv", f'id,text\n1,"{SUM.replace("48", "49")}"\n')
    assert "Nothing now matches 1 line" in cli(gate, code=3).stderr


def test_the_store_learns_no_path_outside_the_project(write, tmp_path, monkeypatch):
    write("alice/dump/en/a.jsonl", line(SUM))
    write("alice/b.jsonl", line(SUM))
    inside = write("project/data/c.jsonl", line(SUM))
    monkeypatch.chdir("project")
    repo = lineage.open(".")
    repo.commit("../bench/sums.csv")
    report = repo.leak(against=[tmp_path / "alice/dump", "../alice/*.jsonl", inside, "v1"])
    check = repo.record_check(report)
    assert [each.name for each in check.corpora] == ["dump", "*.jsonl", "data/c.jsonl", "v1"]
    repo.remove_leaked(report)
    stored = [str(pl.read_parquet(path).rows()) for path in repo.path.rglob("*.parquet")]
    stored += [path.read_text() for path in repo.path.rglob("*.json")]
    assert "dump/en/a.jsonl" in "".join(stored)
    assert "alice" not in "".join(stored) and str(tmp_path) not in "".join(stored)
