"""Clean up files left by killed writers, without disturbing running ones."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lineage.errors import LineageError
from lineage.model.display import Result
from lineage.store import conflicted, durable, makers, sweeps
from lineage.store.commits import path_of
from lineage.store.erasures import WHO_DELETES, still_there
from lineage.store.integrity import manifests_in, sound_manifests
from lineage.store.store import CACHE, Store
from lineage.store.transaction import Transaction, transact


@dataclass(frozen=True)
class Cleanup(Result):
    """`paths` were deleted. `left` counts those that another command or machine may yet need."""

    files: int
    bytes: int
    paths: tuple[str, ...]
    left: int
    dry_run: bool


def collect(store: Store, dry_run: bool) -> Cleanup:
    unnamed, useless = transact(store, _leftovers, dry_run=True)
    strays = [path for path in unnamed if not makers.may_be_awaited(store.path, store.path / path)]
    sizes = _sizes([*useless, *(store.path / path for path in strays)])
    left = len(unnamed) - len(strays)
    if not dry_run:
        sweeps.call_off(store.path)
        store.guard_against_git()
        if kept := store.delete_erased(store.catalog()):
            raise LineageError(still_there(store.path, kept), WHO_DELETES)
        durable.remove_for_good([path for path in useless if path.exists()])
        swept, taken_over = _sweep(store, strays) if strays else ([], 0)
        left += taken_over
        sizes = {path: sizes[path] for path in sizes.keys() & {*useless, *swept}}
    paths = sorted(path.relative_to(store.path).as_posix() for path in sizes)
    return Cleanup(len(paths), sum(sizes.values()), tuple(paths), left, dry_run)


def _leftovers(transaction: Transaction) -> tuple[list[str], list[Path]]:
    """The files that a running writer may yet publish, and those that nobody can need."""
    store, catalog = transaction.store, transaction.catalog
    catalog.require_store()
    # In a damaged store, a file that seems unnamed may be all that is left of a version.
    conflicted.require_none(catalog)
    sound_manifests(manifests_in(store))
    for file in catalog.files():
        path_of(store.path, file)
    useless = [
        *store.undeleted(catalog),
        *(store.path / CACHE).rglob("*.tmp"),
        *(path for folder in sweeps.folders(store.path) for path in folder.glob("*")),
    ]
    strays = set(sweeps.strays(catalog, store.paths())) - catalog.discarded_paths()
    return [path for path in sorted(strays) if (store.path / path).is_file()], useless


def _sweep(store: Store, strays: list[str]) -> tuple[list[Path], int]:
    def disown(transaction: Transaction) -> list[Path]:
        """After an empty manifest, whoever wrote one of these loses its race and starts again."""
        unnamed = (store.path / path for path in transaction.catalog.unnamed(strays))
        if paths := [path for path in unnamed if path.exists()]:
            transaction.publish()
        return paths

    with sweeps.begun(store.path) as sweep:
        paths = transact(store, disown)
        swept = [path for path in paths if sweeps.delete(sweep, path)]
    return swept, sum(path.exists() for path in paths)


def _sizes(paths: Iterable[Path]) -> dict[Path, int]:
    sizes = {}
    for path in paths:
        with suppress(FileNotFoundError):
            sizes[path] = path.stat().st_size
    return sizes
