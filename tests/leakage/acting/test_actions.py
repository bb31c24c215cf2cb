import json

import polars as pl
import pytest

import lineage
from lineage import InputError, UsageError
from lineage.model.record_kinds import CHECK
from tests.support import check_schema, files_in

ROWS = (
    "id,text,label,topic",
    "007,the parcel never arrived at my door,neg,post",
    "2,what a wonderful pair of shoes,pos,shoes",
    "3,THE BATTERY DIED  after one day,neg,",
    "4,nothing like anything else here,pos,other",
)
CORPUS = pl.DataFrame(
    {
        "id": ["c1", "c2", "c3"],
        "text": ["the parcel never arrived at my home", "the battery died after one day", "zzz"],
        "label": ["secret-label"] * 3,
    }
)


@pytest.fixture
def report(repo, commit):
    commit(*ROWS)
    CORPUS.write_csv("corpus.csv")
    return repo.leak(against="corpus.csv")


def lines(name):
    with open(name, encoding="utf-8") as file:  # noqa: PTH123
        return file.read().splitlines()


def test_clean_rows_are_those_of_the_version_checked(repo, commit, report):
    commit("id,text,label", "5,added since,pos", "2,,neg")
    assert repo.export_clean(report, "clean.csv") == 2
    assert lines("clean.csv") == [ROWS[0], ROWS[2], ROWS[4]]


def test_a_row_that_was_not_checked_is_not_clean(repo, report):
    repo.export_clean(repo.leak(against=CORPUS, where="id <> '2'"), "clean.csv")
    assert lines("clean.csv") == [ROWS[0], ROWS[4]]


@pytest.mark.parametrize(
    ("records", "kept"),
    [
        (["Essay ID,Full Text,Score", "01,zzz,1.0", "02, other ,NA"], [0, 2]),
        (["text", "first", "zzz", "first", "ZZZ"], [0, 1, 3]),
        (["id,text,annotator,label", "1,zzz,a,x", "2,ok,a,x", "1,zzz,b,y", "2,ok,b,y"], [0, 2, 4]),
        (["id,text", "1,zzz"], [0]),
    ],
)
def test_a_file_keeps_its_own_columns_and_cells(repo, write, records, kept):
    path = write("rows.csv", "\n".join(records) + "\n")
    repo.export_clean(repo.leak(path, against=CORPUS), "clean.csv", path)
    assert lines("clean.csv") == [records[number] for number in kept]


@pytest.mark.parametrize("now", ["id,text\n1,a\n3,zzz\n", "id,text\n1,a\n", "text\na\nb\n"])
def test_a_file_that_has_changed_is_refused(repo, write, tmp_path, now):
    report = repo.leak(write("rows.csv", "id,text\n1,a\n2,b\n"), against=CORPUS)
    with pytest.raises(InputError, match="is not what was checked"):
        repo.export_clean(report, "clean.csv", write("rows.csv", now))
    assert not (tmp_path / "clean.csv").exists()


def test_removal_is_a_version_like_any_other(repo, write, report):
    result = repo.remove_leaked(report, message="before submitting")
    by_hand = write("by_hand.csv", "\n".join([ROWS[0], ROWS[2], ROWS[4]]))
    assert (result.version, result.counts.removed, result.warnings) == ("v2", 2, ())
    assert result.dataset_hash == repo.hash(by_hand).dataset_hash
    assert sorted(repo.diff("v1", "v2").changes.select("id", "change", "reason").rows()) == [
        (id, "removed", "leaked: also in 'corpus.csv'") for id in ("007", "3")
    ]
    assert repo.remove_leaked(report).version is None
    assert repo.revert().dataset_hash == report.dataset_hash
    assert repo.verify(deep=True).problems == ()


def test_removal_after_the_store_has_moved_on(repo, commit, report):
    commit("id,text,label", "007,rewritten from scratch,", "3,,pos", "5,zzz,pos")
    result = repo.remove_leaked(report, reason="public")
    assert repo.read()["id"].to_list() == ["007", "2", "4", "5"]
    assert repo.diff("v2", "v3").changes["reason"].to_list() == ["public"]
    assert "changed since v1: '007'" in result.warnings[0]
    assert "were not checked" in result.warnings[1]
    assert repo.verify(deep=True).problems == ()


def test_a_dry_run_writes_nothing(repo, report):
    before = files_in(repo.path)
    assert repo.remove_leaked(report, dry_run=True).counts.removed == 2
    assert repo.record_check(report, dry_run=True).id is None
    assert files_in(repo.path) == before


def test_a_recorded_check_keeps_ids_but_no_texts_or_labels(repo, report):
    repo.record_check(repo.leak(against="corpus.csv", where="text LIKE '%parcel%' OR id = '4'"))
    manifest = sorted(repo.path.glob("manifests/*.json"))[-1].read_text()
    check_schema(json.loads(manifest), "manifest.json")
    assert [word for word in ("parcel", '"007"', '"c1"', "secret") if word in manifest] == []
    body = repo._catalog().records(CHECK)[-1].body
    assert (body["rows"], body["matched_rows"], body["filtered"]) == (2, 1, True)
    assert body["corpora"][0]["content_hash"] == report.corpora[0].content_hash
    assert pl.read_parquet(repo.path / "checks").rows() == [
        ("007", "corpus.csv", "c1", "near", 3 / 35)
    ]
    assert [version.version for version in repo.log()] == ["v1"]
    assert repo.verify(deep=True).problems == ()


def test_each_version_lists_its_own_checks_once(repo, commit, report):
    commit("id,label", "2,neg")
    first = repo.record_check(report)
    assert repo.record_check(report) == first
    stricter = repo.record_check(repo.leak("v1", against="corpus.csv", threshold=0.05))
    assert repo.show("v1").checks == (first, stricter)
    assert (stricter.matched_rows, stricter.settings["threshold"]) == (1, 0.05)
    assert repo.show("v2").checks == ()


@pytest.mark.parametrize("action", ["record_check", "remove_leaked"])
def test_only_a_leak_check_of_this_store_is_acted_on(repo, report, tmp_path, action):
    other = lineage.open(tmp_path / "other")
    other.commit(CORPUS)
    with pytest.raises(UsageError, match="another store's v1"):
        getattr(other, action)(report)
    with pytest.raises(UsageError, match="not a version"):
        getattr(repo, action)(repo.leak("corpus.csv", against=CORPUS))
    with pytest.raises(UsageError, match="not a leak check"):
        getattr(repo, action)(repo.dupes())
