"""Refuse an object that has a key twice, where a quick decoder has kept only the last value."""

import json
from collections.abc import Sequence
from typing import Any

import polars as pl

from lineage.errors import InputError
from lineage.formats.json.values import RepeatedKeyError, without_repeats
from lineage.formats.tables.table import Table
from lineage.model.columns import LINE
from lineage.model.structured import canonical_cells, may_lack_keys

# Few enough to stay in the processor's cache.
_LINES_AT_ONCE = 32


def require_whole_lines(lines: Sequence[bytes], values: list[Any], name: str, first: int) -> None:
    """`values` were decoded from the `lines` of the file `name`, which begin at line `first`."""
    for start in range(0, len(lines), _LINES_AT_ONCE):
        some = lines[start : start + _LINES_AT_ONCE]
        # A bare list of turns has gained a key, which could make up for a lost one.
        has_bare = any(line.lstrip().startswith(b"[") for line in some)
        if has_bare or may_lack_keys(values[start : start + len(some)], b"".join(some)):
            for number, line in enumerate(some, first + start):
                _require_distinct(line, f"{name}, line {number}")


def stored_cells(batch: pl.DataFrame, key: str, table: Table) -> pl.Series:
    """`canonical_cells` of a column. A key that was dropped has taken its colon along."""
    given, stored = batch[key], canonical_cells(batch[key])
    colons = given.str.count_matches(":", literal=True)
    is_doubtful = colons != stored.str.count_matches(":", literal=True)
    is_doubtful |= given.str.contains(r"\u003", literal=True)
    for line, cell in batch.filter(is_doubtful).select(LINE, key).iter_rows():
        _require_distinct(cell, table.place(line))
    return stored


def _require_distinct(text: str | bytes, place: str) -> None:
    try:
        json.loads(text, object_pairs_hook=without_repeats, parse_int=str)
    except RepeatedKeyError as error:
        raise InputError(f"{place}: {error}") from None
    except (ValueError, RecursionError):
        pass  # what is no JSON was not decoded either
