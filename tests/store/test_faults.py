"""Whatever stops a write, at whichever step, the store is the old version or the new one."""

import os
from contextlib import closing, suppress
from functools import cache

import pytest

import lineage
from tests.store import trials
from tests.store.damage import flipped
from tests.store.disk import (
    NEED_ROOM,
    Disk,
    Killed,
    error,
    full_disk,
    image_of,
    interrupt,
    kill,
    put_image,
)

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows cannot sync a folder")

EVERYTHING = os.environ.get("LINEAGE_TEST_FAULTS") == "all"
MAIN = ["commit", "merge", "erase", "pull"]
OTHERS = ["first_commit", "clone", "push", "gc", *["pull_and_merge"] * EVERYTHING]


@pytest.fixture(scope="module")
def trial_of(tmp_path_factory):
    return cache(lambda name: trials.Trial(getattr(trials, name), tmp_path_factory.mktemp(name)))


@pytest.fixture(autouse=True)
def no_real_syncs(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        *((each, fault) for each in MAIN + OTHERS * EVERYTHING for fault in (error, full_disk)),
        ("commit", interrupt),
    ],
)
def test_a_failure_at_every_step(trial_of, command, fault):
    trial = trial_of(command)
    for step, call in enumerate(trial.calls):
        if fault is full_disk and call not in NEED_ROOM:
            continue
        with trial.disk() as disk, suppress(OSError, KeyboardInterrupt):
            with disk.watching(fault, step):
                trial.run()
            # Threads that make one folder take more steps or fewer, so it may have got through.
            trial.check_finished(disk)
            assert command in ("first_commit", "clone")
        trial.check(image := image_of(trial.root))
        if command in ("commit", "merge") and trials.version_in(image) == trial.old:
            assert trials.is_tidy(trial.repo)


@pytest.mark.parametrize("command", MAIN + OTHERS)
def test_a_kill_or_a_power_cut_at_every_step(trial_of, command):
    trial = trial_of(command)
    with trial.disk() as disk:
        with disk.watching(crashing=True):
            trial.run()
        trial.check_finished(disk)
    assert {trials.version_in(image) for image in disk.kills} == {trial.old, trial.new}
    for image in disk.kills + disk.cuts:
        trial.check(image)


@pytest.mark.parametrize("command", ["commit", "erase", "pull", *OTHERS, *["merge"] * EVERYTHING])
def test_a_power_cut_in_the_run_after_a_kill(trial_of, command):
    """The second run finds names that the first did not live to sync."""
    trial = trial_of(command)
    for step, call in enumerate(trial.calls[1:], 1):
        is_unsynced = call == "fsync" and trial.calls[step - 1] not in ("write", "fsync")
        if not (is_unsynced or EVERYTHING):
            continue
        with trial.disk() as disk:
            with suppress(Killed), disk.watching(kill, step):
                trial.run()
            with disk.watching(crashing=True):
                trial.run()
            trial.check_finished(disk)
        assert {trials.version_in(image) for image in disk.cuts} <= {trial.old, trial.new}


@pytest.mark.parametrize(
    ("command", "unsynced"),
    [
        ("commit", "labels/*"),
        ("commit", "labels"),
        ("commit", "manifests/*"),
        ("commit", "manifests"),
        ("commit", "../.lineage"),
        ("erase", "texts"),
    ],
)
def test_the_power_cuts_show_a_sync_that_is_left_out(trial_of, command, unsynced):
    trial = trial_of(command)
    with trial.disk(deaf_to=f"data/.lineage/{unsynced}") as disk:
        with disk.watching(crashing=True):
            trial.run()
        with pytest.raises((AssertionError, lineage.DamagedStoreError)):
            trial.check_finished(disk)


def test_a_repair_that_is_cut_short_does_no_harm(tmp_path):
    repo = trials.pushed(tmp_path / "disk", tmp_path / "shared")
    sound = image_of(repo.path)
    chosen = ("texts/", "manifests/00000001")
    damaged = sound | {p: flipped(data, -9) for p, data in sound.items() if p.startswith(chosen)}
    put_image(repo.path, damaged)
    with closing(Disk(repo.path)) as disk:
        with disk.watching(crashing=True):
            assert len(repo.verify(repair=True).repaired) == 2
        assert all(image == sound for image in disk.power_cuts())
    for image in disk.kills + disk.cuts:
        assert all(image[path] in (sound[path], damaged[path]) for path in sound)
        put_image(repo.path, image)
        assert repo.verify(repair=True).ok
        trials.late_gc(repo)
        assert trials.is_tidy(repo)
