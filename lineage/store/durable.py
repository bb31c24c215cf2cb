"""Crash-safe file writes. Everything but a sweep's moves goes through here."""

import errno
import os
import random
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from lineage.errors import LineageError
from lineage.store.permissions import inherit, inherit_in_store

# Systems differ in how they say that a file system cannot do something.
_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP}
_NO_LINKS = _UNSUPPORTED | {errno.EPERM, errno.EACCES, errno.EXDEV, errno.EMLINK}
# A bid is a whole file that waits for its name. One digit of its own says how it will take it.
_LINKING, RENAMING = "0", "1"
_BIDS = 30
_PAUSE_SECONDS = 0.01


def write_new(path: Path, data: bytes | memoryview) -> None:
    """Write a file under a name that nothing refers to yet, and sync it."""
    make_folder(path.parent)
    _write(path, data)


def _write(path: Path, data: bytes | memoryview) -> os.stat_result:
    try:
        with path.open("xb") as file:
            inherit_in_store(path)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            return os.fstat(file.fileno())
    except OSError as error:
        error.filename = error.filename or str(path)  # a failed write does not say which disk
        raise


def put_if_absent(path: Path, data: bytes) -> str | None:
    """Make `path` appear whole with `data`, and say how. None if another writer got there first."""
    for attempt in range(_BIDS):
        bid = _new_bid(path, _LINKING)
        try:
            way = _take(path, bid, data)
        finally:
            remove(bid)
        if way:
            sync_folder(path.parent)
        if way or path.exists():
            return way
        time.sleep(random.uniform(0, _PAUSE_SECONDS * attempt))  # writers deleted each other's bids
    raise LineageError(
        f"{path.parent} has no hard links, and another writer's {_start(path)}*.tmp is in the way",
        "If nobody else is writing, have its owner delete it.",
    )


def _take(path: Path, bid: Path, data: bytes) -> str | None:
    written = _write(bid, data)
    _outbid(path, bid, RENAMING)  # another machine may have the same share without links
    try:
        os.link(bid, path)  # unlike a rename, a link never replaces
    except (FileExistsError, FileNotFoundError):
        # Over a network file system, a retried link can collide with itself, and `gc` may then
        # have deleted the bid. A deleted file's number is used again, so the bytes count too.
        is_own = path.exists() and os.path.samestat(written, path.stat())
        return _LINKING if is_own and path.read_bytes() == data else None
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        return RENAMING if _take_by_renaming(path, bid) else None
    return _LINKING


def _take_by_renaming(path: Path, unmarked: Path) -> bool:
    """Needs no lock, which a killed writer would leave behind.

    Of any two writers, at least one sees the other's bid, and deletes it before looking at `path`.
    So the other either has the name by then, or has nothing left to rename.
    """
    bid = _new_bid(path, RENAMING)
    try:
        unmarked.rename(bid)
        if bid.name not in os.listdir(path.parent) and bid.exists():  # noqa: PTH208
            raise _unfit(path.parent, "does not list new files at once")
        if not _outbid(path, bid) or path.exists():
            return False
        bid.rename(path)
    except (FileExistsError, FileNotFoundError):
        return False
    except OSError as error:
        if error.errno in _UNSUPPORTED:
            raise _unfit(path.parent, "cannot rename a file") from None
        raise
    finally:
        remove(bid)
    return True


def _outbid(path: Path, own: Path, way: str = "") -> bool:
    """Delete other writers' bids for `path`; false if one may not be deleted."""
    start, are_gone = _start(path) + way, True
    for name in os.listdir(path.parent):  # noqa: PTH208
        if name.startswith(start) and name.endswith(".tmp") and name != own.name:
            try:
                remove(path.with_name(name))
            except PermissionError:
                are_gone = False
    return are_gone


def _start(path: Path) -> str:
    return path.stem[-8:]


def _new_bid(path: Path, way: str) -> Path:
    """For a manifest, 32 hex digits, as `gc` expects of a writer's file."""
    return path.with_name(f"{_start(path)}{way}{uuid.uuid4().hex[:23]}.tmp")


def _unfit(folder: Path, lack: str) -> LineageError:
    return LineageError(
        f"the file system of {folder} has no hard links and {lack}, so a write could be lost",
        "Use a folder on another disk, or a bucket as the remote.",
    )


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
    except OSError as error:
        if error.errno not in _UNSUPPORTED:  # some shares sync only files
            raise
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
