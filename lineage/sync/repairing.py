"""Restoring the damaged files of one copy of a store from another. Only the exact bytes will do."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from lineage.errors import DamagedStoreError, NotFoundError, RemoteError
from lineage.history.verify.verify import Verification, verify
from lineage.history.write.scrubbing import scrubbed, tainted
from lineage.model.record_kinds import COMMIT
from lineage.model.records import StoredFile
from lineage.store import conflicted, manifests, sweeps
from lineage.store.catalog import Catalog
from lineage.store.erasures import UNDELETED
from lineage.store.integrity import FileProblem, check_manifests, manifests_in, sound_manifests
from lineage.store.store import Store
from lineage.sync import remotes
from lineage.sync.rebuilding import rebuilt, salvaged
from lineage.sync.rejoining import merge_hint, rejoin
from lineage.sync.remote_store import RemoteStore, manifests_of, rejoin_hint, transfer
from lineage.sync.storage import Folder, Storage, delete_erased, storage_of

_OTHER_COPY = "Any other clone or backup may have it: `lineage verify --repair FOLDER`."
_START_AGAIN = (
    "If there is none, keep this store as it is, clone the remote into a new folder, and commit "
    "there what you had not pushed."
)
_LAST_WRITE = (
    "Only the newest write is damaged. To go on without it, move {path} out of the store, "
    "pull, and run that command again if its work is missing."
)
_OTHER_CLONE = (
    "Run this again in a clone that has these files. If there is none, move the remote aside, "
    "remove and add it again, and push each branch."
)
_NOT_SYNCED = (
    "It cannot be brought in yet: {problem}. Run this again when the sync has finished. If that "
    "file is lost, move the copy out of the store, and commit its work again."
)
_ERASED_CONTENT = (
    "`lineage push` deletes erased content, if it is run by somebody who may delete those files. "
    "In a sticky folder that is their owner, or the folder's."
)


@dataclass(frozen=True)
class _Source:
    """The copy that files are taken from. It is believed no further than their digests."""

    catalog: Catalog
    storage: Storage


class _Repair:
    """`source` finds the other copy, given as much of this one as can be read."""

    def __init__(
        self, target: Storage, source: Callable[[Catalog], _Source | None], dry_run: bool
    ) -> None:
        self._target, self._source, self._dry_run = target, source, dry_run
        self._contents = manifests_of(target)
        self._restored: list[str] = []
        self._problems: list[FileProblem] = []
        self.catalog = Catalog(Path())

    def run(self) -> Verification:
        while self._restore_manifests():
            pass
        # A manifest that is still lost may be an erasure, and then its files must stay lost.
        if is_readable := not self._problems:
            self._restore_files()
        return Verification(
            ok=not (self._problems or (self._dry_run and self._restored)),
            deep=False,
            files=len(self._contents) + len(self.catalog.files()),
            versions=len(self.catalog.records(COMMIT)) if is_readable else 0,
            problems=tuple(sorted(self._problems, key=lambda problem: problem.file)),
            repaired=tuple(sorted(self._restored)),
            dry_run=self._dry_run,
        )

    def _restore_manifests(self) -> bool:
        """Whether one was restored. It may name the remote, or prove its neighbours."""
        sound, self._problems = check_manifests(self._contents)
        self.catalog = Catalog(Path(), tuple(sound))
        lost = sorted(set(range(1, len(self._contents) + 1)) - {each.number for each in sound})
        kept = [record for n in lost for record in salvaged(self._contents[n - 1] or b"")]
        source = self._source(self.catalog.with_write(kept, {})) if lost else None
        theirs = source.catalog.manifests if source else ()
        for number in lost:
            if data := rebuilt(number, self._contents[number - 1] or b"", self.catalog, theirs):
                self._contents[number - 1] = data
                self._restore(manifests.path_of(number), data)
                return True
        return False

    def _restore_files(self) -> None:
        damaged: list[StoredFile] = []

        def check(file: StoredFile) -> None:
            if _sound_bytes(self._target, file) is None:
                damaged.append(file)

        def restore(file: StoredFile) -> None:
            if source and (data := next(_copies(file, self.catalog, source), None)) is not None:
                self._restore(file.path, data)
            elif source and file.path in source.catalog.discarded_paths():
                problem = "is damaged or missing, and was replaced by an erasure: pull or push that"
                self._problems.append(FileProblem(file.path, problem))
            else:
                self._problems.append(FileProblem(file.path, "is damaged or missing"))

        transfer("Checking files", self.catalog.files(), check)
        if damaged:
            source = self._source(self.catalog)
            transfer("Restoring files", damaged, restore)
        if self._restored and not self._dry_run:  # an erasure may have replaced some meanwhile
            now = Catalog(Path(), sound_manifests(manifests_of(self._target)))
            self._target.delete(sorted(now.discarded_paths().intersection(self._restored)))

    def _restore(self, path: str, data: bytes) -> None:
        if not self._dry_run:
            self._target.write(path, data)
        self._restored.append(path)


def repair(store: Store, remote: str | None, deep: bool, dry_run: bool) -> Verification:
    """Mend `store`: bring in what a sync tool set aside, and then restore its files."""
    if not dry_run:
        store.guard_against_git()
    try:
        copies, branches = rejoin(store, dry_run)
    except (DamagedStoreError, manifests.NewerFormatError) as error:
        result = _restored(store, remote, deep, dry_run)
        if not any(each.problem == conflicted.PROBLEM for each in result.problems):
            return result
        return replace(result, notes=(_NOT_SYNCED.format(problem=error.message),))
    if copies and dry_run:
        found = replace(verify(store, deep), repaired=tuple(copies), dry_run=True)
        return replace(found, notes=tuple(f"It would make the branch {b}." for b in branches))
    result = _restored(store, remote, deep, dry_run)
    notes = map(merge_hint, branches)
    return replace(result, repaired=(*copies, *result.repaired), notes=(*notes, *result.notes))


def _restored(store: Store, remote: str | None, deep: bool, dry_run: bool) -> Verification:
    """A remote is needed only for what the store's own seals cannot give back."""
    failures: list[str] = []
    opened = cache(RemoteStore)

    def source(catalog: Catalog) -> _Source | None:
        try:
            there = opened(remotes.named_or_at(catalog, remote))
        except (NotFoundError, RemoteError) as error:
            failures[:] = [f"Nothing was fetched: {error.message}. {error.hint or ''}".strip()]
            return None
        failures.clear()
        return _Source(there.catalog, there.storage)

    if (found := verify(store, deep)).undeleted and not dry_run:
        store.delete_erased(store.catalog())
        found = verify(store, deep)
    if len(found.problems) == len(found.undeleted):
        if remote:  # a mistyped name should not wait for the day that it is needed
            remotes.named_or_at(store.catalog(), remote)
        return replace(found, dry_run=dry_run)
    result = _Repair(Folder(store.path), source, dry_run).run()
    if result.ok:
        after = verify(store, deep) if result.repaired else found
        result = replace(after, repaired=result.repaired, dry_run=dry_run)
    newest = manifests.path_of(store.manifest_count())
    is_last = [problem.file for problem in result.problems] == [newest]
    way_out = _LAST_WRITE.format(path=newest) if is_last else _START_AGAIN
    return replace(result, notes=(*failures, _OTHER_COPY, way_out) if result.problems else ())


