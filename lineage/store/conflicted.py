"""Finding the writes that a sync tool has set aside.

Dropbox and its like let two machines each publish the same manifest number, and later rename one
of the two. Every tool names that copy in its own way, so it is known by its seal.

On a share that has no hard links and lists files late, one machine's manifest can even replace
another's. Its writer therefore keeps a spare, which is then such a copy.
"""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from lineage.errors import DamagedStoreError
from lineage.model.record_kinds import SWITCH
from lineage.model.records import Record
from lineage.store import durable, manifests
from lineage.store.catalog import Catalog
from lineage.store.manifests import Manifest

PROBLEM = "is a write that a sync tool or share set aside, and the store lacks it"
HINT = "`lineage verify --repair` brings it in, with a branch to merge."
# Not a manifest itself, nor a writer's or a sync tool's unfinished file.
_COPY = re.compile(rf"{manifests.FOLDER}/(?![0-9]+\.json$|\.|.*\.tmp$)[^/]*[0-9]{{8}}[^/]*")
_NUMBER = re.compile(rb'"number": ([0-9]{1,9}),')


def copies(
    catalog: Catalog, paths: Iterable[str], read: Callable[[str], bytes]
) -> dict[str, Manifest]:
    """By path, those that have records which `catalog` lacks, or that its manifests follow."""
    if not (paths := set(filter(_COPY.fullmatch, paths))):
        return {}
    spares = {_spare(manifests.path_of(m.number), m.seal) for m in catalog.manifests}
    found = decoded(paths - spares, read)
    followed = {m.previous for m in catalog.manifests} - {m.seal for m in catalog.manifests}
    return {
        path: copy
        for path, copy in found.items()
        if (copy.seal in followed or lacked(catalog, copy)) and not _is_in_place(copy, read)
    }


def _is_in_place(copy: Manifest, read: Callable[[str], bytes]) -> bool:
    """As is the spare of a writer who has published since the catalog was read."""
    return copy in decoded([manifests.path_of(copy.number)], read).values()


def copies_in(catalog: Catalog) -> dict[str, Manifest]:
    return copies(catalog, paths_in(catalog.path), lambda path: (catalog.path / path).read_bytes())


def paths_in(store: Path) -> list[str]:
    """The files that are named as a copy might be."""
    folder = store / manifests.FOLDER
    names = os.listdir(folder) if folder.is_dir() else ()  # noqa: PTH208
    return list(filter(_COPY.fullmatch, (f"{manifests.FOLDER}/{name}" for name in names)))


def keep_spare(store: Path, path: str, data: bytes) -> None:
    spare = store / _spare(path, manifests.parts_of(data)[0])
    with suppress(OSError):  # no reason to fail a write that has happened
        durable.write_new(spare, data)
        durable.sync_folder(spare.parent)


def _spare(path: str, seal: str) -> str:
    return f"{path}.{seal[:16]}.spare"


def lacked(catalog: Catalog, copy: Manifest) -> list[Record]:
    """Which branch was in use on the other machine is no work to keep."""
    return [r for r in copy.records if r.id not in catalog.published and r.kind != SWITCH.name]


def require_none(catalog: Catalog) -> None:
    """Before any write, which could build on half of the history, or delete the other's files."""
    for path in copies_in(catalog):
        raise DamagedStoreError(f"{path} {PROBLEM}", HINT)


def decoded(paths: Iterable[str], read: Callable[[str], bytes]) -> dict[str, Manifest]:
    """Those that are whole manifests."""
    found = {}
    for path in sorted(paths):
        with suppress(FileNotFoundError, IsADirectoryError, DamagedStoreError):
            if number := _NUMBER.search(data := read(path)):
                found[path] = manifests.decode(int(number[1]), data)
    return found
