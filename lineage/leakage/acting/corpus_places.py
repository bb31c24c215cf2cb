"""Where the corpus of a recorded check may be found again.

A record travels, so it holds no path outside the project, and one from a colleague is trusted with
none. Such a path is noted in the cache of the copy in which the check was recorded.
"""

import glob
import hashlib
import os
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from lineage.store import durable
from lineage.store.store import CACHE


def note_place(store: Path, name: str, content_hash: str, given: str) -> None:
    """`given` is the corpus as it was typed, and `name` as the record has it."""
    place = os.path.abspath(given)  # noqa: PTH100  # links stay unresolved, as they were typed
    if Path(place) != store.parent / name and _holds_any(place):
        note = _note(store, name, content_hash)
        with suppress(OSError):
            durable.make_folder(note.parent)
            durable.replace(note, os.fsencode(place))


def places_of(store: Path, name: str, content_hash: str) -> list[str]:
    """The files, folders and globs that are there now, the likeliest first."""
    places = []
    with suppress(OSError):
        places.append(os.fsdecode(_note(store, name, content_hash).read_bytes()))
    # Read so, a path is also parted at a backslash and may have a drive.
    path = PureWindowsPath(name)
    if name and "\0" not in name and not path.anchor and ".." not in path.parts:
        own = str(store.parent / name)
        places.append(own if os.path.lexists(own) else f"{glob.escape(str(store.parent))}/{name}")
    return list(filter(_holds_any, places))


def _holds_any(place: str) -> bool:
    return os.path.lexists(place) or any(glob.iglob(place, recursive=True))  # noqa: PTH207


def _note(store: Path, name: str, content_hash: str) -> Path:
    key = f"{content_hash} {name}".encode(errors="replace")
    return store / CACHE / "corpora" / hashlib.sha256(key).hexdigest()
