"""Whatever stops a commit, the store is the old version or the new one."""

import errno
import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import lineage
from lineage.store import durable
from tests.support import files_in

KILLED_AT_STEP = """
import os, signal, sys, lineage
steps = iter(range(int(sys.argv[1]), -1, -1))
def dying(call):
    def step(*arguments):
        if not next(steps, 0):
            os.kill(os.getpid(), signal.SIGKILL)
        return call(*arguments)
    return step
os.fsync, os.link = dying(os.fsync), dying(os.link)
lineage.open(sys.argv[2]).commit("next.csv")
"""
WRITER = """
import sys, lineage, polars as pl
for n in range(5):
    vote = pl.DataFrame({"id": ["1"], "label": ["pos"]})
    lineage.open().commit(vote, annotator=f"{sys.argv[1]}{n}")
"""


def assert_whole(repo):
    """Returns how many versions the store had."""
    versions = len(repo.log())
    assert repo.verify(deep=True).ok
    assert repo.read().rows() == [[("1", "one", "pos")], [("1", "uno", "neg")]][versions - 1]
    assert repo.commit(pl.DataFrame({"id": ["1"], "label": ["neu"]})).version == f"v{versions + 1}"
    return versions


@pytest.fixture
def stores(tmp_path, write):
    first = write("first.csv", "id,text,label\n1,one,pos\n")
    write("next.csv", "id,text,label\n1,uno,neg\n")

    def stores():
        for number in itertools.count():
            repo = lineage.open(tmp_path / str(number))
            repo.commit(first)
            yield number, repo

    return stores()


def test_killed_at_every_step(stores):
    outcomes = []
    for step, repo in stores:
        run = subprocess.run([sys.executable, "-c", KILLED_AT_STEP, str(step), repo.path])
        outcomes.append(assert_whole(repo))
        if run.returncode == 0:
            break
        assert run.returncode == -9
    assert outcomes == sorted(outcomes)
    assert outcomes.count(1) >= 5
    assert outcomes.count(2) >= 2


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()])
def test_failing_at_every_step_leaves_nothing_behind(stores, monkeypatch, fault):
    for step, repo in stores:
        before, calls = files_in(repo.path), itertools.count()

        def failing(descriptor, calls=calls, step=step):
            if next(calls) == step:
                raise fault

        with monkeypatch.context() as patched:
            patched.setattr(os, "fsync", failing)
            try:
                repo.commit("next.csv")
                break
            except type(fault):
                pass
        unchanged = files_in(repo.path) == before
        assert assert_whole(repo) == (1 if unchanged else 2)
    assert step >= 5


def test_all_that_a_manifest_names_is_synced_before_it(repo, commit, monkeypatch):
    synced, link = set(), os.link
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    unsynced = []

    def checked_link(source, target):
        unsynced.append([p for p in repo.path.rglob("*") if p.stat().st_ino not in synced])
        link(source, target)

    monkeypatch.setattr(os, "link", checked_link)
    commit("id,text,label,note", "1,one,pos,x")
    assert unsynced == [[repo.path / "manifests"]]
    assert (repo.path / "manifests").stat().st_ino in synced


def test_the_loser_of_a_race_recomputes(repo, commit, monkeypatch):
    commit("id,annotator,label", "1,a,pos")
    put = durable.put_if_absent

    def overtaken(path, data):
        monkeypatch.setattr(durable, "put_if_absent", put)
        repo.commit(pl.DataFrame({"id": ["1", "1"], "annotator": ["b", "c"], "label": ["pos"] * 2}))
        return put(path, data)

    monkeypatch.setattr(durable, "put_if_absent", overtaken)
    result = commit("id,annotator,label", "1,d,neg")
    assert (result.version, result.counts.relabelled) == ("v3", 0)
    assert repo.verify(deep=True).files == len(files_in(repo.path))


def test_concurrent_commits_all_land(repo):
    def writer(name):
        subprocess.run([sys.executable, "-c", WRITER, name], check=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(writer, "abcd"))
    assert len(repo.log()) == repo.sql("SELECT agreeing FROM row_status").item() == 20
    assert repo.verify(deep=True).ok
