"""Where the corpus of a recorded check may be found again.

A record travels, and one from a colleague can name any file and any of its records. So a corpus is
read again only for a check that this copy of the store made, and noted in its cache.
"""

import glob
import hashlib
import os
from contextlib import suppress
from pathlib import Path

from lineage.history.records.checks import CheckedCorpus
from lineage.store import durable
from lineage.store.store import CACHE


def note_place(store: Path, check: str, corpus: CheckedCorpus, given: str) -> None:
    """`given` is the corpus as it was typed, and `check` the id of the record."""
    place = os.path.abspath(given)  # noqa: PTH100  # links stay unresolved, as they were typed
    if _holds_any(place):
        note = _note(store, check, corpus)
        with suppress(OSError):
            durable.make_folder(note.parent)
            durable.replace(note, os.fsencode(place))


def places_of(store: Path, check: str, corpus: CheckedCorpus) -> list[str] | None:
    """The files, folders and globs that are there now, or None if this copy checked none."""
    try:
        noted = os.fsdecode(_note(store, check, corpus).read_bytes())
    except OSError:
        return None
    # The project may have been moved, with the corpus in it.
    own = str(store.parent / corpus.name)
    own = own if os.path.lexists(own) else f"{glob.escape(str(store.parent))}/{corpus.name}"
    return list(filter(_holds_any, dict.fromkeys([noted, own])))


def _holds_any(place: str) -> bool:
    return os.path.lexists(place) or any(glob.iglob(place, recursive=True))  # noqa: PTH207


def _note(store: Path, check: str, corpus: CheckedCorpus) -> Path:
    key = f"{check} {corpus.content_hash} {corpus.name}".encode(errors="replace")
    return store / CACHE / "corpora" / hashlib.sha256(key).hexdigest()
