"""The service, when its temporary folder or its store's disk is full."""

import errno
import os
import tempfile

import pytest

from lineage.store import durable

FULL = os.strerror(errno.ENOSPC)
UPLOAD = {"params": {"name": "a.csv"}, "content": b"id,label\n1,neg\n"}
QUERY = {"json": {"query": "FROM range(1000)"}}


@pytest.fixture
def client(serve, repo, commit):
    commit("id,text,label", "1,one,pos")
    return serve(repo)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
@pytest.mark.parametrize(
    ("route", "given"), [("commit", UPLOAD), ("sql", QUERY), ("sql/download", QUERY)]
)
@pytest.mark.parametrize("with_room", [0, 1])
def test_a_full_temporary_folder(client, monkeypatch, route, given, with_room):
    """`with_room` files still fit after the first, which is the upload or the answer."""
    real, made = tempfile.TemporaryFile, []

    def temporary_file():
        made.append(None)
        return real() if 1 < len(made) <= 1 + with_room else open("/dev/full", "w+b")  # noqa: PTH123

    with monkeypatch.context() as patched:
        patched.setattr(tempfile, "TemporaryFile", temporary_file)
        response = client.post(f"/api/v1/{route}", **given)
    assert response.status_code == 500 and FULL in response.json()["message"]
    assert client.post(f"/api/v1/{route}", **given).is_success


def test_a_full_disk_is_named_without_its_path(client, repo, monkeypatch, caplog):
    def fail(_):
        raise OSError(errno.ENOSPC, FULL)

    monkeypatch.setattr(durable, "inherit_in_store", fail)
    response = client.post("/api/v1/commit", **UPLOAD)
    assert response.status_code == 500 and FULL in response.json()["message"]
    assert repo.path.parent.name not in response.text and str(repo.path) in caplog.text
