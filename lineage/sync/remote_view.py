"""Read a remote in place of a store. Its files are fetched when something first reads them."""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from lineage.errors import NotFoundError
from lineage.model.records import StoredFile
from lineage.store import durable
from lineage.store.catalog import MAIN, Catalog
from lineage.store.store import FOLDER, Store
from lineage.sync import remotes
from lineage.sync.remote_store import RemoteStore, transfer


class _Copies:
    """The files fetched so far, in a temporary folder that goes when this does."""

    def __init__(self, remote: remotes.Remote) -> None:
        self.remote = remote
        scratch = tempfile.mkdtemp(prefix="lineage-")
        weakref.finalize(self, _remove, scratch, os.getpid())
        # A card or graph names the dataset after the folder above the store.
        self.path = Path(scratch, Path(remote.url.removesuffix(FOLDER)).name.strip("."), FOLDER)
        self._lock = threading.Lock()
        self._there: RemoteStore | None = None

    def newest(self) -> RemoteStore:
        """The remote as it is now. Rows that were erased there meanwhile are deleted here."""
        with self._lock:
            if self._there is None or self._there.has_changed():
                self._there = RemoteStore(self.remote)
                for path in self._there.catalog.discarded_paths():
                    (self.path / path).unlink(missing_ok=True)
            return self._there

    def fetch(self, files: Iterable[StoredFile]) -> None:
        with self._lock:
            if missing := [f for f in dict.fromkeys(files) if not (self.path / f.path).exists()]:
                transfer("Fetching files", missing, self._copy)

    def _copy(self, file: StoredFile) -> None:
        assert self._there is not None
        durable.replace(self.path / file.path, self._there.read(file))


def _remove(folder: str, owner: int) -> None:
    # A data loader's forked worker must not take its parent's files with it.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


@dataclass(frozen=True)
class RemoteView(Store):
    copies: _Copies = field(kw_only=True, compare=False)

    @classmethod
    def at(cls, url: str, endpoint: str | None) -> Self:
        copies = _Copies(remotes.described(remotes.USUAL, url, endpoint))
        return cls(copies.path, address=url, copies=copies)

    def catalog(self) -> Catalog:
        there = self.copies.newest()
        if not there.heads:
            raise NotFoundError(f"there is no store with versions at {self.address}")
        # As a clone would, whichever branch somebody who works in that folder has switched to.
        branch = self.branch or (MAIN if MAIN in there.heads else min(there.heads))
        return replace(there.catalog, path=self.path, chosen_branch=branch, fetch=self.copies.fetch)
