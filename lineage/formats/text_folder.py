"""A folder with one text a file, perhaps in a folder for each class and for each split."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import polars as pl

from lineage.errors import InputError, counted, listed
from lineage.formats.files.names import suffix_of, unpacked
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions, column_options, names
from lineage.formats.registry import with_suffix
from lineage.formats.tables import usual_names
from lineage.formats.tables.splits import SPLIT, split_in, split_order
from lineage.formats.tables.table import Table, batch_of, chunks, tidy
from lineage.model.columns import column_key

# Naming this column asks for every text file, wherever it lies, as a corpus must have them.
PATH = "path"
_NOTE = re.compile(r"(?i)(readme|licen[cs]e|copying|citation|changelog|_success)(\.\w+)?")
_LITTER = ("Thumbs.db", "desktop.ini", "__MACOSX", "__pycache__")
_TEXT_SUFFIX = re.compile(r"(\.(txt|text|md|rst|eml|[0-9]+|[0-9a-f]{16,}))?")
_NO_CLASS = ("unsup", "unsupervised", "unlabeled", "unlabelled")
_RECORDS = re.compile(rb'PAR1|\s*(\[\s*)?\{\s*"|__label__|-DOCSTART-')
_SAMPLED_FILES = 20


class _Text(NamedTuple):
    path: str
    split: str
    label: str


def holds_texts(folder: Path, options: ReadOptions) -> bool:
    """Whether this is a folder whose files are texts, and not tables of records."""
    is_of_tables = any(options.get(name) is not None for name in ("format", "header", "delimiter"))
    if is_of_tables or not folder.is_dir() or set(names(options.get("text"))) - {"text"}:
        return False
    texts, others = _files(folder)
    tables = [name for name in others if is_table(name) or name.endswith(".arrow")]
    if len(texts) == 1 and suffix_of(texts[0]) == ".md":
        return False  # a note about data that is not there
    # Beside the folders of the classes there may be an index.
    if not texts or (tables and max(map(_depth, tables)) >= max(map(_depth, texts))):
        return False
    sample = texts[:: len(texts) // _SAMPLED_FILES + 1]
    return sum(_holds_records(folder / name) for name in sample) * 2 < len(sample)


def is_table(name: str) -> bool:
    """Whether a file's name says that it holds records. A `.txt` file may hold either."""
    return bool(with_suffix(suffix := suffix_of(name))) and not _TEXT_SUFFIX.fullmatch(suffix)


def read_texts(source: Source, options: ReadOptions) -> Table:
    """A text's name is no id: classes share names, and a text may move to another class."""
    paths, others = _files(source.path)
    with_paths = PATH in map(column_key, column_options(options))
    texts = _placed(paths)
    if with_paths:
        others = [name for name in others if not is_table(name)]  # those are read as shards
    else:
        texts = _without_strays(texts)
    others += sorted(set(paths) - {text.path for text in texts})
    if not texts:
        raise InputError(f"{source.name} holds no text files")
    keys = [PATH if with_paths else "file", "text"]
    keys += ["label"] * any(text.label for text in texts)
    keys += [SPLIT] * (len({text.split for text in texts}) > 1)

    def records() -> Iterator[tuple[int, list[str]]]:
        for number, (path, split, label) in enumerate(texts, 1):
            with Source(source.path / path, source.encoding).text() as file:
                text = file.read().removesuffix("\n").removesuffix("\r")
            cells = {PATH: path, "file": path.rpartition("/")[2], "text": text, SPLIT: split}
            cells["label"] = "" if label.lower() in _NO_CLASS else label
            if text.strip():
                yield number, [cells[key] for key in keys]

    def batches() -> Iterator[pl.DataFrame]:
        for chunk in chunks(records(), lambda row: len(row[1][1])):
            yield tidy(batch_of(chunk, keys))

    left_out = f"Left out {counted(len(others), 'file')} in {source.name}: {listed(others)}."
    columns = {key: key for key in keys}
    return Table(source.name, columns, batches, "file", notes=(left_out,) if others else ())


def _files(folder: Path) -> tuple[list[str], list[str]]:
    """The paths in the folder of what may be texts, and of the other files that are not hidden."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}")

    def shown(entries: Sequence[str]) -> list[str]:
        return sorted(name for name in entries if name[0] != "." and name not in _LITTER)

    texts, others, seen = list[str](), list[str](), set[Path]()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        place = Path(parent).resolve()
        folders[:] = [] if place in seen else shown(folders)
        inside = Path(parent).relative_to(folder).as_posix()
        for name in () if place in seen else shown(files):
            is_text = _TEXT_SUFFIX.fullmatch(suffix_of(name)) and not _NOTE.fullmatch(name)
            (texts if is_text else others).append(name if inside == "." else f"{inside}/{name}")
        seen.add(place)
    return texts, others


def _depth(path: str) -> int:
    return path.count("/")


def _holds_records(path: Path) -> bool:
    """A whole split, JSON, Parquet, fastText's lines, or a table."""
    with Source(path).bytes() as stream:
        start = stream.read(1024).removeprefix(b"\xef\xbb\xbf")
    lines = start.decode(errors="replace").splitlines()[:3]
    keys = {column_key(name.strip('"')) for name in re.split(r"[\t,;]", "".join(lines[:1]))}
    is_header = bool(keys & usual_names.ALL) and all(re.fullmatch(r"\w{0,30}", k) for k in keys)
    has_tabs = len(lines) > 1 and all("\t" in line.strip() for line in lines)
    stem = unpacked(path).stem.lower()
    return is_header or has_tabs or split_in(stem) == stem or _RECORDS.match(start) is not None


def _placed(paths: Sequence[str]) -> list[_Text]:
    """Each text with the split and the class that its folders name."""
    folders = [PurePosixPath(path).parts[:-1] for path in paths]
    # An archive often unpacks to one folder around everything.
    while len({parts[:1] for parts in folders if parts}) == 1 and max(map(len, folders)) > 1:
        if split_in(next(filter(None, folders))[0]):
            break
        folders = [parts[1:] for parts in folders]
    splits = {parts[0]: split_in(parts[0]) or "" for parts in folders if parts}
    if not all(split or name.lower() in _NO_CLASS for name, split in splits.items()):
        return [_Text(path, "", "/".join(each)) for path, each in zip(paths, folders, strict=True)]
    texts = (
        _Text(path, (splits[parts[0]] or parts[0]) if parts else "", "/".join(parts[1:]))
        for path, parts in zip(paths, folders, strict=True)
    )
    return sorted(texts, key=lambda text: split_order(text.split))


def _without_strays(texts: Sequence[_Text]) -> list[_Text]:
    """What lies beside the folders of the classes or splits is a list or a note, not a row."""
    with_classes = {text.split for text in texts if text.label}
    has_splits = any(text.split for text in texts)
    return [
        text
        for text in texts
        if (text.label or text.split not in with_classes) and (text.split or not has_splits)
    ]
