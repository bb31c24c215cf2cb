"""Noticing that a file or folder was written while it was being read."""

import hashlib
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from lineage.errors import InputError

# FAT and some shares keep whole seconds, so a file can change twice and keep its time.
_CLOCK_STEP_SECONDS = 2


class Watch:
    """The size and time of a file, or of each in a folder. Hidden files do not count."""

    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name = path.absolute(), name
        self._began = time.time()
        self._marks = self._now()
        if writer := _writer_of(self._path):
            raise InputError(
                f"{name} is still being written, by process {writer}",
                "Wait until it has closed the file. To take the file as it is now, use a copy.",
            )

    def require_unchanged(self) -> None:
        if changed := self._marks.items() ^ self._now().items():
            inside = min(name for name, _ in changed)
            raise InputError(
                f"{Path(self._name, inside) if inside else self._name} changed while it was read",
                "Wait until it is saved or copied whole, and run this again.",
            ) from None

    def _now(self) -> dict[str, tuple[int, int, bytes]]:
        marks, top = {}, str(self._path)
        for path in _files_in(top) if self._path.is_dir() else [top]:
            with suppress(OSError):  # its reader will say why
                marks[path[len(top) + 1 :]] = self._mark(path)
        return marks

    def _mark(self, path: str) -> tuple[int, int, bytes]:
        # Not the inode's own time, which sync tools and virus scanners move.
        facts, digest = os.stat(path), b""  # noqa: PTH116
        is_fresh = abs(facts.st_mtime - self._began) <= _CLOCK_STEP_SECONDS
        if is_fresh and facts.st_size and facts.st_mtime_ns % 10**9 == 0:
            with Path(path).open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").digest()
        return facts.st_size, facts.st_mtime_ns, digest


def _writer_of(path: Path) -> str | None:
    """Another process that may have paused half way through the file. Only Linux tells.

    A spreadsheet keeps a whole file open to read and write, and a service its log to append.
    """
    if not _is_open_for_writing(path):
        return None
    # A share may say so of every file in a folder. A writer came before its file's time, so for
    # an older file this second's look at the processes will do.
    now, real = time.time(), os.path.realpath(path)
    is_fresh = now - path.stat().st_mtime <= _CLOCK_STEP_SECONDS
    for process, link in _open_files(now if is_fresh else int(now)).get(real, ()):
        with suppress(OSError):
            flags = int((process / "fdinfo" / link.name).read_text().split()[3], 8)
            if str(link.readlink()) == real and flags & (os.O_WRONLY | os.O_APPEND) == os.O_WRONLY:
                return process.name
    return None


@lru_cache(maxsize=1)
def _open_files(moment: float) -> dict[str, list[tuple[Path, Path]]]:
    """By path, each other process that has the file open, with its descriptor."""
    found: dict[str, list[tuple[Path, Path]]] = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended, or is another user's
            for link in (process / "fd").iterdir() if int(process.name) != os.getpid() else ():
                with suppress(FileNotFoundError):
                    found.setdefault(str(link.readlink()), []).append((process, link))
    return found


def _is_open_for_writing(path: Path) -> bool:
    """Much quicker than a look at every process."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError), path.open("rb", buffering=0) as file:
            # The usual signal, should a writer come just now, would end this process.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            try:
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            except BlockingIOError:
                return True
    return False


def _files_in(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (f"{parent}{os.sep}{name}" for name in files if not name.startswith("."))
