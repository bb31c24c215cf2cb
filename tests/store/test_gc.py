"""`gc` deletes what killed writers left, and nothing that anyone needs."""

import os
import time

import pytest

from lineage.store import makers
from tests.support import files_in


def leave(store, folder, suffix):
    path = store / folder / f"{makers.new_name(store)}{suffix}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"half")
    return path


def test_only_leftovers_go(repo, commit, write):
    repo.add_guideline("g1", write("g1.tmp", "Be kind."))
    commit("id,text,label", "1,one,pos")
    repo.switch("trial", create=True)
    deleted = commit("id,label", "1,neg")
    repo.switch("main")
    repo.delete_branch("trial", force=True)
    for name in ("notes.tmp", "texts/notes.parquet", "manifests/00000001.json.bak"):
        write(f".lineage/{name}", "mine")
    for place in [("notes", ".parquet"), ("texts", ".csv"), ("cache/embeddings", ".vectors")]:
        leave(repo.path, *place)
    log, kept = repo.log(), files_in(repo.path)
    assert repo.gc().files == 0 and files_in(repo.path) == kept

    places = [("texts", ".parquet"), ("rows", ".tmp"), ("manifests", ".tmp"), ("documents", "")]
    left = [leave(repo.path, *place) for place in [*places, ("cache/embeddings", ".tmp")]]
    before = files_in(repo.path)
    foreseen = repo.gc(dry_run=True)
    assert files_in(repo.path) == before
    done = repo.gc()
    assert (done.files, done.bytes, done.paths) == (5, 20, foreseen.paths)
    assert before.keys() - files_in(repo.path).keys() == set(left)
    assert repo.log() == log and repo.verify(deep=True).ok
    assert repo.read(deleted.commit)["label"].item() == "neg"


@pytest.mark.parametrize("pattern", ["manifests/*1.json", "manifests/*2.json", "labels/*"])
def test_nothing_goes_from_a_damaged_store(repo, commit, cli, pattern):
    commit("id,label", "1,pos")
    commit("id,label", "1,neg")
    leave(repo.path, "rows", ".parquet")
    next(repo.path.glob(pattern)).write_bytes(b"")
    before = files_in(repo.path)
    assert "lineage verify" in cli("gc", code=1).stderr
    assert files_in(repo.path) == before


def test_the_command(repo, commit, cli):
    assert "no store" in cli("gc", code=1).stderr and not repo.path.exists()
    commit("id,label", "1,pos")
    stray = leave(repo.path, "rows", ".parquet")
    assert cli.json("gc --dry-run")["paths"] == [f"rows/{stray.name}"]
    assert "Deleted" in cli("gc").stdout and not stray.exists()
    assert commit("id,label", "1,neg").version == "v2"


@pytest.mark.skipif(os.name == "nt", reason="there a running writer starts again")
def test_a_running_writer_is_not_made_to_start_again(repo, commit, monkeypatch):
    commit("id,label", "1,pos")
    with monkeypatch.context() as patched:
        patched.setattr(os, "getpid", os.getppid)
        leave(repo.path, "rows", ".parquet")
    before = files_in(repo.path)
    assert repo.gc().left == 1 and files_in(repo.path) == before


def test_a_file_from_elsewhere_goes_two_weeks_after_it_came(repo, commit, cli, write, monkeypatch):
    commit("id,label", "1,pos")
    stray, now = write(f".lineage/rows/{'0' * 32}.parquet", "half"), time.time()
    os.utime(stray, (0, 0))
    monkeypatch.setattr(time, "time", lambda: now + 13 * 86_400)
    assert "unfinished sync" in cli("gc").stderr and stray.exists()
    monkeypatch.setattr(time, "time", lambda: now + 15 * 86_400)
    assert repo.gc().files == 1 and not stray.exists()
