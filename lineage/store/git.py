"""Keeping a store whole inside a git repository."""

from contextlib import suppress
from pathlib import Path

from lineage.store import durable, manifests

_IGNORE = b"# Share a store with `lineage push`. Erasure cannot reach git's history.\n"
_ATTRIBUTES = b"# Other line ends would break the manifests' seals.\n* -text\n"


def guard(store: Path) -> None:
    """A file that a user has edited stays. One that was cut short is written again."""
    for name, text in ((".gitignore", _IGNORE), (".gitattributes", _ATTRIBUTES)):
        with suppress(OSError):  # no reason to fail a write that has happened
            path = store / name
            found = path.read_bytes() if path.exists() else b""
            if found == _ATTRIBUTES or not text.startswith(found):
                continue
            if text == _IGNORE:
                # Git would go on with the files that it has, and never take the new versions.
                text += b"cache/\n" if is_tracked(store) else b"*\n"
            if (store / manifests.FOLDER).is_dir():  # its share may have gone
                durable.remove(path)
                durable.write_new(path, text)
                durable.sync_folder(store)


def is_tracked(store: Path) -> bool:
    if not any((folder / ".git").exists() for folder in (store, *store.parents)):
        return False
    import subprocess

    command = ["git", "-c", "core.fsmonitor=", "ls-files", "--", manifests.FOLDER]
    try:
        return bool(subprocess.run(command, cwd=store, capture_output=True).stdout)
    except OSError:  # git is not installed
        return False
