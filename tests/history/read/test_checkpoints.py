"""With tiny blocks, a store must answer as it does from its stored files alone."""

import errno
import os
import random
import shutil
from contextlib import ExitStack
from dataclasses import replace

import polars as pl
import pytest

import lineage
from lineage.history.read import assembly, checkpoints, parts
from lineage.history.read.timeline import Timeline
from lineage.history.sql.connection import trusted
from lineage.model.tables import TABLES
from lineage.store import blocks, durable
from lineage.store.store import CACHE, CHECKPOINTS, Store
from lineage.sync.storage import Folder

SEEDS = range(int(os.environ.get("LINEAGE_TEST_SEEDS", 1)))
KEYS = {"texts": ["text"], "attributes": ["note"]}


@pytest.fixture(autouse=True)
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "_SIZES", (4, 2))
    monkeypatch.setattr(blocks, "_SMALL_COMMIT_BYTES", 20_000)
    monkeypatch.setattr(parts, "_MANY_FILES", 1)


@pytest.fixture
def four(repo, commit):
    """Row 1's cells and reasons are secret."""
    for n in range(4):
        lines = (f"1,secret {n},secret,c{n},secret", f"2,open {n},open,c{n},open")
        commit("id,text,note,label,reason", *lines)
    return repo


def cached(repo):
    return sorted((repo.path / CHECKPOINTS).glob("*"))


def secrets(repo):
    return [path for path in cached(repo) if "secret" in str(pl.read_parquet(path).rows())]


def lines(commits, since=0):
    return [Timeline(commits).scan(t, KEYS.get(t, ()), since).collect().rows() for t in TABLES]


def head_lines(repo, **changes):
    return lines(replace(repo._catalog(), **changes).commits)


def work(rng, repo):
    ids = [id for id in rng.sample("123456", 2) if id not in repo._catalog().erased_ids]
    cells = {name: rng.choices("abc", k=len(ids)) for name in ("text", "label")}
    if rng.random() < 0.4:
        # The longer ones make a commit too large for its block.
        cells["note"] = [rng.randbytes(rng.choice([1, 1, 15_000])).hex() for _ in ids]
    voter = rng.choice([None, "ann1", "ann2"])
    repo.commit(pl.DataFrame({"id": ids, **cells}), annotator=voter, update_text=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_histories_with_branches_merges_and_erasures(repo, commit, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(assembly, "_BATCH_ROWS", 2)
    rng = random.Random(seed)
    commit("id,text,label", *(f"{id},a,a" for id in "123456"))
    for _ in range(2):
        work(rng, repo)
    repo.branch("side")
    side = lineage.open(repo.path, branch="side")
    for step in range(14):
        one, other = rng.sample([repo, side], 2)
        if step == 6:
            one.erase(rng.choice("123456"), reason="asked")
        elif step % 5 == 4:
            one.merge(other.show().commit, prefer="theirs")
        else:
            work(rng, one)
    ids = list(repo._catalog().all_commits)
    old, new, at = (rng.choice(ids) for _ in range(3))

    def answers(store):
        commits = store._catalog().all_commits
        with store.connect(at=at) as db:
            sources = ("label_events", "row_status", f"changes('{old}', '{new}')")
            queried = [db.sql(f"FROM {source}").fetchall() for source in sources]
            assert db.sql("FROM dataset").fetchall() == store.read(at).rows()
        return (
            queried,
            [lines(commits[id].line, since) for id, since in ((old, 0), (new, 3), (ids[-1], 0))],
            lines(list(commits.values())),
            store.diff(old, new).changes.rows(),
            [store.blame(id, at=new) for id in "14"],
        )

    found = answers(repo)
    # No line is in two checkpoints: those that were superseded have gone.
    folded = sum(pl.read_parquet(path).height for path in cached(repo))
    assert 0 < folded <= sum(pl.read_parquet(p).height for p in repo.path.glob("*/*.parquet"))
    assert {path.name.partition(".")[0] for path in cached(repo)} <= {
        commit.block.name for commit in side._catalog().all_commits.values() if commit.block
    }
    monkeypatch.setattr(blocks, "_SIZES", ())
    shutil.copytree(repo.path, tmp_path / "plain/.lineage", ignore=shutil.ignore_patterns(CACHE))
    plain = lineage.open(tmp_path / "plain")
    assert answers(plain) == found
    assert plain.verify(deep=True).ok
    assert not cached(plain)


def test_a_damaged_checkpoint_is_made_again(four):
    expected = head_lines(four, checkpoints=False)
    assert head_lines(four) == expected
    sound = {path: path.read_bytes() for path in cached(four)}
    assert len(sound) == len(TABLES)
    for damage in (lambda data: data[:-9], lambda data: data.replace(b"c3", b"c2"), lambda _: b""):
        for path, data in sound.items():
            path.write_bytes(damage(data))
        assert head_lines(four) == expected
        assert {path: path.read_bytes() for path in cached(four)} == sound


def test_a_damaged_file_is_not_folded(four):
    shutil.rmtree(four.path / CACHE)
    (path,) = four._catalog().commits[-1].paths("labels")
    path.write_bytes(path.read_bytes().replace(b"c3", b"c2"))
    with pytest.raises(lineage.DamagedStoreError, match="SHA-256"):
        four.read()


def test_the_cache_can_go_under_a_reader(four):
    commits = four._catalog().commits
    scan = Timeline(commits).scan("labels")
    with four.connect() as users, trusted(commits, {}) as (own, open_table):
        open_table("labels", 0)
        assert cached(four)
        shutil.rmtree(four.path / CACHE)
        counts = [db.sql("SELECT count(*) FROM _labels").fetchall()[0][0] for db in (users, own)]
    assert [*counts, scan.collect().height] == [8, 8, 8]


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC])
def test_a_store_that_cannot_be_written_is_still_read(four, monkeypatch, code):
    def refuse(path, data):
        if code == errno.ENOSPC:
            write_new(path, data[:9])
        raise OSError(code, os.strerror(code))

    shutil.rmtree(four.path / CACHE)
    write_new = durable.write_new
    monkeypatch.setattr(durable, "write_new", refuse)
    assert head_lines(four) == head_lines(four, checkpoints=False)
    assert not cached(four)


