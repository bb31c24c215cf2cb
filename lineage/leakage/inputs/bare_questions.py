"""MMLU's CSV files, which have no header: a question, four choices and the answer's letter."""

import csv
from dataclasses import replace
from itertools import islice

from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions, column_options
from lineage.formats.readers import open_table
from lineage.formats.tables.table import Table

_NAMES = {"question": "question", "a": "A", "b": "B", "c": "C", "d": "D", "answer": "answer"}
_CHARACTERS_SEEN, _ROWS_SEEN = 50_000, 20


def bare_questions(source: Source, options: ReadOptions) -> Table | None:
    """The file with names for its columns, if it has that shape and no option says otherwise."""
    if source.suffix != ".csv" or options.get("header") or list(column_options(options)):
        return None
    with source.text() as text:
        start = text.read(_CHARACTERS_SEEN)
    rows = list(islice(filter(None, csv.reader(start.splitlines())), _ROWS_SEEN + 1))
    rows = rows[:-1] or rows  # the last may be cut off
    has_shape = all(len(row) == len(_NAMES) and row[-1] in ("A", "B", "C", "D") for row in rows)
    if not has_shape or 2 * sum(" " in row[0] or not row[0].isascii() for row in rows) <= len(rows):
        return None
    table = open_table(source, {**options, "header": False, "delimiter": ","})[0]
    keys = dict(zip(table.columns, _NAMES, strict=True))
    return replace(
        table, columns=dict(_NAMES), batches=lambda: (b.rename(keys) for b in table.batches())
    )
