"""The storage interface that remotes need, and its implementation for a folder."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from lineage.errors import RemoteError
from lineage.store import durable, permissions, sweeps
from lineage.store.anchor import Anchor
from lineage.store.catalog import Catalog
from lineage.store.store import Store
from lineage.store.transaction import put_manifest
from lineage.sync.remotes import Remote


class Storage(Protocol):
    """Paths are relative to the store. A file appears whole or not at all."""

    def names(self, folder: str) -> list[str]: ...

    def sizes(self) -> dict[str, int]:
        """Every file's size, by path."""

    def begin_push(self) -> None:
        """See that a race will have one winner, and that no `gc` or power cut takes the files
        that no manifest names yet."""

    def read(self, path: str) -> bytes:
        """Raises FileNotFoundError if there is none."""

    def write(self, path: str, data: bytes) -> None: ...

    def publish(self, path: str, data: bytes) -> bool:
        """Add a manifest; false if another writer got there first."""

    def delete(self, paths: list[str]) -> None: ...

    def undeleted(self, catalog: Catalog) -> list[str]:
        """The files that an erasure has replaced or outdated, and that are still there."""

    def clear_cache(self) -> None: ...


def delete_erased(storage: Storage, catalog: Catalog, strays: Collection[str] = ()) -> list[str]:
    """Gives those that are still there afterwards, as in a sticky folder or a locked bucket."""
    if not catalog.erased_ids or not (paths := sorted({*strays, *storage.undeleted(catalog)})):
        return []
    with suppress(PermissionError, RemoteError):
        storage.delete(paths)
    return sorted({*storage.undeleted(catalog), *(storage.sizes().keys() & strays)})


def storage_of(remote: Remote) -> Storage:
    if remote.url.startswith("s3://"):
        from lineage.sync.bucket import Bucket

        return Bucket(remote)
    return Folder(Path(remote.url))


class Folder:
    """It may be a store that someone works in, since that has no checked-out files to outdate."""

    def __init__(self, path: Path) -> None:
        # Were it made here, a share that is not mounted would take the push to the local disk.
        if not path.parent.is_dir():
            raise RemoteError(f"there is no folder {path.parent}", "Check that it is mounted.")
        self._root = Store.locate(path).path
        self._anchor = Anchor(self._root, RemoteError)

    def names(self, folder: str) -> list[str]:
        # Not a glob, to which a folder that may not be read is empty.
        place = self._root / folder
        return [path.name for path in place.iterdir()] if place.is_dir() else []

    def sizes(self) -> dict[str, int]:
        sizes = {}
        for path in self._root.glob("*/*"):
            with suppress(FileNotFoundError):
                sizes[f"{path.parent.name}/{path.name}"] = path.stat().st_size
        self._anchor.require()
        return sizes

    def begin_push(self) -> None:
        named = self._root.parent
        with self._anchor.held():
            durable.make_folder(named, inherits=permissions.is_a_teams(named.parent))
        with self._anchor.held():
            durable.make_folder(self._root, inherits=True)
            sweeps.call_off(self._root)

    def read(self, path: str) -> bytes:
        try:
            return (self._root / path).read_bytes()
        except OSError:
            self._anchor.require()
            raise

    def write(self, path: str, data: bytes) -> None:
        with self._anchor.held():
            durable.replace(self._root / path, data)

    def publish(self, path: str, data: bytes) -> bool:
        with self._anchor.held():
            is_first = put_manifest(self._root, path, data)
        Store(self._root).guard_against_git()
        return is_first

    def delete(self, paths: list[str]) -> None:
        with self._anchor.held():
            durable.remove_for_good([self._root / path for path in paths])

    def undeleted(self, catalog: Catalog) -> list[str]:
        with self._anchor.held():
            paths = Store(self._root).undeleted(catalog)
        return [path.relative_to(self._root).as_posix() for path in paths]

    def clear_cache(self) -> None:
        with self._anchor.held():
            Store(self._root).clear_cache()
