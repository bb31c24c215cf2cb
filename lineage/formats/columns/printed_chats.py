"""Chats in a CSV file or a workbook, as JSON or as pandas and `datasets` print them there."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from lineage.formats.columns.known import Known
from lineage.formats.tables.table import Table
from lineage.model.structured import as_typed, is_json, turns_of, value_of

_NAME = re.compile(
    r"(messages|conversations?|dialog(ue)?|chat|chosen|rejected|prompt|completion)(_[ab])?"
)
_BEGINNING = r"""^\[\s*\{\s*['"]"""
# numpy puts no commas between a list's items.
_STRING_OR_GAP = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|\}\s+(?=\{)""")


def with_printed_chats(table: Table, known: Known) -> Table:
    """`table` with those columns structured, unless the store holds them as text."""
    has_types = table.layout or table.strings or table.structured
    is_plain = known.with_role("text") and not any(c.structured for c in known.columns)
    keys = [] if has_types or is_plain else list(filter(_NAME.fullmatch, table.columns))
    keys = [key for key in keys if (column := known.named(key)) is None or column.structured]
    first = next((batch for batch in table.batches() if batch.height), None) if keys else None
    keys = [key for key in keys if first is not None and _are_chats(first[key].drop_nulls())]
    if not keys:
        return table

    def batches() -> Iterator[pl.DataFrame]:
        for batch in table.batches():
            yield batch.with_columns(
                pl.Series(key, [cell and _as_json(cell) for cell in batch[key]], pl.String)
                for key in keys
            )

    return replace(table, batches=batches, structured=frozenset(keys))


def _are_chats(cells: pl.Series) -> bool:
    cells = cells.filter(cells != "[]")
    if cells.is_empty() or not cells.str.contains(_BEGINNING).all():
        return False
    return turns_of(value_of(_as_json(cells[0]))) is not None


def _as_json(cell: str) -> str:
    """A cell that is neither JSON nor Python stays as it is."""
    if is_json(cell) or not cell.startswith("["):
        return cell
    try:
        return as_typed(ast.literal_eval(_STRING_OR_GAP.sub(lambda m: m[1] or "},", cell)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell
