"""What is written matches schemas/, and stores of released formats still open."""

import json
import shutil

import duckdb
import pytest

import lineage
from lineage.model import kind_registry, record_kinds
from lineage.store import makers, parquet
from tests.support import ROOT, SCHEMAS, check_schema

FROZEN = sorted((ROOT / "tests/frozen").glob("format-?"))
# Files of format 1 lack these.
LATER_COLUMNS = {"predates", "rules", "erasable", "sheet", "shown_first"}


def check_against_schemas(store):
    for path in store.glob("manifests/*"):
        check_schema(json.loads(path.read_text()), "manifest.json")
    for table, described in json.loads((SCHEMAS / "tables.json").read_text()).items():
        expected = {name: column["type"] for name, column in described["columns"].items()}
        paths = list(store.glob(f"{table}/*"))
        assert paths
        for path in paths:
            relation = duckdb.read_parquet(str(path))
            found = dict(zip(relation.columns, map(str, relation.types), strict=True))
            own = found.keys() - expected.keys() if table in ("texts", "attributes") else ()
            lacking = {name: expected[name] for name in LATER_COLUMNS & expected.keys()}
            assert lacking | found == expected | dict.fromkeys(own, "VARCHAR")


@pytest.mark.parametrize("large_bytes", [0, parquet.LARGE_BYTES])
def test_a_new_store_matches_the_schemas(repo, commit, write, monkeypatch, large_bytes):
    monkeypatch.setattr(parquet, "LARGE_BYTES", large_bytes)
    repo.init(labels=["pos", "neg"])
    repo.add_guideline("g1", write("g1.md", "Be kind."))
    commit("id,text,label,note", "1,one,pos,x", guideline="g1")
    commit("id,annotator,label,time", "1,17,neg,2025-01-01", annotator_kind="rule")
    repo.alias({"17": "keywords"})
    repo.tag("done")
    repo.revert()
    check_against_schemas(repo.path)


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda path: path.name)
def test_a_frozen_store_opens_whole_and_takes_a_commit(frozen, tmp_path, write):
    shutil.copytree(frozen / "store", tmp_path / ".lineage")
    repo = lineage.open(tmp_path)
    expected = json.loads((frozen / "expected.json").read_text(encoding="utf-8"))
    assert repo.verify(deep=True).ok
    check_against_schemas(repo.path)
    named = [*repo.branches(), *repo.models(), *repo.remotes()]
    assert [each.name for each in named] == ["main", "trial", "m1", "origin"]
    assert (repo.locks()[0].value, repo.erasures()[0].ids) == ("test", ("7",))
    assert [each.name for each in repo.tokens() if each.access == "read"] == ["reader"]
    for folder in (
        each for each in repo.path.glob("*/") if each.name not in ("manifests", "cache")
    ):
        (left := folder / f"{makers.new_name(repo.path)}.parquet").touch()
        repo.gc()
        assert not left.exists()
    for version, known in expected["versions"].items():
        assert repo.hash(version).dataset_hash == known["dataset_hash"]
        if "rows" in known:
            assert repo.read(version).to_dicts() == known["rows"]
    for query, rows in expected["queries"].items():
        assert [list(row) for row in repo.sql(query).rows()] == rows
    assert (
        repo.commit(
            write("next.csv", "id,mood\n1,neg\n"), adjudicate=True, override_lock="test"
        ).counts.relabelled
        == 1
    )
    assert repo.verify(deep=True).ok


def test_the_records_that_came_with_format_2_read_as_they_were_written(tmp_path):
    shutil.copytree(ROOT / "tests/frozen/format-2/store", tmp_path / ".lineage")
    repo = lineage.open(tmp_path)
    (batch,) = repo.batches()
    (sheet,) = batch.sheets
    assert (batch.name, batch.closed, sheet.annotator) == ("batch1", True, "d")
    assert (sheet.rows, sheet.returned, sheet.gold, sheet.correct) == (2, 2, 1, 1)
    assert [(each.name, each.access) for each in repo.tokens()] == [
        ("d", "annotate"),
        ("reader", "read"),
    ]
    assert repo.model("m1").params == {"rate": 0.1}
    assert repo.check_matches(repo.checks()[0].id).total == 1


def test_every_kind_of_task_and_record_is_in_a_frozen_store():
    records = [
        record
        for path in ROOT.glob("tests/frozen/*/store/manifests/*")
        for record in json.loads(path.read_text(encoding="utf-8"))["records"]
    ]
    assert {record["kind"] for record in records} == record_kinds.KINDS.keys()
    declared = {record["body"]["kind"] for record in records if record["kind"] == "task"}
    assert declared == kind_registry.KINDS.keys()
