"""Writers at work side by side, and `gc` among them."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, wait

import polars as pl
import pytest

import lineage
from lineage.store import durable
from tests.store import trials
from tests.store.disk import image_of
from tests.store.trials import is_tidy, late_gc, row
from tests.support import files_in


def doing(action):
    """In place of a fault: someone else acts at that step."""
    return lambda call, is_first: (action(), None)[1] if is_first else None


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


@pytest.mark.parametrize("command", [trials.commit, trials.pull, trials.push, trials.gc])
def test_a_gc_at_any_step_of_a_writer(tmp_path, command):
    trial, cleanups = trials.Trial(command, tmp_path), []
    for step, call in enumerate(trial.calls):
        if call not in ("fsync", "create"):  # at those, gc sees what it does at a neighbour
            with (
                trial.disk() as disk,
                disk.watching(doing(lambda: cleanups.append(late_gc(trial.repo))), step),
            ):
                trial.run()
            assert trials.version_in(image_of(trial.root)) == trial.new
    assert any(cleanup.files for cleanup in cleanups)


@pytest.mark.parametrize("command", ["pull", "push"])
def test_a_transfer_takes_up_its_old_files_at_any_step_of_a_gc(tmp_path, command):
    def interrupted_transfer_and_gc(here, elsewhere):
        remote = here if command == "push" else elsewhere / "shared"
        theirs = trials.pushed(elsewhere / "theirs", remote)
        ours = lineage.open(here) if command == "push" else lineage.clone(remote, here)
        theirs.commit(row(id="3", text="three"))
        for path in theirs.path.glob("*/*.parquet"):
            (ours.path / path.relative_to(theirs.path)).write_bytes(path.read_bytes())
        if command == "pull":
            theirs.push()
        transfers.append(theirs.push if command == "push" else ours.pull)
        return lambda: cleanups.append(late_gc(ours))

    transfers, cleanups = [], []
    trial = trials.Trial(interrupted_transfer_and_gc, tmp_path)
    for step in (step for step, call in enumerate(trial.calls) if call != "fsync"):
        with trial.disk() as disk, disk.watching(doing(transfers[0]), step):
            trial.run()
        assert is_tidy(trial.repo) and len(trial.repo.log()) == 2
    assert any(cleanup.left for cleanup in cleanups)


def add_25_rows(folder, name):
    for number in range(25):
        lineage.open(folder).commit(row(id=f"{name}{number}"))


def test_eight_writers_and_a_gc_lose_nothing(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("POLARS_MAX_THREADS", "1")
    context = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
    context.set_forkserver_preload([__name__, "lineage.history.commit.committing"])
    repo.init(labels=["pos"])
    with ProcessPoolExecutor(8, context) as pool:
        writers = [pool.submit(add_25_rows, tmp_path, name) for name in "abcdefgh"]
        while wait(writers, timeout=0.5).not_done:
            repo.gc()
    assert [writer.exception() for writer in writers] == [None] * 8
    assert len(repo.log()) == repo.read().height == 200
    assert repo.verify().ok
