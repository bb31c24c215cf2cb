"""A new file's name tells who made it, so that `gc` can know a killed writer's from any other.

A sync tool may bring another machine's tables long before the manifest that names them.
"""

import hashlib
import os
import platform
import time
from pathlib import Path

# A laptop may be shut, half way through its upload, for a whole holiday.
PATIENCE_DAYS = 14


def new_name(store: Path) -> str:
    """32 hex digits: this copy of the store, this process, and 72 random bits."""
    return f"{_copy(store)}{os.getpid() % 16**6:06x}{os.urandom(9).hex()}"


def may_be_awaited(store: Path, path: Path) -> bool:
    """Whether a manifest may yet name this file: its writer is running, or is not known here."""
    try:
        facts = path.stat()
    except FileNotFoundError:
        return False
    # Sync tools keep the time at which a file was written, so its arrival shows only in the other.
    is_old = time.time() - max(facts.st_mtime, facts.st_ctime) > PATIENCE_DAYS * 86_400
    if is_old or (path.suffix == ".tmp" and path.parent.name != "documents"):
        return False
    return path.name[:8] != _copy(store) or _is_running(int(path.name[8:14], 16))


def _copy(store: Path) -> str:
    """Two machines may have one name, and the store at one path."""
    inode = store.stat().st_ino if store.exists() else None
    return hashlib.sha256(os.fsencode(f"{platform.node()} {store} {inode}")).hexdigest()[:8]


def _is_running(process: int) -> bool:
    """Not this process, which may be a notebook's whose write was interrupted. A wrong no only
    makes that writer start again."""
    import psutil

    return process != os.getpid() and psutil.pid_exists(process)
