"""Checking that a store's files are the ones that were written."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from lineage.errors import DamagedStoreError
from lineage.model import progress
from lineage.model.records import StoredFile
from lineage.store import conflicted, manifests
from lineage.store.catalog import Catalog
from lineage.store.manifests import Manifest
from lineage.store.store import Store


@dataclass(frozen=True)
class FileProblem:
    """What is wrong with `file`, a path inside the store."""

    file: str
    problem: str


def manifest_bytes(read: Callable[[str], bytes], number: int) -> bytes | None:
    try:
        return read(manifests.path_of(number))
    except FileNotFoundError:
        return None


def manifests_in(store: Store) -> list[bytes | None]:
    numbers = range(1, store.manifest_count() + 1)
    return [manifest_bytes(lambda path: (store.path / path).read_bytes(), n) for n in numbers]


def check_manifests(contents: Iterable[bytes | None]) -> tuple[list[Manifest], list[FileProblem]]:
    """Those that can be read, and what is wrong with any. They run from 1; None is missing."""
    problems: list[FileProblem] = []
    sound: dict[int, Manifest] = {}
    for number, data in enumerate(contents, 1):
        path = manifests.path_of(number)
        try:
            sound[number] = manifests.decode(number, data or b"")
        except (DamagedStoreError, manifests.NewerFormatError) as error:
            if isinstance(error, manifests.NewerFormatError) and error.sealed:
                raise
            problem = "is missing" if data is None else "does not match its seal"
            problems.append(FileProblem(path, problem))
            continue
        if not all(record.has_own_id() for record in sound[number].records):
            problems.append(FileProblem(path, "holds a record that does not match its id"))
        elif number - 1 in sound and sound[number].previous != sound[number - 1].seal:
            problems.append(
                FileProblem(manifests.path_of(number - 1), f"is not what {path} follows")
            )
    return list(sound.values()), problems


def sound_manifests(contents: Iterable[bytes | None]) -> tuple[Manifest, ...]:
    """All of them, or else it raises."""
    sound, problems = check_manifests(contents)
    if problems:
        raise manifests.damaged(problems[0].file, problems[0].problem)
    return tuple(sound)


def check_files(store: Store) -> tuple[int, list[FileProblem]]:
    """How many files the store should hold, and what is wrong with any of them."""
    contents = manifests_in(store)
    sound, problems = check_manifests(contents)
    catalog = Catalog(store.path, tuple(sound))
    if len(sound) == len(contents):
        problems += (FileProblem(p, conflicted.PROBLEM) for p in conflicted.copies_in(catalog))
    files = catalog.files()
    if len(sound) < len(contents):  # a lost one may be an erasure, which replaced some of them
        files = [file for file in files if (store.path / file.path).exists()]
    with progress.step("Checking files", sum(file.bytes for file in files)) as advance:
        for file in files:
            if problem := file_problem(store, file):
                problems.append(FileProblem(file.path, problem))
            advance(file.bytes)
    return len(contents) + len(files), problems


def file_problem(store: Store, file: StoredFile) -> str | None:
    try:
        with (store.path / file.path).open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
    except FileNotFoundError:
        return "is missing"
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    return None if digest == file.sha256 else "does not match its SHA-256"
