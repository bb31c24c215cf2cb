"""Writing to a store: files first, then the manifest that makes them visible."""

from __future__ import annotations

import getpass
import hashlib
import os
import random
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from lineage.errors import ConflictError, DamagedStoreError, LineageError, UsageError, quoted
from lineage.model.record_kinds import COMMIT, RecordKind
from lineage.model.records import Body, Record, Stamp, StoredFile
from lineage.store import conflicted, durable, makers, manifests, sweeps
from lineage.store.anchor import Anchor
from lineage.store.catalog import Catalog
from lineage.store.erasures import WHO_DELETES, still_there
from lineage.store.store import Store

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")

_ATTEMPTS = 1000
_LONGEST_WAIT_SECONDS = 2


class _LostRaceError(Exception):
    pass


class Transaction:
    """One attempt to add a record on top of `catalog`. A dry run publishes nothing.

    `override_lock` is the reason, if any, for which it may change locked rows. `fetched` are the
    files that it has put in the store under a remote's names, which stay if it fails.
    """

    def __init__(
        self,
        store: Store,
        author: str,
        message: str | None,
        dry_run: bool,
        override_lock: str | None = None,
    ) -> None:
        self.store = store
        self.anchor = Anchor(store.path)
        self.catalog = store.catalog()
        self.dry_run = dry_run
        self.override_lock = override_lock
        self.stamp = Stamp(datetime.now(UTC), author, message)
        self.follow(self.catalog.published.values())
        self.fetched: list[str] = []
        self._unpublished: list[str] = []
        self._newest = self.catalog

    def follow(self, records: Iterable[Record]) -> None:
        """A slow clock must not put what is written here before these."""
        times = (record.time + timedelta(microseconds=1) for record in records)
        self.stamp = replace(self.stamp, time=max([self.stamp.time, *times]))

    def require_own_branch(self) -> None:
        if self.catalog.branch in self.catalog.remote_head_ids:
            raise UsageError(
                f"{quoted(self.catalog.branch)} is a remote's branch, which only a pull moves",
                f"Write to {quoted(self.catalog.branch.partition('/')[2])}, and push that.",
            )

    def write_table(self, table: str, frame: pl.DataFrame) -> StoredFile:
        from lineage.store import parquet

        return self.write_file(table, ".parquet", parquet.encoded(table, frame))

    def write_file(self, folder: str, suffix: str, data: bytes | memoryview) -> StoredFile:
        with self.anchor.held():
            if not self.dry_run:
                durable.make_folder(self.store.path)
            path = f"{folder}/{makers.new_name(self.store.path)}{suffix}"
            if not self.dry_run:
                self._unpublished.append(path)
                durable.write_new(self.store.path / path, data)
        return StoredFile(path, hashlib.sha256(data).hexdigest(), len(data))

    def put_file(self, file: StoredFile, data: bytes) -> None:
        """A file under the name that it has elsewhere. It stays if this attempt fails."""
        with self.anchor.held():
            durable.replace(self.store.path / file.path, data)

    def add(
        self, kind: RecordKind[Body], body: Mapping[str, Any], table: pl.DataFrame | None = None
    ) -> Record[Body]:
        """Publish one record, with its `table` if its kind has one."""
        files = () if table is None else (self.write_table(next(iter(kind.folders)), table),)
        record = kind.new(self.stamp, body, *files)
        self.publish(record)
        return record

    def publish(self, *records: Record, heads: manifests.Heads | None = None) -> None:
        """Add all of `records` or none. By default a commit among them moves the branch."""
        if self.dry_run:
            return
        if heads is None:
            commits = [record.id for record in records if record.kind == COMMIT.name]
            heads = {self.catalog.branch: commits[-1]} if commits else {}
        name, data = self.catalog.next_manifest(records, heads)
        path = self.store.path / name
        tables = {file.table for record in records for file in record.files}
        try:
            with self.anchor.held():
                if not put_manifest(self.store.path, name, data, tables):
                    raise _LostRaceError
        finally:
            # Even a failed or interrupted put may have published, and then the files must stay.
            unpublished, self._unpublished = self._unpublished, []
            if not (path.is_file() and path.read_bytes() == data):
                self._unpublished = unpublished
        self._newest = self.catalog.with_write(records, heads)

    @property
    def has_published(self) -> bool:
        return self._newest is not self.catalog

    def was_disturbed(self) -> bool:
        """Whether another writer may have deleted a file that this attempt was reading."""
        is_overtaken = self.store.manifest_count() > len(self.catalog.manifests)
        return is_overtaken or not all((self.store.path / path).exists() for path in self.fetched)

    def keep_strays(self) -> None:
        """From now on no `gc` moves a file, unless this attempt is going to lose its race."""
        if not self.dry_run:
            with self.anchor.held():
                sweeps.call_off(self.store.path)

    def strays(self, catalog: Catalog) -> list[str]:
        """Other writers' files that no record of `catalog` names."""
        self.keep_strays()
        return sweeps.strays(catalog, set(self.store.paths()) - set(self._unpublished))

    def finish(self) -> None:
        """Do what the last writer may not have lived to: sync, and delete what was erased."""
        if not self.dry_run:
            if self.catalog.manifests and not self.has_published:
                durable.sync_folder(self.store.path / manifests.FOLDER)
            self.store.guard_against_git()
            if left := self.store.delete_erased(self._newest):
                problem = f"the work is recorded, but {still_there(self.store.path, left)}"
                raise LineageError(problem, WHO_DELETES)

    def clear_cache(self) -> None:
        if not self.dry_run:
            self.store.clear_cache()

    def discard_unpublished(self) -> None:
        for path in self._unpublished:
            durable.remove(self.store.path / path)


