"""Two machines write to one store in a synced folder, and the sync tool keeps both manifests."""

import itertools
import shutil

import polars as pl
import pytest

import lineage
from lineage.store import durable
from tests.support import files_in

DROPBOX = "{} (Ann's conflicted copy 2025-03-14).json"


def add(repo, id, text=None):
    return repo.commit(pl.DataFrame({"id": [id], "text": [text or f"Row {id}"], "label": ["pos"]}))


@pytest.fixture
def machines(repo, commit, tmp_path):
    commit("id,text,label", "1,one,pos", "2,Secret street,neg")
    shutil.copytree(repo.path, tmp_path / "laptop/.lineage")
    return repo, lineage.open("laptop")


def sync(loser, winner, name=DROPBOX):
    for path in sorted(loser.glob("*/*.*")):
        target = winner / path.relative_to(loser)
        if target.exists() and target.read_bytes() != path.read_bytes():
            target = target.with_name(name.format(target.stem))
        shutil.copy(path, target)


def ids(repo, version="HEAD"):
    return set(repo.read(version)["id"])


@pytest.mark.parametrize(
    "name",
    [
        *(DROPBOX, "{}-LAPTOP.json", "{} 2.json", "{}.sync-conflict-20250314-ABC.json"),
        *("{}.json.conflict1", "{}.json.~1~", "Copy 20250314 of {}.json"),
    ],
)
def test_the_losing_commit_is_noticed_kept_and_offered(machines, cli, name):
    here, laptop = machines
    add(here, "a"), add(laptop, "b")
    sync(laptop.path, here.path, name)
    before = files_in(here.path)
    assert name.format("00000002") in cli("verify --deep", code=3).stdout
    assert here.status().steps[0].command == "lineage verify --repair"
    for command in ("gc", "erase 1 --reason asked --yes", "tag t"):
        assert cli(command, code=1).stderr.count("verify --repair") == 1
    for command in ("log", "export -o -"):
        assert "set aside" in cli(command).stderr
    cli("verify --repair --dry-run", code=3)
    assert files_in(here.path) == before

    assert "lineage merge conflicted-2" in cli("verify --repair").output
    assert here.gc().files == 0 and ids(here) == {"1", "2", "a"}
    assert not cli("merge conflicted-2").stderr
    assert ids(here) == {"1", "2", "a", "b"} and here.verify(deep=True).ok


@pytest.mark.parametrize(("won", "lost"), [("a", "xyz"), ("abc", "xy"), ("a", "-x")])
def test_sides_of_any_length_lose_nothing(machines, won, lost):
    here, laptop = machines
    for repo, rows in ((here, won), (laptop, lost)):
        for id in rows:
            repo.branch("idea") if id == "-" else add(repo, id)
    sync(laptop.path, here.path)
    assert not here.verify().ok
    assert here.verify(repair=True).ok
    (branch,) = (each.name for each in here.branches() if each.name.startswith("conflicted"))
    here.merge(branch)
    assert ids(here) == {*"12", *won, *lost.strip("-")} and here.verify(deep=True).ok


def test_a_repair_that_is_cut_short_can_be_run_again(machines, monkeypatch):
    here, laptop = machines
    add(here, "a"), [add(laptop, id) for id in "xyz"]
    sync(laptop.path, here.path)
    replace, writes = durable.replace, itertools.count()

    def killed_after(path, data):
        replace(path, data)
        if next(writes) in (0, 2, 3, 5):
            raise KeyboardInterrupt

    monkeypatch.setattr(durable, "replace", killed_after)
    for _ in range(20):
        try:
            assert here.verify(repair=True, deep=True).ok
            break
        except KeyboardInterrupt:
            continue
    assert here.verify().ok
    assert [each.name for each in here.branches()] == ["conflicted-2", "main"]


@pytest.mark.parametrize("eraser", [0, 1])
def test_an_erasure_on_either_side_holds_for_both(machines, eraser):
    here, laptop = machines
    add(machines[1 - eraser], "2", "Secret street 2")
    machines[eraser].erase("2", reason="asked")
    sync(laptop.path, here.path)  # which also brings back the old text, to compare the edit with
    assert here.verify(repair=True, deep=True).ok
    assert not any("Secret" in str(pl.read_parquet(p).rows()) for p in here.path.glob("texts/*"))
    assert ids(here) == {"1"}


