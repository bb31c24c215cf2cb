"""Checking a store: its files, how its commits fit together, and on request every hash."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from lineage.errors import DamagedStoreError
from lineage.history.read.checkpoints import is_sound
from lineage.model.display import Result
from lineage.model.record_kinds import require_shape
from lineage.model.records import CommitBody
from lineage.store import conflicted, durable, manifests
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.erasures import UNDELETED, WHO_DELETES
from lineage.store.integrity import FileProblem, check_files
from lineage.store.store import CHECKPOINTS, Store


@dataclass(frozen=True)
class Verification(Result):
    """What `verify` found. `versions` is 0 where damage kept them from being read.

    `undeleted` are files that an erasure replaced and did not delete. Each is a problem too.
    `problems` are those that a repair has left, and `notes` say what to do about them. They also
    name any damaged checkpoint.
    """

    ok: bool
    deep: bool
    files: int
    versions: int
    problems: tuple[FileProblem, ...]
    undeleted: tuple[str, ...] = ()
    repaired: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    dry_run: bool = False


def verify(store: Store, deep: bool) -> Verification:
    if not (count := store.manifest_count()):
        store.catalog().require_store()
    found = _verification(store, deep)
    if not found.ok and store.manifest_count() > count:
        # An erasure may have replaced files while they were being checked.
        return _verification(store, deep)
    return found


def _verification(store: Store, deep: bool) -> Verification:
    files, problems = check_files(store)
    versions, undeleted = 0, []
    if not problems:
        catalog = replace(store.catalog(), checkpoints=False)
        undeleted = [path.relative_to(store.path).as_posix() for path in store.undeleted(catalog)]
        try:
            versions = len(catalog.all_commits)
            problems = list(structure(catalog))
            if deep and not problems:
                from lineage.history.verify.recompute import recompute, unerased

                problems = [*recompute(catalog), *unerased(catalog)]
        except DamagedStoreError as error:
            problems = [FileProblem(manifests.FOLDER, error.message)]
        except (LookupError, TypeError, ValueError, AttributeError):
            problems = [FileProblem(manifests.FOLDER, "holds a record that is not well formed")]
    hint = "`lineage verify --repair` restores files from a remote."
    if any(each.problem == conflicted.PROBLEM for each in problems):
        hint = conflicted.HINT
    elif not problems:
        hint = WHO_DELETES
    problems += (FileProblem(path, UNDELETED) for path in undeleted)
    return Verification(
        ok=not problems,
        deep=deep,
        files=files,
        versions=versions,
        problems=tuple(problems),
        undeleted=tuple(undeleted),
        notes=(hint,) if problems else (),
    )


def with_cache_checked(store: Store, found: Verification, delete: bool) -> Verification:
    """Check the cached checkpoints too. A damaged one is never read, so the store stays sound."""
    notes = list(found.notes)
    fate = (
        "It was deleted" if delete else "No command uses it; `lineage verify --repair` deletes it"
    )
    for name in store.checkpoints():
        path = store.path / CHECKPOINTS / name
        with suppress(OSError):
            if path.suffix == ".parquet" and not is_sound(name, path.read_bytes()):
                if delete:
                    durable.remove(path)
                notes.append(f"{CHECKPOINTS}/{name} is damaged, but only a copy. {fate}.")
    return replace(found, notes=tuple(notes))


def structure(catalog: Catalog) -> Iterator[FileProblem]:
    commits = catalog.all_commits
    for manifest in catalog.manifests:
        path = manifests.path_of(manifest.number)
        for record in manifest.records:
            require_shape(record)
            if record.id in commits and not _follows(commits[record.id]):
                yield FileProblem(path, "holds a commit that does not follow from its parents")
            if (named := record.body.get("commit")) is not None and named not in commits:
                yield FileProblem(path, "names a commit that the store lacks")


def _follows(commit: Commit) -> bool:
    first = commit.parents[0].body if commit.parents else CommitBody()
    generation = len(commit.versions) if len(commit.parents) > 1 else first.generation + 1
    return (commit.body.depth, commit.body.generation) == (first.depth + 1, generation)
