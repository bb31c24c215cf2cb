"""Crash-safe file writes. Everything but a sweep's moves goes through here."""

import os
import uuid
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from lineage.store.permissions import inherit, inherit_in_store


def write_new(path: Path, data: bytes | memoryview) -> None:
    """Write a file under a name that nothing refers to yet, and sync it."""
    make_folder(path.parent)
    _write(path, data)


def _write(path: Path, data: bytes | memoryview) -> os.stat_result:
    with path.open("xb") as file:
        inherit_in_store(path)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
        return os.fstat(file.fileno())


def put_if_absent(path: Path, data: bytes) -> bool:
    """Make `path` appear whole with `data`; false if another writer got there first."""
    temporary = path.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        written = _write(temporary, data)
        try:
            os.link(temporary, path)  # unlike a rename, a link never replaces
        except (FileExistsError, FileNotFoundError):
            # Over a network file system, a retried link can collide with itself. And `gc` may
            # have deleted the temporary file, but only after it took this name or a later one.
            if not os.path.samestat(written, path.stat()):
                return False
        sync_folder(path.parent)
        return True
    finally:
        remove(temporary)


def replace(path: Path, data: bytes) -> None:
    """Put `data` whole in place of a file that is damaged, or that nothing refers to."""
    temporary = path.with_name(f"{uuid.uuid4().hex}.tmp")
    make_folder(path.parent)  # only once, or a share that goes would be made again on this disk
    try:
        while True:
            _write(temporary, data)
            with suppress(FileNotFoundError):  # `gc` took it for a killed writer's
                temporary.replace(path)
                break
        sync_folder(path.parent)
    finally:
        remove(temporary)


def sync_folder(folder: Path) -> None:
    if os.name == "nt":  # Windows cannot open a folder, and journals names itself
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync_folders(root: Path) -> None:
    """Make the names in `root` and its folders last. A killed writer may not have got that far."""
    for folder in (*filter(Path.is_dir, root.glob("*")), root):
        # Someone else's folder, or one that is not there.
        with suppress(PermissionError, FileNotFoundError):
            sync_folder(folder)


def sync_parents(folder: Path) -> None:
    for parent in takewhile(lambda each: os.access(each, os.R_OK | os.W_OK), folder.parents):
        sync_folder(parent)
        if os.path.ismount(parent):
            return


def remove(path: Path) -> None:
    path.unlink(missing_ok=True)


def remove_for_good(paths: Sequence[Path]) -> None:
    """Delete files so that a power cut does not bring them back. One refusal spares no other."""
    refusals = []
    for path in paths:
        try:
            remove(path)
        except PermissionError as error:
            refusals.append(error)
    for folder in {path.parent for path in paths}:
        sync_folder(folder)
    if refusals:
        raise refusals[0]


def make_folder(folder: Path, inherits: bool = False) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        (inherit if inherits else inherit_in_store)(folder)
        sync_folder(folder.parent)
