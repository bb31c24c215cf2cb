"""Doing the parts of a job on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from typing import Any, TypeVar

from lineage.errors import LineageError, UsageError, how_to_install, quoted
from lineage.leakage.inputs.corpus_files import Stamp
from lineage.leakage.search.parallel.workers import Workers, threads

T = TypeVar("T")

CONNECT_SECONDS = 15
NO_WORKER_SECONDS = 120
POLL_SECONDS = 2.0
_FILES_LOOKED_FOR = 100
_PACKAGE = "lineage-text"


def workers_at(address: str | None) -> AbstractContextManager[Workers]:
    return threads() if address is None else cluster(address)


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    """A job is sent to the workers once, however many parts it has."""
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
    shared: dict[Callable[[Any], Any], Any] = {}

    def submit(function: Callable[..., Any], *arguments: Any) -> Any:
        # Not scatter: what it sends is lost with its worker, and a task's arguments are not.
        with warnings.catch_warnings(), _failures_named():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(function, *arguments, pure=False)

    def start(job: Callable[[Any], T], part: Any) -> Callable[[], T]:
        if job not in shared:
            shared.clear()
            shared[job] = submit(_Sealed(job).opened)
        future = submit(_do, release, shared[job], _Sealed(part))
        return lambda: _result(client, future)

    def see(stamps: Sequence[Stamp]) -> bool:
        some = list(stamps[:: 1 + len(stamps) // _FILES_LOOKED_FOR])
        with _failures_named():
            answers = client.run(_has_all, some, on_error="return")
        return False not in answers.values()

    with client:
        with _failures_named():
            _wait_for_a_worker(client, CONNECT_SECONDS)
            # The scheduler unpickles every task, so it imports this package too.
            _require_release("the scheduler", _scheduler_release(client), release)
            for worker, found in client.run(version, _PACKAGE, on_error="return").items():
                if not isinstance(found, OSError):  # else it has just left
                    _require_release(f"the worker at {worker}", found, release)
            width = 2 * sum(client.nthreads().values())
        yield Workers(start, width, see)


class _Sealed:
    """Dask looks inside dataclasses and lists for tasks, and rebuilds them. It leaves this be."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def opened(self) -> Any:
        return self._value


def _has_all(stamps: Sequence[Stamp]) -> bool:
    return all(stamp.is_unchanged() for stamp in stamps)


def _do(release: str, job: Callable[[Any], T], part: _Sealed) -> T:
    _require_release("a worker that joined later", version(_PACKAGE), release)
    return job(part.opened())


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
    """The scheduler gives a dead worker's parts to the others, and waits forever for none."""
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
