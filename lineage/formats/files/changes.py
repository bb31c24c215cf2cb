"""Noticing that a file or folder was written while it was being read."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import suppress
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


def _files_in(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (f"{parent}{os.sep}{name}" for name in files if not name.startswith("."))
