"""Commands to run on a failing disk, and what must hold of whatever they leave."""

import shutil
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from unittest.mock import patch

import polars as pl

import lineage
from lineage.store import makers
from lineage.store.catalog import Catalog
from lineage.store.integrity import sound_manifests
from tests.store.disk import Disk, image_of, put_image
from tests.support import files_in


def row(**cells):
    return pl.DataFrame({name: [value] for name, value in cells.items()})


def started(folder):
    repo = lineage.open(folder)
    repo.commit(pl.DataFrame({"id": ["1", "2"], "text": ["one", "Secret street"]}))
    return repo


def pushed(folder, remote):
    repo = started(folder)
    repo.add_remote("origin", remote)
    repo.push()
    return repo


def leave_a_copy(repo):
    """As a killed writer would."""
    source = next(repo.path.glob("texts/*"))
    shutil.copy(source, source.with_stem(makers.new_name(repo.path)))


def late_gc(repo):
    """Long after, when it no longer matters who made a file."""
    with patch.object(makers, "PATIENCE_DAYS", -1):
        return repo.gc()


# Each prepares the store in `here`, which is on the failing disk, and gives the command to run.
def first_commit(here, elsewhere):
    return lambda: lineage.open(here).commit(row(id="1"))


def commit(here, elsewhere):
    repo = started(here)
    return lambda: repo.commit(row(id="1", label="pos"))


def merge(here, elsewhere):
    repo = started(here)
    repo.branch("trial")
    lineage.open(here, branch="trial").commit(row(id="1", text="uno"))
    repo.commit(row(id="3", text="three"))
    return lambda: repo.merge("trial")


def erase(here, elsewhere):
    repo = started(here)
    leave_a_copy(repo)
    return lambda: repo.erase("2", reason="asked")


def pull(here, elsewhere):
    """It brings a version and an erasure."""
    theirs = pushed(elsewhere / "theirs", elsewhere / "shared")
    repo = lineage.clone(elsewhere / "shared", here)
    theirs.erase("2", reason="asked")
    theirs.push()
    return repo.pull


def pull_and_merge(here, elsewhere):
    """The erasure also reaches a file that was never pushed."""
    run = pull(here, elsewhere)
    lineage.open(here).commit(pl.DataFrame({"id": ["2", "3"], "text": ["Secret 2", "three"]}))
    return run


def clone(here, elsewhere):
    pushed(elsewhere / "theirs", elsewhere / "shared")
    return lambda: lineage.clone(elsewhere / "shared", here)


def push(here, elsewhere):
    """The failing disk is the remote's."""
    repo = pushed(elsewhere / "ours", here)
    leave_a_copy(lineage.open(here))
    repo.erase("2", reason="asked")
    return repo.push


def gc(here, elsewhere):
    repo = started(here)
    leave_a_copy(repo)
    return lambda: late_gc(repo)


class Trial:
    """A command, the `calls` that it makes, and its store's version before and after."""

    def __init__(self, prepare, folder):
        self.root, self._copy = folder / "disk", folder / "copy"
        self.root.mkdir()
        self.run = prepare(self.root / "data", folder)
        self.repo = lineage.open(self.root / "data")
        self.start, self._worked_on = image_of(self.root), set()
        with self.disk() as disk, disk.watching():
            self.run()
        self.calls = disk.calls
        self.old, self.new = version_in(self.start), version_in(image_of(self.root))

    def disk(self, **options):
        """With the store as it was at the start."""
        put_image(self.root, self.start)
        return closing(Disk(self.root, **options))

    def check(self, image):
        """The image is one version or the other, and work goes on from it."""
        versions, _ = version = version_in(image)
        assert version in (self.old, self.new)
        if (shape := _shape_of(image)) in self._worked_on:
            return
        put_image(self._copy, image)
        repo = lineage.open(self._copy / "data")
        if versions:
            found = repo.verify(deep=version not in self._worked_on)
            assert tuple(each.file for each in found.problems) == found.undeleted
        assert repo.commit(row(id="next", text="next")).version == f"v{versions + 1}"
        late_gc(repo)
        assert is_tidy(repo)
        self._worked_on |= {shape, version}

    def check_finished(self, disk):
        """What a command has reported as done outlasts a power cut, and so does an erasure."""
        for image in disk.power_cuts():
            assert version_in(image) == self.new
            if _catalog_in(image).erased_ids:
                assert [path for path, data in _files_in(image).items() if _is_secret(data)] == []


def is_tidy(repo):
    verified = repo.verify()
    files = [path for path in files_in(repo.path) if path.suffix != ".spare"]
    is_whole = verified.ok and verified.files == len(files)
    return is_whole and not list(repo.path.glob("[!.]*.*"))


def version_in(image):
    """Its number and hash, once every file that the manifests name is seen to be whole."""
    catalog, files = _catalog_in(image), _files_in(image)
    assert [f.path for f in catalog.files() if not f.is_of(files.get(f.path, b""))] == []
    return len(catalog.versions), catalog.commits and catalog.commits[-1].body.dataset_hash


def _shape_of(image):
    """Images of one shape have as many manifests, and the same kinds of leftover."""
    catalog = _catalog_in(image)
    left = _files_in(image).keys() - {file.path for file in catalog.files()}
    kinds = {("manifests/" in path, ".sweep/" in path, Path(path).suffix) for path in left}
    return len(catalog.manifests), frozenset(kinds)


def _files_in(image):
    files = ((path, data) for path, data in image.items() if data is not None)
    return {path.removeprefix("data/.lineage/"): data for path, data in files}


def _catalog_in(image):
    files = sorted(_files_in(image).items())
    return _catalog_of(tuple(data for path, data in files if path.endswith(".json")))


@cache
def _catalog_of(manifests):
    return Catalog(Path(), sound_manifests(manifests))


@cache
def _is_secret(data):
    with suppress(pl.exceptions.PolarsError):
        return "Secret" in str(pl.read_parquet(data).rows())
    return False