def test_an_erasure_that_overtakes_a_checkpoints_writer(four, monkeypatch):
    head_lines(four)
    assert len(secrets(four)) == len(TABLES)
    shutil.rmtree(four.path / CACHE)
    block = four._catalog().commits[0].block

    def late(path, data):
        monkeypatch.setattr(durable, "write_new", write_new)
        four.erase("1", reason="asked")
        write_new(path, data)

    write_new = durable.write_new
    monkeypatch.setattr(durable, "write_new", late)
    with ExitStack() as held:
        assert checkpoints.checkpoint(block, "texts", held) is None
        assert checkpoints.checkpoint(block, "events", held) is None
    head_lines(four)
    assert cached(four)
    assert not secrets(four)


def test_the_next_write_deletes_a_checkpoint_that_outlived_an_erasure(four):
    head_lines(four)
    path = secrets(four)[0]
    data = path.read_bytes()
    four.erase("1", reason="asked")
    path.write_bytes(data)
    assert Store(four.path).undeleted(four._catalog()) == [path]
    four.tag("clean")
    assert not secrets(four)


def test_verify_makes_no_checkpoint(four):
    shutil.rmtree(four.path / CACHE)
    assert four.verify(deep=True).ok
    assert not cached(four)


def test_a_remote_that_is_read_during_a_push_keeps_no_erased_text(repo, commit, monkeypatch):
    for number in range(17):
        commit("id,text", f"r{number},text {number}")
    repo.add_remote("origin", str(shared := repo.path.parent / "shared"))
    repo.push()
    repo.erase("r2", reason="asked")
    publish = Folder.publish

    def after_a_reader(*given):
        assert lineage.open(shared).read().height == 17
        return publish(*given)

    monkeypatch.setattr(Folder, "publish", after_a_reader)
    repo.push()
    assert not [f for f in shared.rglob("*.parquet") if "text 2" in str(pl.read_parquet(f).rows())]
