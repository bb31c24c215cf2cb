"""The numbered JSON files that publish records, each sealed with its own SHA-256."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from lineage.errors import DamagedStoreError, LineageError
from lineage.model.records import Record

# The highest that this release reads.
FORMAT = 2
FOLDER = "manifests"
_SEAL_LINE = b'{"sha256": "%s",\n'
_NAME = re.compile(r"[0-9]{8,}\.json")
_FILE_PATH = re.compile(r"[a-z]+/[0-9a-f]{32}(\.[a-z0-9]+)?")

Heads = Mapping[str, str | None]


class NewerFormatError(LineageError):
    """A manifest of a format that this release does not know; `sealed` if it is undamaged."""

    def __init__(self, version: int, sealed: bool) -> None:
        super().__init__(
            f"this store was written by a newer release (format {version}; "
            f"this release reads up to format {FORMAT})",
            "Upgrade lineage-text to open it.",
        )
        self.sealed = sealed


@dataclass(frozen=True)
class Manifest:
    """One write. `heads` holds the branches that it moves, with None for one that it deletes."""

    number: int
    seal: str
    previous: str | None
    heads: Heads
    records: tuple[Record, ...]


def path_of(number: int) -> str:
    return f"{FOLDER}/{number:08d}.json"


def format_of(records: Iterable[Record]) -> int:
    """The format that a reader must know. A record states one if older readers would misread it."""
    return max((int(record.body.get("format", 1)) for record in records), default=1)


def encode(number: int, previous: str | None, heads: Heads, records: Sequence[Record]) -> bytes:
    """`previous` is the seal of the manifest before."""
    return sealed(opening(format_of(records), number, previous, heads) + ending(records))


def opening(format: int, number: int, previous: str | None, heads: Heads) -> bytes:
    """What stands between a manifest's seal and its records."""
    return _members(format=format, number=number, previous=previous, heads=heads) + b",\n"


def ending(records: Sequence[Record]) -> bytes:
    return _members(records=[record.to_json() for record in records]) + b"\n}\n"


def _members(**content: object) -> bytes:
    return json.dumps(content, indent=1).removeprefix("{\n").removesuffix("\n}").encode()


def sealed(body: bytes) -> bytes:
    return _SEAL_LINE % hashlib.sha256(body).hexdigest().encode() + body


def parts_of(data: bytes) -> tuple[str, bytes]:
    """The seal and the body, from the places where a sound manifest has them."""
    start, end = _SEAL_LINE.index(b"%"), len(_SEAL_LINE % bytes(64))
    return data[start : start + 64].decode("latin-1"), data[end:]


def decode(number: int, data: bytes) -> Manifest:
    is_sealed = data == sealed(parts_of(data)[1])
    try:
        content = json.loads(data)
        if content["format"] > FORMAT:
            raise NewerFormatError(content["format"], is_sealed)
        records: tuple[Record, ...] = tuple(map(Record.from_json, content["records"]))
        contained = all(
            is_file_path(f.path) and type(f.bytes) is int for r in records for f in r.files
        )
        if is_sealed and contained and content["number"] == number:
            return Manifest(
                number, content["sha256"], content["previous"], content["heads"], records
            )
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise damaged(path_of(number), "is not what was written")


def highest_number(names: Iterable[str]) -> int:
    """Of the manifests among these file names. A listing may skip one that appears meanwhile."""
    return max((int(name[:-5]) for name in names if _NAME.fullmatch(name)), default=0)


def is_file_path(path: str) -> bool:
    """Whether a record may name this path. None of them leads out of the store."""
    return _FILE_PATH.fullmatch(path) is not None


def damaged(path: str, problem: str) -> DamagedStoreError:
    return DamagedStoreError(
        f"the store is damaged: {path} {problem}",
        "`lineage verify` lists every damaged file, and `lineage verify --repair` restores them.",
    )
