"""Choosing the reader for a file or table."""

import os
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import polars as pl

from lineage.errors import InputError, UsageError, advice, quoted
from lineage.formats.arrow.frames import read_frame
from lineage.formats.files.source import Source
from lineage.formats.huggingface.in_memory import is_dataset, read_dataset
from lineage.formats.json.folder import JsonFolder, numbered_files
from lineage.formats.options import ReadOptions, column_options, names
from lineage.formats.registry import FORMATS, Tool, format_names, with_suffix
from lineage.formats.tables.layout import ANSWER_KIND, BEGUN
from lineage.formats.tables.paths import with_paths
from lineage.formats.tables.table import Table, within_limits
from lineage.formats.tables.usual_names import QUESTIONS
from lineage.formats.text_folder import holds_texts, read_texts
from lineage.formats.tokens.reading import read_tagged
from lineage.formats.tools import read_export
from lineage.formats.tools.content import Content
from lineage.formats.tools.signatures import field_of_answers
from lineage.formats.tools.squad import by_question
from lineage.model.columns import LINE, column_key
from lineage.model.tagging import Tagging


def opened(data: Any, options: ReadOptions) -> Any:
    """A path as a `Source`; anything else as it is."""
    return Source(data, options.get("encoding")) if isinstance(data, str | os.PathLike) else data


def open_table(data: Any, options: ReadOptions) -> tuple[Table, Source | None]:
    """A path, or a polars, pandas or Arrow table, ready to be read.

    A labelling tool's export gives each row once, with its first answer.
    """
    table, content = _open(data, options, (), ())
    return replace(table, batches=lambda: _each_row_once(table)), content.source


def open_answers(
    data: Any,
    options: ReadOptions,
    own_columns: Collection[str] = (),
    taggings: Sequence[Tagging] | None = (),
) -> tuple[Table, Source | None]:
    """As `open_table`, but a labelling tool's export gives a line for each answer.

    A file with none but `own_columns`, the keys of a store's, is not taken for a tool's export.
    `taggings` are the store's, or None if lists of tokens are to stay as they are.
    """
    table, content = _open(data, options, own_columns, taggings)
    if table.layout is None and not table.taggings:
        _refuse_unread_answers(content, options, own_columns)
    return table, content.source


def _refuse_unread_answers(
    content: Content, options: ReadOptions, own_columns: Collection[str]
) -> None:
    """A file whose only labels are in a shape that no reader knows must not pass for unlabelled."""
    has_labels = options.get("label") or options.get("vote_columns")
    if has_labels or QUESTIONS & content.table.columns.keys() or _is_plain(options.get("format")):
        return
    spoken_for = {*own_columns, *map(column_key, column_options(options))}
    if (name := field_of_answers(content)) and column_key(name) not in spoken_for:
        raise InputError(
            f"{content.name} holds answers in {quoted(name)}, but not as any known tool exports "
            "them, so none would be stored",
            advice(
                "Give one line an answer, with the columns id, annotator and label.",
                "To commit the rows without these answers, "
                "pass {--attribute} {name} or {--ignore} {name}.",
                name=shlex.quote(name),
            ),
        )


def _open(
    data: Any,
    options: ReadOptions,
    own_columns: Collection[str],
    taggings: Sequence[Tagging] | None,
) -> tuple[Table, Content]:
    named = (options.get("format") or "").lower().replace("_", "-") or None
    if named is not None and named not in FORMATS:
        raise UsageError(f"there is no format {quoted(options.get('format'))}", _choices())
    content = _content(opened(data, options), options, named)
    table = _flattened(content, options, named, own_columns, taggings)
    moved = [*names(options.get("label")), *names(options.get("ignore"))]
    whole = with_paths(table, column_options(options), moved)

    def batches() -> Iterator[pl.DataFrame]:
        with content.source.unchanged() if content.source else nullcontext():
            yield from within_limits(whole)

    return replace(whole, batches=batches), content


