"""Add the revisions of a file in git that a store lacks, a version each.

Each is a write of its own, so an interrupted import leaves a sound store, and goes on when rerun.
"""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from lineage.errors import ConflictError, InputError, MergeConflictError, NotFoundError
from lineage.formats.options import ReadOptions
from lineage.formats.tables.ahead import read_ahead
from lineage.history.commit.settings import CommitSettings
from lineage.history.importing.git import Git
from lineage.history.importing.replaying import Replayer, author_of, message_of, shown
from lineage.history.importing.results import GitImport, ImportedRevision
from lineage.history.importing.revisions import Revision, revisions_of
from lineage.history.merging.conflicts import Conflicts
from lineage.history.merging.merge import Merge, merge
from lineage.history.read.timeline import Timeline
from lineage.history.records import branches
from lineage.model import progress
from lineage.model.results import FileReading
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.store import CACHE, FOLDER, Store
from lineage.store.transaction import Transaction, transact

# Where new revisions go when the store has had work of its own since the last import.
SIDE_BRANCH = "from-git"


def import_git(
    store: Store,
    file: Path,
    options: ReadOptions,
    settings: CommitSettings,
    author: str | None,
    override_lock: str | None,
    dry_run: bool,
) -> GitImport:
    store.require_own()
    git, path = Git.around(file)
    if file.is_dir():
        raise InputError(f"{file} is a folder", "Name one file in it.")
    replayer = Replayer(git, options, settings)
    if not dry_run:
        return _Import(store, replayer, author, override_lock).run(path)
    # Each revision builds on the one before, so a dry run is a real one in a copy.
    with tempfile.TemporaryDirectory(prefix="lineage-") as folder:
        copy = replace(store, path=Path(folder, FOLDER))
        if store.path.is_dir():
            shutil.copytree(store.path, copy.path, ignore=shutil.ignore_patterns(CACHE))
        return replace(_Import(copy, replayer, author, override_lock).run(path), dry_run=True)


@dataclass
class _Import:
    store: Store
    replayer: Replayer
    author: str | None
    override_lock: str | None
    warnings: dict[str, str] = field(default_factory=dict)
    read: tuple[FileReading, ...] = ()
    errors: list[InputError] = field(default_factory=list)

    def run(self, path: str) -> GitImport:
        git, catalog = self.replayer.git, self.store.catalog()
        self.store = replace(self.store, branch=catalog.branch)
        with progress.step("Reading the history"):
            head = git.head()
            revisions = revisions_of(git, path, head) if head else []
            if not (head and revisions) or path.endswith(".dvc"):
                raise _not_in_git(git, path, head)
            imported = _imported(catalog)
            new = self._new(revisions, imported, head, catalog)
            self.replayer.require_columns(revisions if new else ())

        last = imported[-1] if imported else None
        is_apart = last is not None and last.id != catalog.commits[-1].id
        done = self._replay(new, last, is_apart)
        if not (last or any(each.version for each in done)) and self.errors:
            error = self.errors[-1]
            raise InputError(f"no revision can be read: {error.message}", error.hint)
        merged = self._merge() if is_apart else None

        # A merge numbers the versions that it brings anew.
        catalog = self.store.catalog()
        made = {c.body.git["commit"]: c.version for c in catalog.versions if c.body.git}
        done = [replace(each, version=each.version and made[each.git_commit]) for each in done]
        body = Timeline(catalog.commits).head
        return GitImport(
            shown(path),
            tuple(done),
            len(revisions) - len(new),
            body.rows,
            body.dataset_hash,
            merged.version if merged else None,
            self.read,
            (*self.warnings.values(), *(merged.warnings if merged else ()), *_left_out(git, path)),
        )

    def _new(
        self, revisions: list[Revision], imported: Sequence[Commit], head: str, catalog: Catalog
    ) -> list[Revision]:
        """The revisions after the newest that the store has."""
        if not catalog.commits:
            return revisions
        if (start := _after(imported, revisions)) is None:
            raise ConflictError(
                f"the store has versions, and none is of {shown(revisions[-1].path)} in git",
                "An import would replace their rows. Name a new store with --store DIR.",
            )
        new, last = revisions[start:], imported[-1]
        assert last.body.git is not None
        if _has_blob(revisions[start - 1], last):
            return new
        # A merge has moved the line to another side, whose older commits lack what was imported.
        if later := self.replayer.git.descendants(last.body.git["commit"], head):
            return [each for each in new if each.commit.id in later] or new[-1:]
        # With nothing new, git may only be behind the store, whose work must then stay.
        self.warnings[""] = f"This branch in git lacks the commit that {last.version} came from" + (
            ", so the next version takes its changes back, unless a later commit repeats them."
            if new
            else ". The store keeps its changes, and so differs from the file."
        )
        return new

    def _replay(
        self, revisions: Sequence[Revision], last: Commit | None, is_apart: bool
    ) -> list[ImportedRevision]:
        store, on, done = self.store, last.id if last else None, []
        if last and is_apart and revisions:
            transact(store, partial(_start_side, at=last), self.author)
            store = replace(store, branch=SIDE_BRANCH)
        read = self.replayer.git.read
        files = ((each, read(each.blob) if each.blob else b"") for each in revisions)
        with progress.step("Importing", len(revisions)) as advance, progress.unreported():
            for revision, data in read_ahead(files):
                entry, made = self._commit(store, revision, data, on)
                done.append(entry)
                on = made or on
                advance(1)
        return done

    def _commit(
        self, store: Store, revision: Revision, data: bytes, on: str | None
    ) -> tuple[ImportedRevision, str | None]:
        """What became of the revision, and the id of the commit that it made."""
        commit, author, message = revision.commit, author_of(revision.commit), message_of(revision)
        entry = ImportedRevision(
            commit.id, shown(revision.path), commit.time, author, message, "deleted"
        )
        name = f"{commit.id[:10]} of {commit.time.astimezone():%Y-%m-%d}"
        if revision.blob is None:
            self.warnings[commit.id] = f"Passed over {name}, which deletes {entry.path}."
            return entry, None
        write = partial(self.replayer.commit, revision=revision, data=data, on=on)
        try:
            result = transact(store, write, author, message, False, self.override_lock)
        except InputError as error:
            self.errors.append(error)
            problem = shown(f"{error.message}. {error.hint or ''}".strip())
            self.warnings[commit.id] = f"Passed over {name}: {problem}"
            return replace(entry, outcome="unreadable", problem=problem), None
        self.read = result.read
        for warning in result.warnings:
            self.warnings.setdefault(warning, f"In {name}: {warning}")
        if result.version is None:
            return replace(entry, outcome="unchanged"), None
        entry = replace(entry, outcome="imported", version=result.version, counts=result.counts)
        return entry, result.commit

    def _merge(self) -> Merge | None:
        if not _is_import(self.store.catalog().head_of(SIDE_BRANCH)):
            return None

        def write(transaction: Transaction) -> Merge:
            ours, theirs = map(transaction.catalog.resolve, ("HEAD", SIDE_BRANCH))
            return merge(transaction, ours, theirs, Conflicts("ours"))

        try:
            merged = transact(self.store, write, self.author, None, False, self.override_lock)
        except MergeConflictError as error:
            raise MergeConflictError(
                f"git and the store have both changed since the last import: {error.message}",
                f"The new revisions are on a branch. `lineage merge {SIDE_BRANCH}` settles this.",
                error.conflicts,
            ) from None
        transact(self.store, lambda t: branches.delete(t, SIDE_BRANCH, False), self.author)
        return merged