def repair_remote(store: Store, name: str | None, dry_run: bool) -> Verification:
    """Read every file of a remote, and mend it from `store`."""
    here = Catalog(store.path, sound_manifests(manifests_in(store)))
    remote = remotes.named_or_at(here, name)
    source = _Source(here, Folder(store.path))
    mending = _Repair(storage := storage_of(remote), lambda _: source, dry_run)
    result = mending.run()
    if not result.files:
        raise NotFoundError(f"there is no store at {remote.url}", "Check that it is mounted.")
    if copies := conflicted.copies(mending.catalog, storage.sizes(), storage.read):
        aside = (FileProblem(path, conflicted.PROBLEM) for path in copies)
        result = replace(result, ok=False, problems=(*result.problems, *aside))
        return replace(result, notes=(rejoin_hint(remote),))
    notes = [_OTHER_CLONE] * bool(result.problems)
    kept = _erased_content(storage, mending.catalog, dry_run) if result.versions else []
    notes += [_ERASED_CONTENT] * bool(kept)
    problems = (*result.problems, *kept)
    return replace(result, ok=result.ok and not kept, problems=problems, notes=tuple(notes))


def _erased_content(storage: Storage, catalog: Catalog, dry_run: bool) -> list[FileProblem]:
    """A file that no record names may be a running writer's, so only a push can delete it."""
    left = storage.undeleted(catalog) if dry_run else delete_erased(storage, catalog)
    strays = set(sweeps.strays(catalog, storage.sizes())) - set(left)
    return [
        *(FileProblem(path, UNDELETED) for path in left),
        *(
            FileProblem(path, "belongs to no version, and may hold erased content")
            for path in tainted(strays, storage.read, catalog.erased_ids)
        ),
    ]


def _copies(file: StoredFile, catalog: Catalog, source: _Source) -> Iterator[bytes]:
    if file.path in source.catalog.discarded_paths():
        return
    if (data := _sound_bytes(source.storage, file)) is not None:
        yield data
    # An erasure that the source has not seen made this file, and can make it again.
    originals = {path for path, now in catalog.erasures.current.items() if now == file}
    written = (f for r in source.catalog.published.values() for f in r.files if f.path in originals)
    for older in (source.catalog.erasures.current.get(f.path, f) for f in written):
        if (data := _sound_bytes(source.storage, older)) is not None:
            data = scrubbed(data, file.table, catalog.erased_ids)
            yield from [data] * file.is_of(data)


def _sound_bytes(storage: Storage, file: StoredFile) -> bytes | None:
    with suppress(OSError):
        if file.is_of(data := storage.read(file.path)):
            return data
    return None
