"""Checking a store: its files, how its commits fit together, and on request every hash."""

from collections.abc import Iterator
from dataclasses import dataclass

from lineage.errors import DamagedStoreError
from lineage.store import manifests
from lineage.store.catalog import Catalog
from lineage.store.integrity import Problem, check_files
from lineage.store.store import Store


@dataclass(frozen=True)
class Verification:
    """`versions` is 0 where damage kept them from being read.

    `undeleted` are files that an interrupted erasure replaced and did not get to delete.
    """

    ok: bool
    deep: bool
    files: int
    versions: int
    problems: tuple[Problem, ...]
    undeleted: tuple[str, ...] = ()


def verify(store: Store, deep: bool) -> Verification:
    if not store.manifest_count():
        store.catalog().require_store()
    files, problems = check_files(store)
    versions, undeleted = 0, []
    if not problems:
        catalog = store.catalog()
        undeleted = [path.relative_to(store.path).as_posix() for path in store.undeleted(catalog)]
        try:
            versions = len(catalog.commits)
            problems = list(_structure(catalog))
            if deep and not problems:
                from lineage.history.recompute import recompute, unerased

                problems = [*recompute(catalog), *unerased(catalog)]
        except DamagedStoreError as error:
            problems = [Problem(manifests.FOLDER, error.message)]
    return Verification(not problems, deep, files, versions, tuple(problems), tuple(undeleted))


def _structure(catalog: Catalog) -> Iterator[Problem]:
    depths: dict[str, int] = {}
    for manifest in catalog.manifests:
        path = manifests.path_of(manifest.number)
        for record in (each for each in manifest.records if each.kind == "commit"):
            parents = record.body["parents"]
            depths[record.id] = 1 + max((depths.get(parent, -1) for parent in parents), default=0)
            if depths[record.id] != record.body["depth"] or not depths.keys() >= set(parents):
                yield Problem(path, "holds a commit that does not follow from its parents")
        named = [*manifest.heads.values(), *(each.body.get("commit") for each in manifest.records)]
        if not depths.keys() >= set(named) - {None}:
            yield Problem(path, "names a commit that the store lacks")
