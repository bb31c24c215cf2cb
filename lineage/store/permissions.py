"""What is made in a store takes its folder's permissions, so that no umask locks a team out."""

import os
import stat
from contextlib import suppress
from pathlib import Path

STORE_FOLDER = ".lineage"


def inherit_in_store(path: Path) -> None:
    """The store's own folder is left to the umask of whoever makes it."""
    if STORE_FOLDER in path.parent.parts:
        inherit(path)


def inherit(path: Path) -> None:
    if os.name == "nt":  # Windows does this itself
        return
    with suppress(OSError):  # many shares have no permissions to set
        folder, own = path.parent.stat(), path.stat()
        mode = stat.S_IMODE(folder.st_mode)
        if not stat.S_ISDIR(own.st_mode):
            mode &= 0o644 if mode & stat.S_ISVTX else 0o666
        if own.st_gid != folder.st_gid:
            try:
                os.chown(path, -1, folder.st_gid)
            except OSError:  # what one group may do is not given to another
                mode &= ~0o070 | (mode & 0o007) << 3
        path.chmod(mode)


def is_a_teams(folder: Path) -> bool:
    """Others may write to it, and it is not everybody's, as the temporary folder is."""
    mode = folder.stat().st_mode
    return bool(mode & 0o022) and not (mode & stat.S_ISVTX and mode & stat.S_IWOTH)
