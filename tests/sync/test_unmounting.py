"""A share that goes away during a write. Renaming a folder stands in for unmounting it."""

import itertools

import polars as pl
import pytest

import lineage
from lineage.store import durable
from tests.store.disk import image_of, put_image

ROW = pl.DataFrame({"id": ["9"], "text": ["nine"], "label": ["pos"]})


@pytest.mark.parametrize("work", ["first push", "push", "first commit", "commit", "pull"])
def test_a_write_fails_at_whichever_step_the_share_goes(tmp_path, monkeypatch, work):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    monkeypatch.setattr("lineage.sync.remote_store._FILES_AT_ONCE", 1)
    root, sync = tmp_path / "disk", durable.sync_folder
    share, away = root / "share", root / "away"
    share.mkdir(parents=True)
    run, before = _prepared(work, share, lineage.open(root / "own")), image_of(root)

    def unmounting(folder):
        sync(folder)
        if folder.is_relative_to(share) and next(steps) == step:
            share.rename(away)
            share.mkdir()  # the mount point stays

    monkeypatch.setattr(durable, "sync_folder", unmounting)
    for step in itertools.count(0, 1 if "push" in work else 3):
        put_image(root, before)
        steps = itertools.count()
        try:
            run()
        except lineage.LineageError as error:
            assert "went away" in error.message
        else:
            assert "9" in lineage.open((away if away.exists() else share) / "data").read()["id"]
        if not away.exists():
            assert step > 3
            return
        # A commit's tables are written by several threads, and one may just have begun.
        assert not list(share.rglob("*.json" if "commit" in work else "*"))


def _prepared(work, share, own):
    there = lineage.open(share / "data")
    if work == "first commit":
        return lambda: there.commit(ROW)
    own.commit(ROW.with_columns(id=pl.lit("1"), text=pl.lit("one")))
    own.add_remote("origin", share / "data")
    if work != "first push":
        own.push()
    if work == "commit":
        return lambda: there.commit(ROW)
    own.commit(ROW)
    if work == "pull":
        there.add_remote("own", own.path)
        return there.pull
    return own.push