def _is_import(commit: Commit | None) -> bool:
    return commit is not None and commit.body.git is not None


def _imported(catalog: Catalog) -> list[Commit]:
    """The versions that came from git, with any that still wait to be merged."""
    side = catalog.head_of(SIDE_BRANCH)
    waits = side and _is_import(side) and side not in catalog.versions
    return list(filter(_is_import, side.versions if side and waits else catalog.versions))


def _after(imported: Sequence[Commit], revisions: Sequence[Revision]) -> int | None:
    """The place after the last revision that the store has, if it has any."""
    places = (_place_of(commit, revisions) for commit in reversed(imported))
    place = next((each for each in places if each is not None), None)
    if imported and (place is None or not _has_blob(revisions[place], imported[-1])):
        # A squash changes a commit's id and its date, and leaves only the file to know it by.
        rest = range(place or 0, len(revisions))
        place = next((n for n in rest if _has_blob(revisions[n], imported[-1])), place)
    return None if place is None else place + 1


def _place_of(commit: Commit, revisions: Sequence[Revision]) -> int | None:
    """Which revision a version came from. A rebase changes a commit's id, but not its date."""
    source = commit.body.git or {}
    same = [n for n, each in enumerate(revisions) if _has_blob(each, commit)]
    by_id = (n for n in same if revisions[n].commit.id == source["commit"])
    by_date = (n for n in reversed(same) if revisions[n].commit.time == commit.time)
    return next(by_id, next(by_date, None))


def _has_blob(revision: Revision, commit: Commit) -> bool:
    return revision.blob is not None and revision.blob.id == (commit.body.git or {})["blob"]


def _start_side(transaction: Transaction, at: Commit) -> None:
    if _is_import(transaction.catalog.head_of(SIDE_BRANCH)):
        transaction.publish(heads={SIDE_BRANCH: at.id})
    else:
        branches.create(transaction, SIDE_BRANCH, at.id)


def _not_in_git(git: Git, path: str, head: str | None) -> NotFoundError:
    path = path.removesuffix(".dvc")
    if head and git.files(head, f"{path}.dvc"):
        return NotFoundError(
            f"DVC keeps {shown(path)}, and git has only its pointers",
            "Fetch each revision with `dvc get . FILE --rev REV`, and record it with "
            "`lineage commit --snapshot --date DATE --author NAME`.",
        )
    return NotFoundError(
        f"no commit on this branch in git has {shown(path)}",
        "Check its path. `lineage commit` records a file that has no history.",
    )


def _left_out(git: Git, path: str) -> list[str]:
    shallow = (
        "This is a shallow clone, so older revisions may be missing. To have them, run "
        "`git fetch --unshallow`, and import into a new store."
    )
    edited = f"{shown(path)} has changes that are in no git commit; those are not imported."
    return [*[shallow] * git.is_shallow(), *[edited] * git.has_changed(path)]
