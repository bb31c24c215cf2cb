import gzip

import polars as pl
import pyarrow
import pytest

import lineage
from lineage import InputError, NotFoundError, UsageError
from tests.leakage.tiny_model import tiny_model

ROWS = pl.DataFrame(
    {"id": ["007", "b"], "text": ["the parcel came late", "nothing alike"], "label": ["neg", "pos"]}
)
CORPUS = pl.DataFrame(
    {"id": ["x", "y"], "text": ["other words", "The parcel came later"], "label": ["pos", "NEG"]}
)


def found(report):
    return report.pairs.select("id", "corpus_id").rows()


def test_every_format_gives_the_same_pairs_and_hash(repo, write, tmp_path):
    CORPUS.write_parquet("c.parquet")
    other = lineage.open(tmp_path / "other")
    other.commit(CORPUS)
    corpora = [
        CORPUS,
        "c.parquet",
        write("c.csv.gz", gzip.compress(CORPUS.write_csv().encode())),
        write("c.jsonl.zst", pyarrow.compress(CORPUS.write_ndjson().encode(), "zstd", True)),
        "other",
    ]
    reports = [repo.leak(ROWS, against=corpus) for corpus in corpora]
    assert all(found(report) == [("007", "y")] for report in reports)
    (content_hash,) = {report.corpora[0].content_hash for report in reports}
    changed = CORPUS.with_columns(label=pl.lit("pos"))
    assert repo.leak(ROWS, against=changed).corpora[0].content_hash != content_hash
    assert not repo.path.exists()


def test_folders_and_globs_name_the_file_and_number_its_records(repo, write):
    write("dump/a[1].csv", "text\nother words\nthe parcel came late\n")
    write("dump/deep/b.jsonl", '{"text": "nothing  alike"}\n')
    write("dump/README.md", "About")
    report = repo.leak(ROWS, against="dump")
    assert report.pairs.select("id", "corpus", "corpus_id", "kind").rows() == [
        ("007", "dump/a[1].csv", "2", "exact"),
        ("b", "dump/deep/b.jsonl", "1", "normalized"),
    ]
    assert "README.md" in report.warnings[0]
    both = repo.leak(ROWS, against=["dump/**/*.jsonl", "dump/a[1].csv"])
    assert [(c.rows, c.matched_rows) for c in both.corpora] == [(1, 1), (2, 1)]


def test_a_version_is_checked_with_its_task_and_condition(repo):
    repo.commit(ROWS.with_columns(topic=pl.lit("post")), label=["label", "topic"])
    repo.commit(pl.DataFrame({"id": ["007"], "text": ["rewritten"]}))
    assert found(repo.leak(against=CORPUS)) == []
    report = repo.leak("v1", against=CORPUS, task="topic", where="label = 'neg'")
    assert (report.version, report.rows, report.pairs["label"].to_list()) == ("v1", 1, ["post"])
    assert found(repo.leak(against="v1")) == [("b", "b")]


def test_pairs_of_texts_are_compared_joined(repo):
    rows = pl.DataFrame({"text_a": ["the parcel"], "text_b": ["came later"]})
    assert repo.leak(rows, against=CORPUS).pairs["kind"].to_list() == ["normalized"]


def test_labels_agree_in_any_case_and_brought_columns_keep_apart(repo):
    corpus = CORPUS.with_columns(kind=pl.Series(["01", "02"]), Prompt=pl.Series(["p", "q"]))
    report = repo.leak(ROWS, against=corpus, bring=["kind", "prompt"])
    assert report.brought == {"kind": "corpus_kind", "prompt": "prompt"}
    assert report.pairs.select("kind", "corpus_kind", "prompt").rows() == [("near", "02", "q")]
    assert [(b.name, b.same_label) for b in report.bands if b.pairs] == [("below 0.1", 1)]


def test_a_file_of_votes_is_one_row_an_id(repo):
    votes = pl.concat([ROWS, ROWS.with_columns(label=pl.lit("pos"))])
    report = repo.leak(votes, against=CORPUS)
    assert (report.rows, report.pairs["label"].to_list()) == (2, [None])
    with pytest.raises(InputError, match="'007' to different texts"):
        repo.leak(ROWS.with_columns(id=pl.lit("007")), against=CORPUS)


def test_rows_inside_documents(repo):
    row = "The parcel came late, and soaked through"
    page = f"Reviews of the week. {row}, says one; and much else besides that."
    rows, corpus = pl.DataFrame({"text": [row]}), pl.DataFrame({"text": [page, row]})
    assert repo.leak(rows, against=corpus, contained=False).pair_count == 1
    report = repo.leak(rows, against=corpus)
    exact, inside = report.pairs.sort("corpus_id", descending=True).iter_rows(named=True)
    assert (exact["kind"], exact["start"], inside["kind"]) == ("exact", None, "contained")
    assert page[inside["start"] : inside["end"]] == row
    assert report.exhaustive


@pytest.mark.parametrize(
    ("files", "against", "error", "message"),
    [
        ({}, "gone.csv", NotFoundError, "no file, folder or version"),
        ({}, "", NotFoundError, "no file, folder or version"),
        ({}, [], UsageError, "no corpus"),
        ({"c.csv": "id,words\n1,a\n"}, "c.csv", InputError, "--corpus-text"),
        ({"c.csv": "body,review\na,b\n"}, "c.csv", InputError, "--corpus-text"),
        ({"c.csv": "id,text\n1,\n"}, "c.csv", InputError, "no text to compare"),
        ({"d/a.csv": "text\na\n", "d/b.csv": 'text\n"cut'}, "d", InputError, "b.csv"),
        ({"d/a.csv": "text\na\n", "d/b.csv.gz": "not gzip"}, "d", InputError, "b.csv.gz"),
        ({"d/notes.md": "a"}, "d", InputError, "holds no file"),
    ],
)
def test_a_corpus_that_cannot_be_read_is_never_clean(repo, write, files, against, error, message):
    for name, content in files.items():
        write(name, content)
    with pytest.raises(error, match=message):
        repo.leak(ROWS, against=against)


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 0},
        {"threshold": 1},
        {"threshold": float("nan")},
        {"max_pairs": 0},
    ],
)
def test_senseless_settings_are_refused(repo, options):
    with pytest.raises(UsageError):
        repo.leak(ROWS, against=CORPUS, **options)


def test_a_file_is_read_by_the_names_that_the_store_remembers(repo):
    odd = ROWS.rename({"id": "key", "text": "words"})
    repo.commit(odd, id="key", text="words")
    assert found(repo.leak(odd, against=CORPUS)) == [("007", "y")]
    assert found(repo.leak(ROWS.select(sentence="text"), against=CORPUS)) == [("1", "y")]


def test_paraphrases_beside_near_pairs(repo, tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    tiny_model(tmp_path / "model")  # blind to the order of words
    rows = pl.DataFrame({"text": ["w1 w22 w3 w34 w5", "w10 w11 w12 w13", "w39"]})
    corpus = pl.DataFrame({"text": ["w7", "w34 w5 w3 w1 w22", "w8", "w10 w11 w12 w14"]})
    report = repo.leak(rows, against=corpus, semantic="model", cosine=0.99, top_k=1)
    assert report.pairs.select("id", "corpus_id", "kind").rows() == [
        ("1", "2", "semantic"),
        ("2", "4", "near"),
    ]
    assert report.pairs["cosine"][0] == 1
    assert report.pairs["distance"][0] >= 0.3
    unlike = repo.leak(rows[2:], against=corpus, semantic="model", cosine=0.99)
    assert unlike.matched_rows == 0
