"""The files that a folder or a glob names as a corpus."""

import glob
import os
import re
from pathlib import Path

from lineage.errors import InputError, NotFoundError, counted, listed, quoted
from lineage.formats.files.source import Source
from lineage.formats.registry import with_suffix

_COMPRESSED = (".gz", ".zst", ".zstd")
_PACKED = (".xz", ".bz2", ".lz4", ".zip", ".7z", ".rar", ".tar", ".tgz")
_UNREADABLE = (".arrow", ".avro", ".feather", ".orc", ".tfrecord", ".warc", ".wet")
# What stands beside a dataset's files without being one of them.
_NOTES = ("readme", "license", "licence", "dataset_info", "dataset_infos")


def files_matching(pattern: str, any_name: bool) -> tuple[list[Path], list[str]]:
    """As `files_in`, for each folder that it matches."""
    # Path.glob cannot take a pattern that is absolute.
    matches = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
    if not matches:
        raise NotFoundError(
            f"there is no file, folder or version {quoted(pattern)} to compare with"
        )
    shards: dict[Path, None] = {}
    warnings = []
    for match in map(Path, matches):
        files, left_out = files_in(match, any_name) if match.is_dir() else ([match], [])
        shards |= dict.fromkeys(files)
        warnings += left_out
    return list(shards), warnings


def files_in(folder: Path, any_name: bool) -> tuple[list[Path], list[str]]:
    """The data files under a folder, and a warning that names any others."""
    if (folder / "state.json").exists() or (folder / "dataset_dict.json").exists():
        return [folder], []  # a Hugging Face dataset, which is read as one

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}")

    files: list[Path] = []
    others: list[Path] = []
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        place = Path(parent).resolve()
        folders[:] = [] if place in seen else sorted(n for n in folders if not n.startswith("."))
        for name in () if place in seen else names:
            plain = Path(name.lower())
            plain = Path(plain.stem) if plain.suffix in _COMPRESSED else plain
            if name.startswith(".") or name == "_SUCCESS":
                continue
            if plain.suffix in _PACKED:
                raise InputError(
                    f"{Path(parent, name)} is packed in a way that cannot be read",
                    "Unpack it, or name the other files with a glob. gzip and zstd can be read.",
                )
            if plain.suffix in _UNREADABLE and not any_name:
                raise InputError(
                    f"{Path(parent, name)} holds data in a format that cannot be read",
                    "Convert it to Parquet or JSON Lines, or name the other files with a glob.",
                )
            is_data = any_name or with_suffix(plain.suffix) or _holds_records(Path(parent, name))
            is_note = plain.stem in _NOTES and plain.suffix in ("", ".md", ".txt", ".json")
            (files if is_data and not is_note else others).append(Path(parent, name))
        seen.add(place)
    if not files:
        raise InputError(
            f"{folder} holds no file that can be read as a corpus",
            "If the files' names do not tell their format, pass --corpus-format.",
        )
    unread = listed(sorted(str(path.relative_to(folder)) for path in others))
    warning = f"{counted(len(others), 'file')} in {folder} did not look like data: {unread}"
    return sorted(files), [warning] if others else []


def _holds_records(path: Path) -> bool:
    """Whether a file without a suffix, such as Spark's `part-00000`, is JSON or Parquet."""
    if not path.is_file() or (source := Source(path)).suffix or path.name.startswith("_"):
        return False
    with source.bytes() as stream:
        return re.match(rb'PAR1|\s*(\[\s*)?\{\s*"', stream.read(64)) is not None
