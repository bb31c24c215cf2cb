"""What a file's name tells, under any `.gz` or `.zst`."""

import os
from pathlib import PurePath

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}


def compression_of(path: str | os.PathLike[str]) -> str | None:
    return COMPRESSIONS.get(PurePath(path).suffix.lower())


def unpacked(path: str | os.PathLike[str]) -> PurePath:
    """The name that the file would have if it were not compressed."""
    return PurePath(path).with_suffix("") if compression_of(path) else PurePath(path)


def suffix_of(path: str | os.PathLike[str]) -> str:
    return unpacked(path).suffix.lower()
