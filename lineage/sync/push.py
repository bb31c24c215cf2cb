"""Sending a branch to a remote: its files first, and then one manifest."""

from collections.abc import Iterable, Set
from dataclasses import dataclass

from lineage.errors import ConflictError, LockedError, RemoteError, UsageError, counted, quoted
from lineage.history.records import lock_checks
from lineage.history.write.scrubbing import tainted
from lineage.model.display import Result
from lineage.model.record_kinds import COMMIT, ERASURE, LOCK
from lineage.model.records import Record, StoredFile
from lineage.store import conflicted, sweeps
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit, checked_bytes
from lineage.store.erasures import still_there
from lineage.store.manifests import Heads
from lineage.store.transaction import Transaction
from lineage.sync.fetch import require_related
from lineage.sync.remote_store import RemoteStore, lacking, rejoin_hint, total_bytes, transfer
from lineage.sync.remotes import Remote
from lineage.sync.storage import delete_erased

_ATTEMPTS = 100


@dataclass(frozen=True)
class Push(Result):
    """The remote's `branch` is now at `commit`. `versions` are those that it lacked.

    `records` counts what else went with them: tags, guidelines, models, erasures and so on.
    """

    remote: str
    branch: str
    commit: str
    versions: tuple[str, ...]
    records: int
    files: int
    bytes: int
    dry_run: bool


def push(catalog: Catalog, remote: Remote, dry_run: bool) -> Push:
    if catalog.branch in catalog.remote_head_ids:
        raise UsageError(f"{quoted(catalog.branch)} is a remote's branch, and cannot be pushed")
    conflicted.require_none(catalog)
    head, sent = catalog.resolve("HEAD"), list[StoredFile]()
    for _ in range(_ATTEMPTS):
        there = RemoteStore(remote)
        require_related(catalog, there)
        _require_their_erasures(catalog, there, sent)
        target = _new_head(catalog, head, there)
        _require_locks_kept(catalog, head, there)
        records = _records(catalog, head, there)
        heads = {} if there.heads.get(catalog.branch) == target else {catalog.branch: target}
        if not dry_run:
            there.storage.begin_push()
        after, sizes = there.catalog.with_write(records, heads), there.storage.sizes()
        for path in conflicted.copies(there.catalog, sizes, there.storage.read):
            raise RemoteError(f"{path} of {remote.name} {conflicted.PROBLEM}", rejoin_hint(remote))
        here = set(catalog.files())
        files = [f for f in after.files() if sizes.get(f.path) != f.bytes and f in here]
        sent += files
        if not dry_run:
            _upload(catalog, there, files)
            if not _publish(there, records, heads, sizes.keys()):
                continue
        commits = [record.id for record in records if record.kind == COMMIT.name]
        versions = tuple(commit.version for commit in head.versions if commit.id in commits)
        others = len(records) - len(commits)
        return Push(
            remote.name,
            catalog.branch,
            target,
            versions,
            others,
            len(sent),
            total_bytes(sent),
            dry_run,
        )
    raise ConflictError(f"others pushed first {_ATTEMPTS} times in a row", "Try again.")


def note_head(transaction: Transaction, pushed: Push) -> None:
    name, catalog = f"{pushed.remote}/{pushed.branch}", transaction.catalog
    if pushed.commit in catalog.all_commits and catalog.head_ids.get(name) != pushed.commit:
        transaction.publish(heads={name: pushed.commit})


def _require_their_erasures(catalog: Catalog, there: RemoteStore, sent: list[StoredFile]) -> None:
    """Only a pull makes an erasure hold for the files that its maker had not seen."""
    theirs, ours = lacking(there.catalog, catalog), lacking(catalog, there.catalog)
    if any(record.kind == ERASURE.name for record in theirs):
        there.storage.delete(_tainted(there, there.catalog, {file.path for file in sent}))
        raise _pull_first(f"{there.remote.name} has erased rows that this store still holds")
    if any(r.kind == ERASURE.name for r in ours) and any(record.files for record in theirs):
        raise _pull_first(f"{there.remote.name} has files that your erasure has not been through")


def _require_locks_kept(catalog: Catalog, head: Commit, there: RemoteStore) -> None:
    theirs = [r for r in lacking(there.catalog, catalog) if r.kind == LOCK.name]
    known = frozenset(there.catalog.all_commits)
    if problem := next(lock_checks.breaches(catalog.with_write(theirs, {}), head, known), None):
        raise LockedError(
            f"{problem.message}, so nothing was pushed",
            "Run `lineage pull --override-lock REASON` first.",
        )


def _new_head(catalog: Catalog, head: Commit, there: RemoteStore) -> str:
    """A branch only ever grows along its line, so no version that was pushed changes its number."""
    theirs = there.catalog.head_of(catalog.branch)
    if theirs is None or theirs.id in (commit.id for commit in head.line):
        return head.id
    if head.id in theirs.made_of:
        return theirs.id
    name = f"{there.remote.name}'s {catalog.branch}"
    if new := len(theirs.made_of - head.made_of):
        raise _pull_first(f"{name} has {counted(new, 'version')} that yours lacks")
    raise _pull_first(f"{name} numbers its versions otherwise than yours")


def _pull_first(problem: str) -> ConflictError:
    return ConflictError(
        f"{problem}, so nothing was pushed", "Run `lineage pull`, then push again."
    )


def _records(catalog: Catalog, head: Commit, there: RemoteStore) -> list[Record]:
    """Another branch's commits stay behind, with the tags, checks and models that name them."""
    behind = catalog.all_commits.keys() - head.made_of - there.catalog.all_commits.keys()
    records = lacking(catalog, there.catalog)
    return [r for r in records if r.id not in behind and r.body.get("commit") not in behind]


def _upload(catalog: Catalog, there: RemoteStore, files: list[StoredFile]) -> None:
    def upload(file: StoredFile) -> None:
        there.storage.write(file.path, checked_bytes(catalog.path, file))

    transfer("Sending files", files, upload)


def _publish(there: RemoteStore, records: list[Record], heads: Heads, found: Set[str]) -> bool:
    """False if another push was first. `found` were the remote's files before this one."""
    after, storage = there.catalog.with_write(records, heads), there.storage
    # An interrupted push leaves files that no record names, and so no erasure has rewritten.
    # They go only after a manifest, to which whoever is still writing them loses the race.
    strays = _tainted(there, after, found)
    if erases := after.erased_ids != there.catalog.erased_ids:
        storage.clear_cache()
    manifest = there.catalog.next_manifest(records, heads)
    if (records or heads or strays) and not storage.publish(*manifest):
        return False
    if erases:  # a reader may have filled it again meanwhile
        storage.clear_cache()
    if left := delete_erased(storage, after, strays):
        raise RemoteError(
            f"the push has arrived, but {still_there(there.remote.url, left)}",
            "Ask somebody who may delete them, such as their owner, to pull and push.",
        )
    return True


def _tainted(there: RemoteStore, catalog: Catalog, paths: Iterable[str]) -> list[str]:
    return tainted(sweeps.strays(catalog, paths), there.storage.read, catalog.erased_ids)
