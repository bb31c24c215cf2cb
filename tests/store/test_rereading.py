"""A process keeps the manifests that it has decoded, and still sees every change to them."""

import shutil

import pytest

from lineage import DamagedStoreError
from lineage.store import manifests, store


@pytest.fixture(params=[-1, 3600], ids=["old files", "new files"])
def clock_step(request, monkeypatch):
    monkeypatch.setattr(store, "_CLOCK_STEP_SECONDS", request.param)


def test_only_new_manifests_are_decoded(repo, monkeypatch):
    monkeypatch.setattr(store, "_CLOCK_STEP_SECONDS", -1)
    repo.init()
    repo.add_guideline("g1")
    decoded, decode = [], manifests.decode
    monkeypatch.setattr(manifests, "decode", lambda n, data: decoded.append(n) or decode(n, data))
    assert repo.guidelines() == repo.guidelines() != []
    assert decoded == [2]


def test_damage_is_seen(repo, clock_step):
    repo.add_guideline("g1")
    repo.guidelines()
    path = repo.path / manifests.path_of(1)
    path.chmod(0o600)
    path.write_bytes(path.read_bytes().replace(b'"g1"', b'"g11"'))
    with pytest.raises(DamagedStoreError):
        repo.guidelines()


def test_another_store_in_the_same_place_is_seen(repo, clock_step):
    for name in ("g1", "g22"):
        repo.add_guideline(name)
        assert [each.name for each in repo.guidelines()] == [name]
        shutil.rmtree(repo.path)
