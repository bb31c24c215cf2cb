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
    """`versions` is 0 where damage kept them from being read."""

    ok: bool
    deep: bool
    files: int
    versions: int
    problems: tuple[Problem, ...]


def verify(store: Store, deep: bool) -> Verification:
    if not store.manifest_count():
        store.catalog().require_store()
    files, problems = check_files(store)
    versions = 0
    if not problems:
        catalog = store.catalog()
        try:
            versions = len(catalog.commits)
            problems = list(_structure(catalog))
            if deep and not problems:
                from lineage.history.recompute import recompute

                problems = list(recompute(catalog))
        except DamagedStoreError as error:
            problems = [Problem(manifests.FOLDER, error.message)]
    return Verification(not problems, deep, files, versions, tuple(problems))


def _structure(catalog: Catalog) -> Iterator[Problem]:
    depths: dict[str, int] = {}
    for manifest in catalog.manifests:
        record, path = manifest.record, manifests.path_of(manifest.number)
        if record.kind == "commit":
            parents = record.body["parents"]
            depths[record.id] = 1 + max((depths.get(parent, -1) for parent in parents), default=0)
            if depths[record.id] != record.body["depth"] or not depths.keys() >= set(parents):
                yield Problem(path, "holds a commit that does not follow from its parents")
        named = [*manifest.heads.values(), record.body["commit"] if record.kind == "tag" else None]
        if not depths.keys() >= set(named) - {None}:
            yield Problem(path, "names a commit that the store lacks")
