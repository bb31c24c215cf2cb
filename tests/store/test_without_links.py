"""File systems that have no hard links, such as exFAT, many shares and a mounted drive."""

import errno
import os
import random
import shutil
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import lineage
from lineage.errors import LineageError
from lineage.store import conflicted, durable
from tests.store import disk
from tests.store.trials import is_tidy, late_gc, row


def failing(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.fixture
def no_links(monkeypatch):
    monkeypatch.setattr(os, "link", failing(errno.EPERM))


@pytest.mark.parametrize("number", [errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL])
def test_a_team_works_there(cli, write, monkeypatch, tmp_path, number):
    monkeypatch.setattr(os, "link", failing(number))
    write("a.csv", "id,text,label\n1,one,pos\n2,two,neg\n")
    for command in ("commit a.csv", "tag first", "gc", "remote add origin share", "push"):
        cli(command)
    cli("clone share copy")
    assert lineage.open("copy").verify(deep=True).ok
    assert not list(tmp_path.rglob("*.tmp"))


class Turns:
    """Lets threads make their calls to the system one at a time, in a seeded order."""

    def __init__(self, seed, writers):
        self._random, self._changed = random.Random(seed), threading.Condition()
        self._running, self._turn, self.own = list(range(writers)), 0, threading.local()

    def taking(self, call):
        def in_turn(*arguments, **options):
            if hasattr(self.own, "number"):
                with self._changed:
                    self._changed.wait_for(lambda: self._turn == self.own.number)
                    try:
                        return call(*arguments, **options)
                    finally:
                        if self._random.random() < 0.4:
                            self._pass_on()
            return call(*arguments, **options)

        return in_turn

    def leave(self):
        with self._changed:
            self._running.remove(self.own.number)
            self._pass_on()

    def _pass_on(self):
        self._turn = self._random.choice(self._running or [None])
        self._changed.notify_all()


@pytest.mark.parametrize("linking", [(), (0,)], ids=["none links", "one links"])
@pytest.mark.parametrize("seed", range(60))
def test_a_race_has_one_winner(tmp_path, seed, linking):
    turns, path, link = Turns(seed, 3), tmp_path / "00000001.json", os.link

    def link_or_fail(*paths):
        return (link if turns.own.number in linking else failing(errno.EPERM))(*paths)

    def put(number):
        turns.own.number = number
        try:
            return durable.put_if_absent(path, bytes([number]))
        finally:
            turns.leave()

    with pytest.MonkeyPatch.context() as patched, ThreadPoolExecutor(3) as pool:
        patched.setattr(os, "link", link_or_fail)
        patched.setattr(os, "fsync", lambda _: None)
        for name in ("link", "rename", "unlink", "listdir", "stat"):
            patched.setattr(os, name, turns.taking(getattr(os, name)))
        won = list(pool.map(put, range(3)))
    assert [bytes([n]) for n in range(3) if won[n]] == [path.read_bytes()]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name == "nt", reason="the failing disk opens folders")
def test_a_kill_or_a_power_cut_at_any_step_leaves_a_whole_version(no_links, tmp_path, write):
    root, rounds = tmp_path / "drive", [write(f"{n}.csv", f"id,label\n{n},a\n") for n in range(3)]
    root.mkdir()
    lineage.open(root).commit(rounds[0])
    watched = disk.Disk(root)
    with watched.watching(crashing=True):
        lineage.open(root).commit(rounds[1])
    images, returned = watched.kills + watched.cuts, watched.power_cuts()
    watched.close()
    assert "rename" in watched.calls
    assert any(path.endswith(".tmp") for image in images for path in image)
    assert all(".lineage/manifests/00000002.json" in image for image in returned)
    for image in {frozenset(each.items()) for each in images}:
        disk.put_image(root, dict(image))
        repo = lineage.open(root)
        before = len(repo.log())
        repo.commit(rounds[2])
        late_gc(repo)
        assert before in (1, 2) and len(repo.log()) == before + 1
        assert is_tidy(repo)


def test_a_file_system_that_cannot_rename_is_refused(no_links, repo, commit, monkeypatch):
    commit("id,label", "1,pos")
    monkeypatch.setattr(os, "rename", failing(errno.ENOSYS))
    with pytest.raises(LineageError, match="no hard links and cannot rename"):
        commit("id,label", "1,neg")
    assert len(repo.log()) == 1 and repo.verify().ok


def test_a_file_system_that_lists_files_late_is_refused(no_links, tmp_path, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(LineageError, match="does not list new"):
        patched.setattr(os, "listdir", lambda _: [])
        durable.put_if_absent(tmp_path / "1.json", b"")
    assert not list(tmp_path.iterdir())


def test_a_rival_that_cannot_be_stopped_is_never_overtaken(no_links, write, monkeypatch):
    rival, unlink = write("11abc.tmp", ""), os.unlink
    monkeypatch.setattr(durable, "_PAUSE_SECONDS", 0)
    monkeypatch.setattr(os, "unlink", lambda p: (failing(errno.EPERM) if p == rival else unlink)(p))
    with pytest.raises(LineageError, match="is in the way"):
        durable.put_if_absent(rival.with_name("1.json"), b"")
    assert list(rival.parent.iterdir()) == [rival]


def test_a_share_need_not_sync_its_folders(repo, commit, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            failing(errno.EINVAL)()

    monkeypatch.setattr(os, "fsync", fsync)
    commit("id,label", "1,pos")
    assert repo.verify().ok


@pytest.mark.parametrize("later", ["", "c"])
def test_a_write_that_a_machine_with_an_old_listing_replaces_is_kept(
    no_links, repo, commit, tmp_path, later
):
    commit("id,label", "1,pos")
    shutil.copytree(repo.path, tmp_path / "view/.lineage")
    for id in f"a{later}":
        commit("id,label", f"{id},pos")
    lineage.open("view").commit(row(id="b", label="pos"))
    shutil.copytree(tmp_path / "view/.lineage", repo.path, dirs_exist_ok=True)
    with pytest.raises(LineageError, match="set aside"):
        repo.gc()
    assert not repo.verify().ok and repo.verify(repair=True).ok
    repo.merge("conflicted-2")
    assert set(repo.read()["id"]) == {*"1ab", *later} and repo.verify(deep=True).ok


def test_the_spare_of_a_writer_who_has_just_won_is_no_conflict(no_links, repo, commit, monkeypatch):
    commit("id,label", "1,pos")
    paths_in = conflicted.paths_in

    def after_a_rival(store):
        monkeypatch.setattr(conflicted, "paths_in", paths_in)
        repo.commit(row(id="rival", label="pos"))
        return paths_in(store)

    monkeypatch.setattr(conflicted, "paths_in", after_a_rival)
    repo.commit(row(id="own", label="pos"))
    assert set(repo.read()["id"]) == {"1", "rival", "own"}
