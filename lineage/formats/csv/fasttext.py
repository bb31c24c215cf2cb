"""fastText's files, in which each line is `__label__a __label__b` and then its text."""

import json
import re
from collections.abc import Iterator
from functools import cache

import polars as pl

from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions
from lineage.formats.tables.table import Table, batch_of, chunks, tidy

_PREFIX = "__label__"
_LABELS = re.compile(rf"(?:{_PREFIX}[^\s,;]+(?:\s+|$))*")
_COLUMNS = {"text": "text", "label": "label"}


def is_fasttext(source: Source) -> bool:
    with source.bytes() as stream:
        start = stream.read(1000).decode(source.encoding, "replace").removeprefix("\ufeff")
    return source.suffix != ".csv" and bool(_split(start)[0])


def read_fasttext(source: Source, options: ReadOptions) -> Table:
    @cache
    def has_sets() -> bool:
        with source.text() as text:
            return any(len(_split(line)[0]) > 1 for line in text)

    def records() -> Iterator[tuple[int, list[str]]]:
        with source.text() as text:
            for number, line in enumerate(text, 1):
                labels, words = _split(line)
                is_set = labels and has_sets()
                yield number, [words, json.dumps(labels) if is_set else "".join(labels)]

    def batches() -> Iterator[pl.DataFrame]:
        for chunk in chunks(records(), lambda row: len(row[1][0])):
            yield tidy(batch_of(chunk, list(_COLUMNS)))

    return Table(source.name, dict(_COLUMNS), batches)


def _split(line: str) -> tuple[list[str], str]:
    end = match.end() if (match := _LABELS.match(line)) else 0
    return [each.removeprefix(_PREFIX) for each in line[:end].split()], line[end:].rstrip("\r\n")
