"""Folders with one text a file."""

import polars as pl
import pytest

LATE, MAY = "The home side won late.", "Exports fell in May."


@pytest.fixture
def folder(write):
    def folder(files):
        for name, text in files.items():
            write(f"texts/{name}", text)
        return "texts"

    return folder


@pytest.mark.parametrize("around", ["", "unpacked/"])
def test_a_folder_for_each_class(repo, folder, tmp_path, around):
    files = {"sport/001.txt": f"{LATE}\n", "trade/001.txt": MAY, "trade/002.txt": ""}
    files |= {"README.md": "News", "sport/.DS_Store": "\0", "index.csv": "a,b", "urls.txt": "x y"}
    result = repo.commit(folder({around + name: text for name, text in files.items()}))
    assert repo.read().drop("id").select("file", "text", "label").rows() == [
        ("001.txt", LATE, "sport"),
        ("001.txt", MAY, "trade"),
    ]
    assert "Left out 3 files" in result.notes[0]
    assert repo.commit("texts").version is None


def test_a_file_that_moves_is_relabelled(repo, folder, tmp_path):
    repo.commit(folder({"sport/1": LATE, "sport/2": MAY, "trade/3": "Prices rose."}))
    (tmp_path / "texts/sport/2").rename(tmp_path / "texts/trade/2")
    counts = repo.commit("texts").counts
    assert (counts.added, counts.relabelled, counts.attributes_edited) == (0, 1, 0)


@pytest.mark.parametrize("start", ["", "20news-bydate-"])
def test_splits_around_the_classes(repo, folder, start):
    files = {"test/alt.sport/7": LATE, "train/alt.sport/7": LATE, "train/unsup/0_0.txt": MAY}
    files |= {"train/urls_pos.txt": "http://a", "train/bow.feat": "1 2:3"}
    repo.commit(folder({start + name: text for name, text in files.items()} | {"er.txt": "0.1"}))
    assert repo.read().select("split", "label", "text").rows() == [
        ("train", "alt.sport", LATE),
        ("train", None, MAY),
        ("test", "alt.sport", LATE),
    ]


def test_a_class_may_be_named_like_a_split(repo, folder):
    repo.commit(folder({"training/1.txt": LATE, "trade/1.txt": MAY}))
    assert repo.read()["label"].to_list() == ["trade", "training"]


@pytest.mark.parametrize(
    "files",
    [
        {"train.txt": "EU B-ORG\nwon O\n", "test.txt": "It O\n"},
        {"a.txt": "Fine\tpos\nDull\tneg\n"},
        {"a.txt": "id,text\n1,Fine\n"},
        {"notes.txt": LATE, "rows.jsonl": '{"text": "a"}'},
    ],
)
def test_tables_are_not_taken_for_texts(folder, refused, files):
    assert "Name the files in it" in refused(folder(files))


def test_a_corpus_has_a_document_for_every_text_file(repo, folder):
    corpus = folder({"sport/001.txt": LATE, "trade/001.txt": "Prices rose.", "loose.txt": MAY})
    folder({"more.jsonl": '{"id": "m", "text": "Bees keep gardens alive."}'})
    rows = pl.DataFrame({"text": [LATE, MAY, "Bees keep gardens alive.", "Nothing alike"]})
    report = repo.leak(rows, against=corpus)
    assert sorted(report.pairs["corpus_id"]) == ["loose.txt", "m", "sport/001.txt"]


def test_the_clean_rows_of_a_folder(cli, folder, write, cells):
    folder({"sport/001.txt": LATE, "trade/001.txt": MAY}), write("seen.csv", f"text\n{LATE}\n")
    cli("leak texts --against seen.csv --export-clean clean.jsonl")
    assert cells("clean.jsonl") == [(1, "001.txt", MAY, "trade")]


def test_a_hub_folder_whose_test_split_has_no_labels(repo, tmp_path):
    (hub := tmp_path / "hub").mkdir()
    pl.DataFrame({"idx": [0], "text": [LATE], "label": ["a"]}).write_parquet(hub / "train.parquet")
    pl.DataFrame({"idx": [0], "text": [MAY]}).write_parquet(hub / "test.parquet")
    repo.commit(hub)
    assert repo.read().select("id", "label").rows() == [("test|0", None), ("train|0", "a")]
