"""Choosing the reader for a file or table."""

import os
import shlex
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from lineage.errors import InputError, UsageError, quoted
from lineage.formats.arrow.frames import read_frame
from lineage.formats.csv.reader import read_csv, read_tsv
from lineage.formats.files.source import Source
from lineage.formats.json.folder import JsonFolder, numbered_files
from lineage.formats.json.values import JsonFile
from lineage.formats.options import ReadOptions, column_options
from lineage.formats.tables.layout import ANSWER_KIND, BEGUN
from lineage.formats.tables.table import Table, within_limits
from lineage.formats.tables.usual_names import QUESTIONS
from lineage.formats.tools import TOOLS, read_export, recognised
from lineage.formats.tools.content import Content
from lineage.formats.tools.signatures import field_of_answers
from lineage.model.columns import LINE, column_key
from lineage.model.spreadsheets import WORKBOOK_SUFFIXES


def _read_parquet(source: Source, options: ReadOptions) -> Table:
    from lineage.formats.arrow.parquet import read_parquet

    return read_parquet(source, options)


def _read_xlsx(source: Source, options: ReadOptions) -> Table:
    from lineage.formats.xlsx.reader import read_xlsx

    return read_xlsx(source, options)


def _read_huggingface(source: Source, options: ReadOptions) -> Table:
    from lineage.formats.huggingface.reader import read_huggingface

    return read_huggingface(source, options)


READERS: dict[str, Callable[[Source, ReadOptions], Table | JsonFile]] = {
    "csv": read_csv,
    "tsv": read_tsv,
    "json": lambda source, _: JsonFile(source),
    "jsonl": lambda source, _: JsonFile(source),
    "parquet": _read_parquet,
    "xlsx": _read_xlsx,
    "huggingface": _read_huggingface,
}
SUFFIXES = {f".{name}": name for name in ("csv", "tsv", "json", "jsonl", "parquet")} | {
    ".ndjson": "jsonl",
    ".manifest": "jsonl",
    ".pq": "parquet",
    ".tab": "tsv",
    ".txt": "csv",
    **dict.fromkeys(WORKBOOK_SUFFIXES, "xlsx"),
}
_PLAIN = ("csv", "tsv", "json", "jsonl", "parquet")
_BEGINNINGS = {b"{": "json", b"[": "json", b"PAR1": "parquet", b"PK\x03\x04": "xlsx"}
_CHOICES = f"Pass --format with one of: {', '.join([*READERS, *TOOLS])}."


def opened(data: Any, options: ReadOptions) -> Any:
    """A path as a `Source`; anything else as it is."""
    return Source(data, options.get("encoding")) if isinstance(data, str | os.PathLike) else data


def open_table(data: Any, options: ReadOptions) -> tuple[Table, Source | None]:
    """A path, or a polars, pandas or Arrow table, ready to be read.

    A labelling tool's export gives each row once, with its first answer.
    """
    table, content = _open(data, options, ())
    return replace(table, batches=lambda: _each_row_once(table)), content.source


def open_answers(
    data: Any, options: ReadOptions, own_columns: Collection[str] = ()
) -> tuple[Table, Source | None]:
    """As `open_table`, but a labelling tool's export gives a line for each answer.

    A file with none but `own_columns`, the keys of a store's, is not taken for a tool's export.
    """
    table, content = _open(data, options, own_columns)
    if table.layout is None:
        _refuse_unread_answers(content, options, own_columns)
    return table, content.source


def _refuse_unread_answers(
    content: Content, options: ReadOptions, own_columns: Collection[str]
) -> None:
    """A file whose only labels are in a shape that no reader knows must not pass for unlabelled."""
    has_labels = options.get("label") or options.get("vote_columns")
    if has_labels or QUESTIONS & content.table.columns.keys() or options.get("format") in _PLAIN:
        return
    spoken_for = {*own_columns, *map(column_key, column_options(options))}
    if (name := field_of_answers(content)) and column_key(name) not in spoken_for:
        option = shlex.quote(name)
        raise InputError(
            f"{content.name} holds answers in {quoted(name)}, but not as any known tool exports "
            "them, so none would be stored",
            "Give one line an answer, with the columns id, annotator and label. To commit the "
            f"rows without these answers, pass --attribute {option} or --ignore {option}.",
        )


def _open(data: Any, options: ReadOptions, own_columns: Collection[str]) -> tuple[Table, Content]:
    named = (options.get("format") or "").lower().replace("_", "-") or None
    if named is not None and named not in READERS and named not in TOOLS:
        raise UsageError(f"there is no format {quoted(options.get('format'))}", _CHOICES)
    given = opened(data, options)
    source = given if isinstance(given, Source) else None
    if source is None:
        content = Content(read_frame(given), None)
    elif named != "huggingface" and source.path.is_dir() and numbered_files(source.path):
        content = Content(JsonFolder(source), source)
    else:
        content = Content(READERS[file_format(source, named)](source, options), source)
    tool = _tool_of(content, named, own_columns)
    if tool is None:
        table = content.table
    elif named in _PLAIN and (source is None or source.suffix in SUFFIXES or tool == "doccano"):
        # Naming a format that needs no naming is how a user says that the file is no export.
        # Only doccano's columns are common enough for that to be needed on a pipe.
        doubt = f"{content.name} looks like an export of {TOOLS[tool].title}, "
        doubt += "but is read as a plain table, as --format says."
        table = replace(content.table, notes=(*content.notes, doubt))
    else:
        table = read_export(tool, content, options)
    return replace(table, batches=lambda: within_limits(table)), content


def _tool_of(content: Content, named: str | None, own_columns: Collection[str]) -> str | None:
    """Most exports show in their first records. Any other file is read whole in any case."""
    if named in TOOLS:
        if not TOOLS[named].recognises(content):
            content.widen()
        return named
    while True:
        tool = None if content.has_only(own_columns) else recognised(content)
        if tool or not content.widen():
            return tool


def file_format(source: Source, named: str | None) -> str:
    if source.path.is_dir():
        return "huggingface"
    if named == "huggingface":
        raise InputError(f"{source.name} is not a folder", "Name the dataset's folder.")
    if name := named if named in READERS else SUFFIXES.get(source.suffix):
        return name
    if source.suffix == ".zip":
        raise InputError(f"{source.name} is an archive", "Unpack it, and name the files in it.")
    if source.suffix and named is None:
        raise InputError(f"the name {quoted(source.name)} does not tell its format", _CHOICES)
    with source.bytes() as stream:
        start = stream.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((name for mark, name in _BEGINNINGS.items() if start.startswith(mark)), "csv")


def _each_row_once(table: Table) -> Iterator[pl.DataFrame]:
    if (layout := table.layout) is None:
        yield from table.batches()
        return
    of_answer = {*layout.questions, *layout.comments, layout.annotator, layout.time}
    row = pl.struct(key for key in table.columns if key not in of_answer).hash()
    answered = pl.any_horizontal(False, *(pl.col(key).is_not_null() for key in layout.questions))
    seen = pl.Series(dtype=pl.UInt64)
    for batch in table.batches():
        best_first = batch.sort(pl.col(ANSWER_KIND).is_not_null() | ~answered, LINE)
        new = best_first.filter(row.is_first_distinct(), ~row.is_in(seen.implode()))
        seen = pl.concat([seen, new.select(row).to_series()])
        yield new.sort(LINE).drop(ANSWER_KIND, BEGUN)
