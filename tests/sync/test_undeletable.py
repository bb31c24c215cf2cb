"""In a sticky folder only a file's owner may delete it. Erased content must not stay unnoticed."""

import errno
import os
from pathlib import Path

import pytest

import lineage


@pytest.fixture
def others_files(monkeypatch):
    """The paths in this set cannot be deleted, whoever runs the test."""
    paths, unlink = set(), os.unlink

    def refusing(path, **options):
        if Path(path) in paths:
            raise PermissionError(errno.EPERM, "Operation not permitted", str(path))
        unlink(path, **options)

    monkeypatch.setattr(os, "unlink", refusing)
    return paths


def test_a_remote_that_keeps_erased_content_is_not_sound(team, commit, cli, others_files):
    first, _, shared = team
    commit("id,text", "2,Secret street 2")
    first.push()
    old = set(shared.glob("texts/*"))
    others_files.add(stuck := min(old))
    name = f"texts/{stuck.name}"
    first.erase("2", reason="asked")
    with pytest.raises(lineage.RemoteError, match=f"erased content.*{name}"):
        first.push()
    assert old & set(shared.glob("texts/*")) == {stuck}
    for flags in ("", "--dry-run"):
        found = cli.json(f"verify --repair-remote {flags}", code=3)
        assert [each["file"] for each in found["problems"]] == [name]

    others_files.clear()
    assert not first.verify(repair_remote=True, dry_run=True).ok and stuck.exists()
    assert first.verify(repair_remote=True).ok and not stuck.exists()


def test_a_killed_pushs_copy_of_an_erased_text_is_reported(team):
    first, _, shared = team
    (path,) = shared.glob("texts/*")
    data = path.read_bytes()
    first.erase("2", reason="asked")
    first.push()
    path.with_stem("0" * 32).write_bytes(data)
    assert not first.verify(repair_remote=True).ok
    first.push()
    assert first.verify(repair_remote=True).ok


def test_an_erasure_says_what_it_could_not_delete(team, others_files, cli):
    first, _, _ = team
    others_files.update(first.path.glob("texts/*"))
    with pytest.raises(lineage.LineageError, match=r"erased content.*texts/"):
        first.erase("2", reason="asked")
    for command in ("verify", "verify --repair"):
        assert "erased content" in cli([*command.split(), "--store", first.path], code=3).stdout
    with pytest.raises(lineage.LineageError, match="would not delete 1 file with erased content"):
        first.gc()
    others_files.clear()
    assert first.verify(repair=True, dry_run=True).undeleted
    assert first.verify(repair=True).ok


def test_another_readers_digests_do_not_stop_an_erasure(team, write, others_files):
    first, _, shared = team
    others_files.update(write(store / "cache/digests/a.b", "") for store in (first.path, shared))
    first.erase("2", reason="asked")
    first.push()
    assert first.verify(repair_remote=True).ok
