"""What every method of `Repository` starts from."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.store import Store

if TYPE_CHECKING:
    from lineage.store.transaction import Transaction

StrPath: TypeAlias = str | os.PathLike[str]
# A path, or a polars, pandas or Arrow table.
Data: TypeAlias = Any
T = TypeVar("T")


class Base:
    def __init__(
        self,
        path: StrPath | None = None,
        *,
        author: str | None = None,
        branch: str | None = None,
        endpoint: str | None = None,
    ) -> None:
        self._store = replace(store_at(path, endpoint), branch=branch)
        self._author = author

    def __repr__(self) -> str:
        return f"lineage.open({self._store.address or str(self.path)!r})"

    @property
    def path(self) -> Path:
        """The store's folder, which the first write makes."""
        return self._store.path

    def _catalog(self) -> Catalog:
        return self._store.catalog()

    def _at(self, version: str) -> tuple[Catalog, Commit]:
        catalog = self._catalog()
        return catalog, catalog.resolve(version)

    def _write(
        self,
        write: Callable[[Transaction], T],
        message: str | None,
        dry_run: bool,
        override_lock: str | None = None,
    ) -> T:
        from lineage.store.transaction import transact

        return transact(self._store, write, self._author, message, dry_run, override_lock)


def store_at(place: StrPath | None, endpoint: str | None = None) -> Store:
    """A folder's store, or a view of the remote at an address such as s3://BUCKET/PREFIX."""
    named = os.fspath(place or os.environ.get("LINEAGE_STORE", ""))
    if endpoint is None and not re.match(r"\w\w+://", named):
        return Store.locate(place)
    from lineage.sync.remote_view import RemoteView

    return RemoteView.at(named, endpoint)


def as_texts(values: Iterable[object] | object) -> list[str]:
    """One name or several. Ids and labels are text, but are often held as numbers."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [str(value) for value in values]
    return [] if values is None else [str(values)]
