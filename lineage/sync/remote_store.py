"""A snapshot of a remote store, whose contents are verified as they are read."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from lineage.errors import DamagedStoreError, RemoteError
from lineage.history.records import branches
from lineage.model import progress
from lineage.model.record_kinds import COMMIT, travels
from lineage.model.records import Record, StoredFile
from lineage.store import manifests
from lineage.store.catalog import Catalog
from lineage.store.commits import order_of
from lineage.store.integrity import manifest_bytes, sound_manifests
from lineage.sync.record_checks import check_records
from lineage.sync.remotes import Remote
from lineage.sync.storage import Storage, storage_of

_FILES_AT_ONCE, _MANIFESTS_AT_ONCE = 4, 16


class RemoteStore:
    def __init__(self, remote: Remote) -> None:
        self.remote, self.storage = remote, storage_of(remote)
        try:
            self.catalog = Catalog(Path(), sound_manifests(manifests_of(self.storage)))
            check_records(self.catalog)
        except DamagedStoreError as error:
            raise self.damaged(error.message.partition(": ")[2]) from None

    @property
    def heads(self) -> dict[str, str]:
        return {name: id for name, id in self.catalog.head_ids.items() if branches.is_name(name)}

    def has_changed(self) -> bool:
        newest = manifests.highest_number(self.storage.names(manifests.FOLDER))
        return newest != len(self.catalog.manifests)

    def read(self, file: StoredFile) -> bytes:
        try:
            data = self.storage.read(file.path)
        except FileNotFoundError:
            raise self.damaged(
                f"{file.path} is missing, unless an erasure replaced it just now"
            ) from None
        if not file.is_of(data):
            raise self.damaged(f"{file.path} does not match its SHA-256")
        return data

    def damaged(self, problem: str) -> RemoteError:
        return RemoteError(
            f"the remote {self.remote.name} ({self.remote.url}) is damaged: {problem}",
            "`lineage verify --repair-remote`, in a clone that has the file, restores it.",
        )


def manifests_of(storage: Storage) -> list[bytes | None]:
    numbers = range(1, manifests.highest_number(storage.names(manifests.FOLDER)) + 1)
    with ThreadPoolExecutor(_MANIFESTS_AT_ONCE) as pool:
        return list(pool.map(partial(manifest_bytes, storage.read), numbers))


def lacking(source: Catalog, target: Catalog) -> list[Record]:
    """The records that may travel and that `target` lacks. Commits come first, parents first."""
    records = [r for id, r in source.published.items() if id not in target.published and travels(r)]
    commits = sorted((record for record in records if record.kind == COMMIT.name), key=order_of)
    return [*commits, *(record for record in records if record.kind != COMMIT.name)]


def transfer(title: str, files: Sequence[StoredFile], move: Callable[[StoredFile], None]) -> None:
    def moved(file: StoredFile) -> int:
        move(file)
        return file.bytes

    with progress.step(title, total_bytes(files)) as advance:
        pool = ThreadPoolExecutor(_FILES_AT_ONCE)
        try:
            for size in pool.map(moved, files):
                advance(size)
        finally:
            pool.shutdown(cancel_futures=True)


def total_bytes(files: Iterable[StoredFile]) -> int:
    return sum(file.bytes for file in files)


def rejoin_hint(remote: Remote) -> str:
    command = f"lineage verify --repair --store {shlex.quote(remote.url)}"
    return f"`{command}` brings it in, with a branch to pull and merge."
