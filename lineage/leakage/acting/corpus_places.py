"""Where the corpus of a recorded check may be found again.

A record travels, so it holds no path outside the project, and one from a colleague is trusted with
none. Such a path is noted in the cache of the copy in which the check was recorded, and
serves that check alone.
"""

import glob
import hashlib
import os
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from lineage.history.records.checks import CheckedCorpus
from lineage.store import durable
from lineage.store.store import CACHE


def note_place(store: Path, check: str, corpus: CheckedCorpus, given: str) -> None:
    """`given` is the corpus as it was typed, and `check` the id of the record."""
    place = os.path.abspath(given)  # noqa: PTH100  # links stay unresolved, as they were typed
    if Path(place) != store.parent / corpus.name and _holds_any(place):
        note = _note(store, check, corpus)
        with suppress(OSError):
            durable.make_folder(note.parent)
            durable.replace(note, os.fsencode(place))


def places_of(store: Path, check: str, corpus: CheckedCorpus) -> list[str]:
    """The files, folders and globs that are there now, the likeliest first."""
    places, name = [], corpus.name
    with suppress(OSError):
        places.append(os.fsdecode(_note(store, check, corpus).read_bytes()))
    # Read so, a path is also parted at a backslash and may have a drive.
    path = PureWindowsPath(name)
    if name and "\0" not in name and not path.anchor and ".." not in path.parts:
        own = str(store.parent / name)
        places.append(own if os.path.lexists(own) else f"{glob.escape(str(store.parent))}/{name}")
    return list(filter(_holds_any, places))


def _holds_any(place: str) -> bool:
    return os.path.lexists(place) or any(glob.iglob(place, recursive=True))  # noqa: PTH207


def _note(store: Path, check: str, corpus: CheckedCorpus) -> Path:
    key = f"{check} {corpus.content_hash} {corpus.name}".encode(errors="replace")
    return store / CACHE / "corpora" / hashlib.sha256(key).hexdigest()
