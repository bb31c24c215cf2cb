"""Checking a stored file before it is read, at a small part of the cost of reading it.

SHA-256 is slower than a look at a few rows of a large file. So once such a file has matched, the
cache notes its XXH3, and later readers compute that. They still hash every byte, since a disk that
flips a bit changes no file's time. A note is an empty file, named by both digests.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from lineage.model.records import StoredFile
from lineage.store import durable

NOTES = "cache/digests"
_LARGE_BYTES = 4_000_000


def is_sound(folder: Path, file: StoredFile) -> bool:
    path = folder / file.path
    if file.bytes < _LARGE_BYTES:
        return file.is_of(path.read_bytes())

    from xxhash import xxh3_128

    with path.open("rb", buffering=0) as stream:
        quick = hashlib.file_digest(stream, xxh3_128).hexdigest()
        name = xxh3_128(file.sha256.encode()).hexdigest()  # a remote's manifest chose that text
        note = folder / NOTES / f"{name}.{quick}"
        with suppress(OSError):
            if note.exists():
                return True
        # Both again, so that the note speaks of the very bytes that matched.
        stream.seek(0)
        slow, again = hashlib.sha256(), xxh3_128()
        while chunk := stream.read(1 << 18):
            slow.update(chunk)
            again.update(chunk)
    if slow.hexdigest() != file.sha256 or again.hexdigest() != quick:
        return False
    with suppress(OSError):
        durable.write_new(note, b"")
    return True
