"""Searching blocks on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from typing import Any, TypeVar

import polars as pl

from lineage.errors import LineageError, UsageError, how_to_install, quoted
from lineage.leakage.search.parallel.blocks import Block
from lineage.leakage.search.parallel.workers import Searcher, Workers, threads

T = TypeVar("T")

CONNECT_SECONDS = 15
NO_WORKER_SECONDS = 120
POLL_SECONDS = 2.0
_PACKAGE = "lineage-text"


def workers_at(address: str | None) -> AbstractContextManager[Workers]:
    return threads() if address is None else cluster(address)


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    """This machine reads the corpus and sends its texts, so workers need no access to the files."""
    if not address.strip():
        raise UsageError("--cluster needs a scheduler's address", "Such as tcp://host:8786.")
    try:
        import distributed
    except ImportError:
        raise UsageError(
            "--cluster needs dask.distributed, which is not installed",
            f"The scheduler and every worker need it too. {how_to_install('cluster')}",
        ) from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
        raise LineageError(
            f"no Dask scheduler answers at {quoted(address)}: {error}",
            "Give the address that `dask scheduler` prints, such as tcp://host:8786.",
        ) from None
    release = version(_PACKAGE)
    shared: dict[Searcher[Any], Any] = {}

    def submit(function: Callable[..., Any], *arguments: Any) -> Any:
        # Not scatter: what it sends is lost with its worker, and a task's arguments are not.
        with warnings.catch_warnings(), _failures_named():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(function, *arguments, pure=False)

    def start(searcher: Searcher[T], block: Block) -> Callable[[], T]:
        if searcher not in shared:
            shared.clear()
            shared[searcher] = submit(_itself, searcher)
        texts = block.rows["text"]
        future = submit(_search, release, shared[searcher], texts, block.number, block.is_only)
        return lambda: _result(client, future)

    with client:
        with _failures_named():
            _wait_for_a_worker(client, CONNECT_SECONDS)
            # The scheduler unpickles every task, so it imports this package too.
            _require_release("the scheduler", _scheduler_release(client), release)
            for worker, found in client.run(version, _PACKAGE, on_error="return").items():
                if not isinstance(found, OSError):  # else it has just left
                    _require_release(f"the worker at {worker}", found, release)
            width = 2 * sum(client.nthreads().values())
        yield Workers(start, width)


def _itself(searcher: Searcher[T]) -> Searcher[T]:
    return searcher


def _search(release: str, searcher: Searcher[T], texts: pl.Series, number: int, is_only: bool) -> T:
    _require_release("a worker that joined later", version(_PACKAGE), release)
    return searcher.search(texts, number, is_only)


def _scheduler_release(client: Any) -> object:
    try:
        return client.run_on_scheduler(version, _PACKAGE)
    except ImportError:
        return None


def _require_release(machine: str, found: object, release: str) -> None:
    if found != release:
        raise LineageError(
            f"{machine} does not have {_PACKAGE} {release}",
            "Install the same release on the scheduler and on every worker.",
        )


def _wait_for_a_worker(client: Any, seconds: float) -> None:
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError:
        raise LineageError(
            f"the cluster has had no worker for {seconds} seconds",
            "Start some with `dask worker ADDRESS`, or leave out --cluster.",
        ) from None


def _result(client: Any, future: Any) -> Any:
    """The scheduler gives a dead worker's blocks to the others, and waits forever for none."""
    seconds = POLL_SECONDS
    with _failures_named():
        while True:
            try:
                return future.result(timeout=seconds)
            except TimeoutError:
                if future.status == "error":
                    raise
                if future.status == "finished":  # the timeout has cut off the result's transfer
                    seconds *= 2
                _wait_for_a_worker(client, NO_WORKER_SECONDS)


@contextmanager
def _failures_named() -> Iterator[None]:
    """Any call can find the scheduler gone, and Dask has no one exception for that."""
    try:
        yield
    except LineageError:
        raise
    except Exception as error:
        raise LineageError(
            f"the cluster failed ({type(error).__name__}: {error})",
            "See the scheduler's and the workers' logs. A worker needs about 1 GB a thread.",
        ) from error
