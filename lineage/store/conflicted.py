"""Finding the writes that a sync tool has set aside.

Dropbox and its like let two machines each publish the same manifest number, and later rename one
of the two. Every tool names that copy in its own way, so it is known by its seal.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from lineage.errors import DamagedStoreError
from lineage.model.record_kinds import SWITCH
from lineage.model.records import Record
from lineage.store import manifests
from lineage.store.catalog import Catalog
from lineage.store.manifests import Manifest

PROBLEM = "is a write that a sync tool set aside, and the store lacks it"
HINT = "`lineage verify --repair` brings it in, with a branch to merge."
_COPY = re.compile(rf"{manifests.FOLDER}/(?![0-9]+\.json|\.)[^/]*?([0-9]{{8}})[^/]*\.json")


def copies(
    catalog: Catalog, paths: Iterable[str], read: Callable[[str], bytes]
) -> dict[str, Manifest]:
    """By path, those that have records which `catalog` lacks, or that its manifests follow."""
    found = dict(_decoded(paths, read))
    if not found:
        return {}
    followed = {m.previous for m in catalog.manifests} - {m.seal for m in catalog.manifests}
    return {p: m for p, m in found.items() if m.seal in followed or lacked(catalog, m)}


def copies_in(catalog: Catalog) -> dict[str, Manifest]:
    folder = catalog.path / manifests.FOLDER
    names = os.listdir(folder) if folder.is_dir() else ()  # noqa: PTH208
    paths = (f"{manifests.FOLDER}/{name}" for name in names)
    return copies(catalog, paths, lambda path: Path(catalog.path, path).read_bytes())


def lacked(catalog: Catalog, copy: Manifest) -> list[Record]:
    """Which branch was in use on the other machine is no work to keep."""
    return [r for r in copy.records if r.id not in catalog.published and r.kind != SWITCH.name]


def require_none(catalog: Catalog) -> None:
    """Before any write, which could build on half of the history, or delete the other's files."""
    for path in copies_in(catalog):
        raise DamagedStoreError(f"{path} {PROBLEM}", HINT)


def _decoded(paths: Iterable[str], read: Callable[[str], bytes]) -> Iterator[tuple[str, Manifest]]:
    for name in sorted(filter(None, map(_COPY.fullmatch, paths)), key=lambda name: name[0]):
        with suppress(FileNotFoundError, DamagedStoreError):
            yield name[0], manifests.decode(int(name[1]), read(name[0]))