def _content(source: Any, options: ReadOptions, named: str | None) -> Content:
    """The records of a file, a folder or a table in memory, as they stand there."""
    if not isinstance(source, Source):
        return Content(read_dataset(source) if is_dataset(source) else read_frame(source), None)
    if holds_texts(source.path, options):
        return Content(read_texts(source, options), source)
    if not _is_folder(named) and source.path.is_dir() and numbered_files(source.path):
        return Content(JsonFolder(source), source)
    read = FORMATS[file_format(source, named, _is_table(options))].read
    assert read is not None
    return Content(read(source, options), source)


def _flattened(
    content: Content,
    options: ReadOptions,
    named: str | None,
    own_columns: Collection[str],
    taggings: Sequence[Tagging] | None,
) -> Table:
    """Tagged tokens, a tool's answers or SQuAD's questions as plain columns. A file has but one."""
    may_be_tagged = taggings is not None and not (named and FORMATS[named].tool)
    if may_be_tagged and (tagged := read_tagged(content, options, taggings or ())):
        return tagged
    if (tool := _tool_of(content, named, own_columns)) is None:
        return by_question(content.table, {*own_columns, *map(column_key, column_options(options))})
    source = content.source
    if _is_plain(named) and (source is None or with_suffix(source.suffix) or tool.common_columns):
        # Naming a format that needs no naming is how a user says that the file is no export.
        # On a pipe, that is needed only where the tool's columns are common.
        message = advice(
            "{file} looks like an export of {tool}, "
            "but is read as a plain table, as {--format} says.",
            file=content.name,
            tool=tool.title,
        )
        return replace(content.table, notes=(*content.notes, message))
    return read_export(tool.title, tool.read, content, options)


def _tool_of(content: Content, named: str | None, own_columns: Collection[str]) -> Tool | None:
    """Most exports show in their first records. Any other file is read whole in any case."""
    if named and (tool := FORMATS[named].tool):
        if not tool.recognises(content):
            content.widen()
        return tool
    while True:
        found = (f.tool for f in FORMATS.values() if f.tool and f.tool.recognises(content))
        tool = None if content.has_only(own_columns) else next(found, None)
        if tool or not content.widen():
            return tool


def file_format(source: Source, named: str | None, is_table: bool = False) -> str:
    """`is_table` says that the file has rows and cells, whatever its lines look like."""
    if source.path.is_dir():
        return named if named and _is_folder(named) else format_names(lambda f: f.folder)[0]
    if _is_folder(named):
        raise InputError(f"{source.name} is not a folder", "Name the dataset's folder.")
    name = named if named in format_names(lambda f: f.read) else with_suffix(source.suffix)
    may_be_any = not (named or is_table) and (name is None or name in ("csv", "tsv"))
    seen = format_names(lambda f: may_be_any and f.recognises and f.recognises(source))
    if name := next(iter(seen), name):
        return name
    if source.suffix == ".zip":
        raise InputError(f"{source.name} is an archive", "Unpack it, and name the files in it.")
    if source.suffix and named is None and not shows_its_format(source):
        raise InputError(f"the name {quoted(source.name)} does not tell its format", _choices())
    with source.bytes() as stream:
        start = stream.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip()
    return next(iter(format_names(lambda f: start.startswith(f.beginnings))), "csv")


def shows_its_format(source: Source) -> bool:
    """Whether a file is JSON Lines or Parquet beyond doubt, even if it is named `part.jsonl.00`."""
    with source.bytes() as stream:
        start = stream.read(1 << 22)
    return re.match(rb'PAR1|(\xef\xbb\xbf)?\s*\{ ?".*\}\s*\n\{', start) is not None


def _is_table(options: ReadOptions) -> bool:
    return options.get("header") is not None or options.get("delimiter") is not None


def _is_plain(name: str | None) -> bool:
    return name in format_names(lambda f: f.plain)


def _is_folder(name: str | None) -> bool:
    return name in format_names(lambda f: f.folder)


def _choices() -> str:
    return advice("Pass {--format} with one of: {names}.", names=", ".join(FORMATS))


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
