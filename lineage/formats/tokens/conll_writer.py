"""Writing CoNLL columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

import polars as pl

from lineage.formats.tokens.tags import UNTAGGED
from lineage.formats.tools.task_files import Dataset
from lineage.model.label_cells import list_in
from lineage.model.tagging import COMMENTS, DOCSTART, Tagging

# What would end a cell or a line.
_BREAKS = {" ": re.compile(r"[ \t\r\n]"), "\t": re.compile(r"[\t\r\n]")}


def write_conll(batches: Iterable[pl.DataFrame], file: BinaryIO, data: Dataset) -> None:
    """The batches have tokens and tags. A sentence without a label has `_` for each tag."""
    taggings = list(data.taggings.values())
    first = taggings[0]
    names = list(dict.fromkeys([*first.columns, *(each.tags for each in taggings)]))
    for batch in batches:
        kept = [name for name in names if name in batch.columns]
        lines = (line for row in batch.iter_rows(named=True) for line in _lines(row, kept, first))
        file.write("".join(f"{line}\n" for line in lines).encode())


def _lines(row: dict[str, Any], names: Sequence[str], tagging: Tagging) -> Iterator[str]:
    separator, tokens = tagging.separator, list_in(row[tagging.tokens]) or []
    for mark in (row.get(DOCSTART) or "").splitlines():
        yield from (mark, "")
    notes = row[COMMENTS].split("\n") if row.get(COMMENTS) else []
    yield from (note for note in notes if note.startswith("#"))
    notes = [note for note in notes if not note.startswith("#")]
    columns = [
        _cells(row[name], len(tokens), "\t" if name == tagging.tokens else separator)
        for name in names
    ]
    for token, cells in zip(tokens, zip(*columns, strict=True), strict=True):
        # CoNLL-U's contractions stand above their first word, and unsaid words below another.
        yield from notes and [note for note in notes if note.startswith(f"{cells[0]}-")]
        if token.strip() or token == " ":
            yield separator.join(cells)
        yield from notes and [note for note in notes if note.startswith(f"{cells[0]}.")]
    if tokens:
        yield ""


def _cells(cell: str | None, length: int, separator: str) -> list[str]:
    """A column that no longer has a value for each token, since an edit, says nothing."""
    values = list_in(cell or "") or []
    if len(values) != length:
        return [UNTAGGED] * length
    words = [str(value or UNTAGGED) for value in values]
    breaks = _BREAKS[separator]
    return [breaks.sub("_", word) for word in words] if breaks.search("".join(words)) else words
