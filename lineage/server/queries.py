"""Running each query in a process of its own, which is watched from outside.

DuckDB's `memory_limit` does not cap a process, and not every query can be interrupted.
"""

import errno
import json
import math
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

import psutil

from lineage import errors
from lineage.formats.files.scratch import writing_scratch
from lineage.server import query_process
from lineage.server.problems import RefusedError
from lineage.server.query_process import FOUND_NO_ROOM, REFUSED, Job, OverLimitError
from lineage.server.settings import MB, Limits

_WATCH_SECONDS = 0.01
_WAY_OUT = "Ask for less, or run it with `lineage sql` where the store is."
_TO_SAVE = "To keep a result, download it. To change the store, upload a file."
# All that Python needs of the environment, which may hold keys.
_INHERITED = ("PATH", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT")


class Queries:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._turns = threading.BoundedSemaphore(limits.sql_at_once)

    def run(
        self, job: Job, most_bytes: int, is_abandoned: Callable[[], bool] = lambda: False
    ) -> IO[bytes]:
        """The answer, in a file that has no name and is gone once it is closed.

        A query that nobody waits for any more is ended, and gives its turn to the next.
        """
        # Waiting would hold one of the threads that pages need.
        if not self._turns.acquire(blocking=False):
            raise RefusedError(429, "too many queries are running", "Try again in a moment.")
        try:
            with ExitStack() as unless_done:
                file = unless_done.enter_context(tempfile.TemporaryFile())
                self._run(job, file, most_bytes, is_abandoned)
                unless_done.pop_all()
                return file
        finally:
            self._turns.release()

    def _run(
        self, job: Job, file: IO[bytes], most_bytes: int, is_abandoned: Callable[[], bool]
    ) -> None:
        seconds = str(math.ceil(self._limits.sql_seconds) + 5)
        with (
            tempfile.TemporaryDirectory(prefix="lineage-") as scratch,
            tempfile.TemporaryFile() as given,
        ):
            given.write(json.dumps(vars(job)).encode())
            given.seek(0)
            with subprocess.Popen(
                [sys.executable, "-m", query_process.__name__, seconds],
                stdin=given,
                stdout=file,
                stderr=subprocess.DEVNULL,
                cwd=scratch,
                env=_environment(scratch),
            ) as process:
                try:
                    for _ in self._watch(process, file, most_bytes):
                        if is_abandoned():
                            break
                finally:
                    process.kill()
        file.seek(0)
        if process.returncode == REFUSED:
            raise _refusal(*json.load(file))
        if process.returncode == FOUND_NO_ROOM:
            with writing_scratch():
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if process.returncode:
            raise RefusedError(422, "the query's process ended without an answer", _WAY_OUT)

    def _watch(
        self, process: "subprocess.Popen[bytes]", file: IO[bytes], most_bytes: int
    ) -> Iterator[None]:
        """Yield now and then, while it runs within its limits."""
        limits, start = self._limits, time.monotonic()
        while True:
            has_ended, excess = process.poll() is not None, None
            if os.fstat(file.fileno()).st_size > most_bytes:
                excess = f"gives more than {most_bytes / MB:g} MB"
            elif has_ended:
                return
            elif time.monotonic() - start > limits.sql_seconds:
                excess = f"takes longer than {limits.sql_seconds:g} seconds"
            elif _resident_bytes(process.pid) > limits.sql_memory_bytes:
                excess = f"needs more than {limits.sql_memory_bytes / MB:,.0f} MB of memory"
            if excess:
                raise RefusedError(422, f"the query {excess}", _WAY_OUT)
            time.sleep(_WATCH_SECONDS)
            yield


def _refusal(kind: str, message: str, hint: str | None) -> Exception:
    """What the process raised, by the name of its class."""
    if kind == OverLimitError.__name__:
        return RefusedError(422, message, _WAY_OUT)
    error: type[Exception] = getattr(errors, kind, errors.LineageError)
    return error(message, _TO_SAVE if "-o FILE" in (hint or "") else hint)


def _environment(scratch: str) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    imports = os.pathsep.join(str(Path(folder).resolve()) for folder in sys.path if folder)
    folders = dict.fromkeys(("TMPDIR", "HOME", "TEMP", "USERPROFILE"), scratch)  # two for Windows
    return inherited | folders | {"PYTHONPATH": imports}


def _resident_bytes(pid: int) -> int:
    """Limits on address space are no use here: the libraries reserve far more than they touch."""
    with suppress(psutil.Error):
        return int(psutil.Process(pid).memory_info().rss)
    return 0
