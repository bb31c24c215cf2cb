"""A store's folder: finding it, and reading its manifests."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lineage.store import manifests
from lineage.store.catalog import Catalog

FOLDER = ".lineage"
CACHE = "cache"


@dataclass(frozen=True)
class Store:
    """The folder need not exist: the first write makes it."""

    path: Path
    branch: str | None = None

    @classmethod
    def locate(cls, folder: str | os.PathLike[str] | None = None) -> Self:
        """The store in `folder`, else in `LINEAGE_STORE`, else in or above the working folder."""
        if named := folder or os.environ.get("LINEAGE_STORE"):
            path = Path(named).expanduser().resolve()
            is_store = path.name == FOLDER or (path / manifests.path_of(1)).is_file()
            return cls(path if is_store else path / FOLDER)
        here = Path.cwd()
        found = (place for place in (here, *here.parents) if (place / FOLDER).is_dir())
        return cls(next(found, here) / FOLDER)

    def manifest_count(self) -> int:
        folder = self.path / manifests.FOLDER
        return manifests.highest_number(os.listdir(folder) if folder.is_dir() else ())  # noqa: PTH208

    def manifest(self, number: int) -> manifests.Manifest:
        try:
            return manifests.decode(number, (self.path / manifests.path_of(number)).read_bytes())
        except FileNotFoundError:
            raise manifests.damaged(manifests.path_of(number), "is missing") from None

    def undeleted(self, catalog: Catalog) -> list[Path]:
        """The files with erased content that are still there."""
        paths = (self.path / path for path in sorted(catalog.discarded_paths()))
        return [path for path in paths if path.exists()]

    def paths(self) -> list[str]:
        """Whatever is in its folders, as records would name it."""
        return [f"{path.parent.name}/{path.name}" for path in self.path.glob("*/*")]

    def catalog(self) -> Catalog:
        """Everything published so far. It never changes afterwards, so readers need no lock."""
        numbers = range(1, self.manifest_count() + 1)
        return Catalog(self.path, tuple(self.manifest(number) for number in numbers), self.branch)
