import time

import pytest

from lineage import Repository
from lineage.history.query import memo
from lineage.server import app

ROUTES = ("rows?search=kettle", "rows?at=v1", "diff?old=v2&new=v1", "blame?id=r01", "review")


@pytest.fixture
def store(copy_of_reviews):
    return copy_of_reviews()


def test_nothing_in_memory_outlives_an_erasure(serve, store, monkeypatch):
    def kept():
        memos = (each for each in memo._memos if each is not app._lookout)
        return [key for each in memos for key in list(each._values) if key[0] == store.path]

    monkeypatch.setattr(app, "_WATCH_SECONDS", 0.02)
    client = serve(store, author="lead")  # a service of its own, which watches this store
    assert "kettle" in client.get("/api/v1/rows?search=kettle").text and kept()
    store.erase("r01", reason="asked")
    deadline = time.monotonic() + 30
    while kept():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    for route in ROUTES:
        assert "kettle" not in client.get(f"/api/v1/{route}").raise_for_status().text


def test_a_read_that_an_erasure_overtakes_starts_again(serve, store, monkeypatch):
    def overtaken(repository, version):
        monkeypatch.undo()
        seen = repository._at(version)
        store.erase("r01", reason="asked")
        return seen

    client = serve(store)
    monkeypatch.setattr(Repository, "_at", overtaken)
    assert client.get("/api/v1/blame?id=r01").json()["erased"]