def transact(
    store: Store,
    write: Callable[[Transaction], T],
    author: str | None = None,
    message: str | None = None,
    dry_run: bool = False,
    override_lock: str | None = None,
    rejoins: bool = False,
) -> T:
    """Run `write`, and again on the newer history whenever another writer publishes first.

    Only a write that `rejoins` conflicted copies may go on while there are any.
    """
    store.require_own()
    author = checked_name(author or os.environ.get("LINEAGE_AUTHOR") or _login(), "an author")
    message = checked_text(message, "the message")
    override_lock = checked_text(override_lock, "the reason for overriding a lock")
    for attempt in range(_ATTEMPTS):
        began = time.monotonic()
        transaction = Transaction(store, author, message, dry_run, override_lock)
        if not (dry_run or rejoins):
            conflicted.require_none(transaction.catalog)
        # A write that starts again stays on its branch, though someone switches meanwhile.
        store = replace(store, branch=transaction.catalog.branch)
        try:
            result = write(transaction)
            transaction.finish()
            return result
        except (DamagedStoreError, FileNotFoundError):
            transaction.anchor.require()
            if transaction.has_published or not transaction.was_disturbed():
                raise
        except _LostRaceError:
            # In proportion to the work lost, or many writers would mostly undo each other's.
            longest = (time.monotonic() - began) * 8 * (attempt + 1)
            time.sleep(random.uniform(0, min(longest, _LONGEST_WAIT_SECONDS)))
            transaction.anchor.require()
        finally:
            transaction.discard_unpublished()
    raise ConflictError(f"other writers published first {_ATTEMPTS} times in a row", "Try again.")


def put_manifest(store: Path, name: str, data: bytes, tables: Iterable[str] = ()) -> bool:
    """False if the name is taken. All that it rests on is synced first, whoever wrote that."""
    durable.make_folder(store / manifests.FOLDER)
    for folder in filter(Path.is_dir, (store / each for each in (*tables, manifests.FOLDER, "."))):
        durable.sync_folder(folder)
    if name == manifests.path_of(1):
        durable.sync_parents(store)
    way = durable.put_if_absent(store / name, data)
    if way == durable.RENAMING:
        conflicted.keep_spare(store, name, data)
    return bool(way)


def checked_name(name: str, what: str) -> str:
    name = str(name).strip()
    if not name or len(name) > 200 or any(c < " " or "\ud800" <= c <= "\udfff" for c in name):
        raise UsageError(
            f"{quoted(name)} cannot name {what}", "Use one line of 1 to 200 characters."
        )
    return name


def checked_text(text: str | None, what: str) -> str | None:
    """Arguments that are not in the locale's encoding arrive as halves of characters."""
    if text is not None and any("\ud800" <= character <= "\udfff" for character in text):
        raise UsageError(f"{what} is not valid text", "Check that the terminal uses UTF-8.")
    return (text or "").strip() or None


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user often has no name
        return "unknown"
