"""Reading a remote without a clone."""

import gc

import pytest

import lineage
from lineage.sync.storage import Folder


@pytest.fixture
def fetched(monkeypatch):
    """The files that are read from a remote, but for its manifests."""
    paths, read = [], Folder.read

    def counting(storage, path):
        paths.extend([] if path.startswith("manifests/") else [path])
        return read(storage, path)

    monkeypatch.setattr(Folder, "read", counting)
    return paths


def test_a_version_is_read_from_its_own_files_alone(team, commit, fetched):
    repo, _, shared = team
    of_v1 = {f"{p.parent.name}/{p.name}" for p in shared.glob("*/*.parquet")}
    commit("id,text,label", "1,uno,neg", "4,four,pos")
    repo.push()
    before, remote = sorted(shared.rglob("*")), lineage.open(shared.parent.as_uri())
    assert [each.version for each in remote.log()] == ["v2", "v1"] and not fetched
    assert remote.read("v1").equals(repo.read("v1"))
    assert sorted(fetched) == sorted(path for path in of_v1 if not path.startswith("events/"))
    assert remote.read().equals(repo.read()) and len(fetched) == len(set(fetched)) == 6
    assert remote.read(where="label = 'neg'")["id"].to_list() == ["1"]
    assert remote.diff("v1").counts == repo.diff("v1").counts
    assert remote.blame("1") == repo.blame("1")
    assert sorted(shared.rglob("*")) == before


def test_an_erasure_reaches_an_open_remote_and_its_copies_go_with_it(team):
    repo, _, shared = team
    remote = lineage.open(shared.as_uri())
    assert remote.read("v1").height == 3
    (texts,) = remote.path.glob("texts/*")
    repo.erase("2", reason="asked")
    repo.push()
    assert remote.read("v1")["id"].to_list() == ["1", "3"] and not texts.exists()
    folder = remote.path
    del remote
    gc.collect()
    assert not folder.exists()


def test_a_changed_file_is_not_read(team):
    (path,) = team[2].glob("texts/*")
    path.write_bytes(path.read_bytes()[::-1])
    with pytest.raises(lineage.RemoteError, match="does not match its SHA-256"):
        lineage.open(team[2].as_uri()).read()


@pytest.mark.parametrize("command", ["commit round.csv", "tag a", "push", "pull", "gc", "verify"])
def test_writes_are_refused(team, cli, command):
    assert "only for reading" in cli(f"--store {team[2].as_uri()} {command}", code=2).stderr


def test_an_empty_place_is_named(tmp_path):
    with pytest.raises(lineage.NotFoundError, match="no store with versions at file://"):
        lineage.open(tmp_path.as_uri()).read()
