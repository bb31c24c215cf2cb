"""Noticing that a store's drive or share has gone, before its folders are made again elsewhere."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lineage.errors import LineageError


class Anchor:
    """The store's folder as it is now, or the nearest one above if it has yet to be made."""

    def __init__(self, store: Path, error: type[LineageError] = LineageError) -> None:
        self._folder = next(filter(Path.exists, (store, *store.parents)), store)
        self._facts, self._error = self._folder.stat(), error

    @contextmanager
    def held(self) -> Iterator[None]:
        """Around a write, which has happened only if the folder is still the same one after it."""
        self.require()
        try:
            yield
        except OSError:
            self.require()
            raise
        self.require()

    def require(self) -> None:
        with suppress(OSError):
            if os.path.samestat(self._facts, self._folder.stat()):
                return
        raise self._error(
            f"{self._folder} went away while it was in use, so the work may not have reached it",
            "Check that it is mounted, and run this again.",
        ) from None
