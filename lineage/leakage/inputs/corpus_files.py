"""The files that a folder or a glob names as a corpus, or as the rows."""

import glob
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lineage.errors import InputError, NotFoundError, counted, listed, quoted
from lineage.formats.files.names import unpacked
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions
from lineage.formats.readers import shows_its_format
from lineage.formats.registry import with_suffix
from lineage.formats.text_folder import holds_texts, is_table
from lineage.leakage.inputs.hints import CORPUS

_PACKED = (".xz", ".bz2", ".lz4", ".zip", ".7z", ".rar", ".tar", ".tgz")
_UNREADABLE = (".arrow", ".avro", ".feather", ".orc", ".tfrecord", ".warc", ".wet")
# What stands beside a dataset's files without being one of them.
_NOTES = ("readme", "license", "licence", "dataset_info", "dataset_infos")


@dataclass(frozen=True)
class Stamp:
    """What tells that a path still leads to the same file, later or on another machine."""

    path: Path
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> Self:
        try:
            status = path.stat()
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}") from None
        return cls(path.absolute(), status.st_size, status.st_mtime_ns)

    def is_unchanged(self) -> bool:
        return self.path.exists() and self == Stamp.of(self.path)

    def require_unchanged(self) -> None:
        if not self.is_unchanged():
            raise InputError(
                f"{self.path} has changed or gone since the check began",
                "Check again when nothing writes to it. On a cluster, every worker must see it.",
            )


def files_matching(pattern: str, options: ReadOptions, flag: str) -> tuple[list[Path], list[str]]:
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
        files, left_out = files_in(match, options, flag) if match.is_dir() else ([match], [])
        shards |= dict.fromkeys(files)
        warnings += left_out
    return list(shards), warnings


def files_in(folder: Path, options: ReadOptions, flag: str) -> tuple[list[Path], list[str]]:
    """The data files under a folder, and a warning that names any others.

    `flag` begins the names of the options that read them.
    """
    if (folder / "state.json").exists() or (folder / "dataset_dict.json").exists():
        return [folder], []  # a Hugging Face dataset, which is read as one

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}")

    files: list[Path] = []
    others: list[Path] = []
    seen, any_name = set(), "format" in options
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        place = Path(parent).resolve()
        folders[:] = [] if place in seen else sorted(n for n in folders if not n.startswith("."))
        for name in () if place in seen else names:
            plain = unpacked(name.lower())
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
    if holds_texts(folder, options):
        tables = sorted(file for file in files if is_table(file.name))
        return [folder, *(tables if flag == CORPUS else ())], []
    if not files:
        raise InputError(
            f"{folder} holds no file that can be read as data",
            f"If the files' names do not tell their format, pass {flag}format.",
        )
    unread = listed(sorted(str(path.relative_to(folder)) for path in others))
    warning = f"{counted(len(others), 'file')} in {folder} did not look like data: {unread}"
    return sorted(files), [warning] if others else []


def _holds_records(path: Path) -> bool:
    """Whether a file such as Spark's `part-00000`, or `train.jsonl.00`, is JSON or Parquet."""
    if not path.is_file() or path.name.startswith("_"):
        return False
    if (source := Source(path, for_a_glance=True)).suffix:
        return shows_its_format(source)
    with source.bytes() as stream:
        return re.match(rb'PAR1|\s*(\[\s*)?\{\s*"', stream.read(64)) is not None
