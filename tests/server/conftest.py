import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from lineage.server.running import Service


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
            client.url = service.url
            yield client
    finally:
        service.stop()
        thread.join()


@pytest.fixture
def serve():
    """serve(repository, **options of Service) runs a service until the test ends."""
    with ExitStack() as stack:
        yield lambda repository, **options: stack.enter_context(serving(repository, **options))


@pytest.fixture(scope="module")
def serve_module():
    """The same, for a store that a whole module shares."""
    with ExitStack() as stack:
        yield lambda repository, **options: stack.enter_context(serving(repository, **options))
