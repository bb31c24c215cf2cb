import shutil
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import httpx
import polars as pl
import pytest

import lineage
from lineage.server.running import Service
from tests.support import ROOT

ODD_IDS = ["..", "a/b//c", "?#&=+%2F", "'; --", '<"\\>', "日本 😀"]


@contextmanager
def serving(repository, **options):
    """A real service on 127.0.0.1 at a free port. Gives a client, whose `url` is its address."""
    service = Service(repository, **options)
    thread = threading.Thread(target=service.run, daemon=True)
    thread.start()
    try:
        with httpx.Client(
            base_url=service.url, trust_env=False, verify=False, timeout=120
        ) as client:
            client.url, client.app = service.url, service._server.config.app
            client.state = client.app.state
            yield client
    finally:
        service.stop()
        thread.join()


@pytest.fixture(scope="session")
def _lent():
    """A new service takes half a second to answer, so one without options is used again."""
    idle = []

    @contextmanager
    def lent(repository):
        client = idle.pop() if idle else running.enter_context(serving(repository))
        client.state.settings = replace(client.state.settings, store=repository.path)
        yield client
        client.cookies.clear()
        idle.append(client)

    with ExitStack() as running:
        yield lambda store, **options: serving(store, **options) if options else lent(store)


@pytest.fixture
def serve(_lent):
    """serve(repository, **options of Service) runs a service until the test ends."""
    with ExitStack() as stack:
        yield lambda repository, **options: stack.enter_context(_lent(repository, **options))


@pytest.fixture(scope="module")
def serve_module(_lent):
    """The same, for a store that a whole module shares."""
    with ExitStack() as stack:
        yield lambda repository, **options: stack.enter_context(_lent(repository, **options))


@pytest.fixture(scope="session")
def _reviews(tmp_path_factory):
    examples, repository = (
        ROOT / "examples",
        lineage.open(tmp_path_factory.mktemp("reviews"), author="lead"),
    )
    repository.init(labels=["pos", "neg", "neu"])
    repository.add_guideline("g1", examples / "guidelines/g1.md")
    repository.commit(examples / "reviews.csv", examples / "round1.csv", guideline="g1")
    repository.commit(examples / "round2.csv", guideline="g2")
    odd = pl.DataFrame({"id": ODD_IDS, "text": "=1+1", "label": "neu", "split": "test"})
    repository.commit(odd)
    repository.record_check(repository.leak(against=examples / "corpus.csv"))
    return repository


@pytest.fixture(scope="session")
def copy_of_reviews(_reviews, tmp_path_factory):
    """Gives a store of its own: two rounds of votes, then the rows `ODD_IDS`, and a leak check."""

    def copy():
        folder = tmp_path_factory.mktemp("reviews")
        shutil.copytree(_reviews.path, folder / ".lineage")
        return lineage.open(folder, author="lead")

    return copy
