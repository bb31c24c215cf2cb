import gzip

import pyarrow
import pytest

ROWS = ("id,text,label", "007,Très bien,pos", "2,It broke,neg")


def unpacked(name):
    if name.endswith(".gz"):
        with gzip.open(name) as file:
            return file.read()
    return pyarrow.CompressedInputStream(name, "zstd").read()


@pytest.mark.parametrize("packing", ["gz", "zst"])
@pytest.mark.parametrize("format", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
def test_an_export_is_compressed_and_read_back(repo, commit, format, packing):
    commit(*ROWS)
    repo.export(name := f"a.{format}.{packing}")
    assert unpacked(name)
    assert repo.hash(name).dataset_hash == repo.hash("v1").dataset_hash


@pytest.mark.parametrize(
    ("command", "name", "words"),
    [
        ("sql 'SELECT text FROM dataset' -o", "a.csv.gz", "It broke"),
        ("diff v1 v2 -o", "a.html.gz", "<html"),
        ("review -o", "a.xlsx.zst", "PK"),
        ("graph -o", "a.html.zst", "<html"),
        ("card -o", "a.json.gz", "@context"),
        ("leak rows.csv --against seen.csv --export-clean", "a.jsonl.zst", "It broke"),
        ("leak rows.jsonl --against seen.csv --export-clean", "a.parquet.gz", "PAR1"),
    ],
)
def test_every_command_compresses(repo, cli, commit, write, command, name, words):
    commit(*ROWS)
    commit("id,annotator,label", "2,ann,pos", "2,bob,neg")
    repo.export("rows.csv"), repo.export("rows.jsonl"), write("seen.csv", "text\nTrès bien\n")
    cli(f"{command} {name}")
    assert words.encode() in unpacked(name)
