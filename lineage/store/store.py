"""A store's folder: finding it, and reading its manifests."""

import os
import time
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Self

from lineage.errors import UsageError
from lineage.store import digests, durable, git, manifests, permissions
from lineage.store.catalog import Catalog

FOLDER = permissions.STORE_FOLDER
CACHE = "cache"
CHECKPOINTS = f"{CACHE}/checkpoints"
# A file that changes twice within one step of its file system's clock keeps its times.
_CLOCK_STEP_SECONDS = 2


@dataclass(frozen=True)
class Store:
    """The folder need not exist: the first write makes it.

    `is_above` if nobody named it, and it was found above the working folder. `address` is that of
    the remote which it stands for, if it is no store of its own.
    """

    path: Path
    branch: str | None = None
    is_above: bool = False
    address: str | None = None

    @classmethod
    def locate(cls, folder: str | os.PathLike[str] | None = None) -> Self:
        """The store in `folder`, else in `LINEAGE_STORE`, else in or above the working folder."""
        if named := folder or os.environ.get("LINEAGE_STORE"):
            path = Path(named).expanduser().resolve()
            is_store = path.name == FOLDER or cls(path).manifest_count() > 0
            return cls(path if is_store else path / FOLDER)
        here = Path.cwd()
        found = (place for place in (here, *here.parents) if (place / FOLDER).is_dir())
        place = next(found, here)
        return cls(place / FOLDER, is_above=place != here)

    def require_own(self) -> None:
        """For whatever writes to the folder, or needs all of its files."""
        if self.address:
            raise UsageError(
                f"{self.address} is a remote, and is open only for reading",
                "Make a copy with `lineage clone`, work in that, and push it.",
            )

    def manifest_count(self) -> int:
        folder = self.path / manifests.FOLDER
        return manifests.highest_number(os.listdir(folder) if folder.is_dir() else ())  # noqa: PTH208

    def manifest(self, number: int) -> manifests.Manifest:
        try:
            # A `Path` would cost half as much again, and every command reads every manifest.
            with open(f"{self.path}/{manifests.path_of(number)}", "rb", buffering=0) as file:  # noqa: PTH123
                return manifests.decode(number, file.readall())
        except FileNotFoundError:
            raise manifests.damaged(manifests.path_of(number), "is missing") from None

    def undeleted(self, catalog: Catalog) -> list[Path]:
        """The files with erased content that are still there. Any older checkpoint may be one."""
        paths = (self.path / path for path in sorted(catalog.discarded_paths()))
        checkpoints, era = self.checkpoints() if catalog.erased_ids else (), catalog.era
        outdated = (self.path / CHECKPOINTS / n for n in checkpoints if not n.startswith(era))
        return [*filter(Path.exists, paths), *outdated]

    def delete_erased(self, catalog: Catalog) -> list[str]:
        """Gives those of the `undeleted` that this user may not delete."""
        try:
            durable.remove_for_good(self.undeleted(catalog))
        except PermissionError:
            return [path.relative_to(self.path).as_posix() for path in self.undeleted(catalog)]
        return []

    def guard_against_git(self) -> None:
        if self.manifest_count():
            git.guard(self.path)

    def clear_cache(self) -> None:
        """Digests hold nothing of a row, and may be the files of anybody who has read the store."""
        files = (path for path in (self.path / CACHE).rglob("*") if not path.is_dir())
        durable.remove_for_good([p for p in files if p.parent != self.path / digests.NOTES])

    def checkpoints(self) -> list[str]:
        """Their files' names."""
        try:
            return sorted(os.listdir(self.path / CHECKPOINTS))  # noqa: PTH208
        except OSError:
            return []

    def paths(self) -> list[str]:
        """Whatever is in its folders, as records would name it."""
        return [f"{path.parent.name}/{path.name}" for path in self.path.glob("*/*")]

    def catalog(self) -> Catalog:
        """Everything published so far. It never changes afterwards, so readers need no lock."""
        before = _last_read(self.path)
        numbers = range(1, self.manifest_count() + 1)
        read = tuple(self._read(number, before.manifests.get(number)) for number in numbers)
        before.manifests = dict(zip(numbers, read, strict=True))
        decoded = tuple(manifest for _, manifest in read)
        catalog = Catalog(self.path, decoded, self.branch, checkpoints=True)
        # The same object again, so that what it has worked out need not be worked out anew.
        last = before.catalog
        before.catalog = catalog = last if last is not None and last == catalog else catalog
        return catalog

    def _read(self, number: int, before: "_Decoded | None") -> "_Decoded":
        """A manifest is decoded again only if its file may have changed."""
        try:
            facts = os.stat(f"{self.path}/{manifests.path_of(number)}")  # noqa: PTH116
        except FileNotFoundError:
            return None, self.manifest(number)
        mark = (facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
        if before is not None and before[0] == mark:
            return before
        is_settled = time.time() - max(facts.st_mtime, facts.st_ctime) > _CLOCK_STEP_SECONDS
        manifest = self.manifest(number)
        is_same = before is not None and before[1].seal == manifest.seal
        return (mark if is_settled else None), (before[1] if before and is_same else manifest)


_Decoded = tuple[tuple[int, ...] | None, manifests.Manifest]


@dataclass
class _LastRead:
    """Manifests hold no text of any row, so an erasure need not reach these."""

    manifests: dict[int, _Decoded] = field(default_factory=dict)
    catalog: Catalog | None = None


@lru_cache(maxsize=8)
def _last_read(path: Path) -> _LastRead:
    return _LastRead()