def test_a_commit_is_not_taken_in_before_its_tables_arrive(machines):
    here, laptop = machines
    add(here, "a"), add(laptop, "b")
    shutil.copy(laptop.path / "manifests/00000002.json", here.path / "manifests/00000002 (1).json")
    found = here.verify(repair=True)
    assert not found.ok and "finished" in found.notes[0] and len(here.branches()) == 1


def test_other_files_among_the_manifests_are_no_conflict(machines):
    folder = machines[0].path / "manifests"
    shutil.copy(folder / "00000001.json", folder / "00000001 (1).json")
    (folder / "notes.json").write_text("{}")
    (folder / "00000001.json.txt").write_text('"number": 1,')
    assert machines[0].verify().ok and add(machines[0], "a").version == "v2"


def test_a_remote_in_a_synced_folder(machines, tmp_path):
    for repo, id in zip(machines, "ab", strict=True):
        repo.add_remote("origin", f"drive-{id}")
        repo.push(), add(repo, id), repo.push()
    here, shared = machines[0], tmp_path / "drive-a/.lineage"
    sync(tmp_path / "drive-b/.lineage", shared)
    assert not here.verify(repair_remote=True).ok
    with pytest.raises(lineage.RemoteError, match="set aside"):
        here.push()
    assert "set aside" in here.pull().warnings[0]
    assert lineage.open(shared).verify(repair=True).ok
    here.pull()
    assert ids(here, "origin/conflicted-2") == {"1", "2", "b"}


def test_gc_keeps_the_tables_that_arrive_before_their_manifest(machines, write):
    here, laptop = machines
    add(laptop, "b"), laptop.add_guideline("g1", write("g1.tmp", "Be kind."))
    shutil.copytree(laptop.path, here.path, ignore=lambda *_: ["manifests"], dirs_exist_ok=True)
    assert (here.gc().files, here.gc().left) == (0, 5)
    shutil.copytree(laptop.path / "manifests", here.path / "manifests", dirs_exist_ok=True)
    assert ids(here) == {"1", "2", "b"} and here.verify(deep=True).ok


@pytest.mark.parametrize("eraser", [0, 1])
def test_another_row_under_an_erased_id_waits_for_a_decision(machines, cli, eraser):
    here, laptop = machines
    holder, old = machines[1 - eraser], next(here.path.glob("texts/*"))
    holder.tag("before"), holder.branch("idea")
    add(holder, "2", "Quite another customer"), add(holder, "b")
    machines[eraser].erase("2", reason="asked")
    sync(laptop.path, here.path)
    old.unlink()
    before = files_in(here.path)
    error = cli("verify --repair", code=4).stderr
    (path,) = (path for path in here.path.glob("texts/*") if str(path) in error)
    assert pl.read_parquet(path)["text"].item() == "Quite another customer"
    assert "lineage erase 2 " in error and "verify --repair" in cli("tag t", code=1).stderr
    assert files_in(here.path) == before

    assert "merge conflicted-2" in cli("erase 2 --reason asked --yes").stderr
    here.merge("conflicted-2")
    assert ids(here) == {"1", "b"} and not path.exists() and here.verify(deep=True).ok


@pytest.mark.parametrize(("one", "other"), [("a", "x"), ("abc", "xy"), ("a", "xyz")])
def test_a_tool_may_rename_both_sides(machines, one, other):
    here, laptop = machines
    [add(here, id) for id in one], [add(laptop, id) for id in other]
    sync(laptop.path, here.path, "{}.json.conflict2")
    for copy in here.path.glob("manifests/*.conflict2"):
        copy.with_suffix("").rename(copy.with_suffix(".conflict1"))
    assert not here.verify().ok and here.verify(repair=True).ok
    for branch in here.branches():
        here.merge(branch.name)
    assert ids(here) == {*"12", *one, *other} and here.verify(deep=True).ok
