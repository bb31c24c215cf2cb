"""Columns that are reached by a path into another's JSON, such as `metadata.id`."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from lineage.formats.tables.table import Table
from lineage.model.columns import column_key
from lineage.model.structured import cells_of_values, text_cells, value_of


def path_in(name: str, keys: Collection[str]) -> tuple[str, list[str]] | None:
    """The column that a path starts in, and its steps from there. A real column is no path."""
    if column_key(name) in keys:
        return None
    steps = re.sub(r"\[(-?[0-9]+)\]", r".\1", name.strip()).split(".")
    starts = ((column_key(".".join(steps[:n])), steps[n:]) for n in range(len(steps) - 1, 0, -1))
    return next((start for start in starts if start[0] in keys), None)


def at_path(value: Any, steps: Sequence[str], remove: bool = False) -> Any:
    """What a value holds at a path, or None.

    In a list, a number picks an item, and a name is looked up in every item.
    """
    if not steps:
        return value
    if isinstance(value, list):
        if not re.fullmatch("-?[0-9]+", steps[0]):
            found = [at_path(item, steps, remove) for item in value]
            return found if any(each is not None for each in found) else None
        is_there = -len(value) <= (place := int(steps[0])) < len(value)
        return at_path(value[place], steps[1:], remove) if is_there else None
    for count in range(len(steps), 0, -1) if isinstance(value, dict) else ():
        if (key := _key_in(value, ".".join(steps[:count]))) is not None:
            if remove and count == len(steps):
                return value.pop(key)
            return at_path(value[key], steps[count:], remove)
    return None


def cells_at(cells: pl.Series, steps: Sequence[str]) -> pl.Series:
    """What each of these cells holds at a path, as text."""
    return text_cells(cells_of_values([cell and at_path(value_of(cell), steps) for cell in cells]))


def _key_in(fields: Mapping[str, Any], name: str) -> str | None:
    if name in fields:
        return name
    return next((key for key in fields if column_key(key) == column_key(name)), None)


def with_paths(table: Table, names: Iterable[str], moved: Collection[str] = ()) -> Table:
    """`table` with a column for each of `names` that is a path to something.

    What is `moved` leaves the column that held it, as a label must: a copy would go stale there.
    """
    for name in names:
        if path := path_in(name, table.columns):
            table = _with_path(table, name, *path, remove=name in moved)
    return table


def _with_path(table: Table, name: str, parent: str, steps: list[str], remove: bool) -> Table:
    key, kinds, is_parent_left = column_key(name), set[type](), not remove

    def split(batch: pl.DataFrame) -> tuple[list[Any], list[Any]]:
        values = [cell and value_of(cell) for cell in batch[parent]]
        return values, [at_path(value, steps, remove) for value in values]

    for values, found in map(split, table.batches()):
        kinds |= {type(each) for each in found if each is not None}
        is_parent_left = is_parent_left or any(value not in (None, {}) for value in values)
    if not kinds:
        return table
    is_structured = not kinds.isdisjoint((list, dict, bool))
    columns: dict[str, str] = {}
    for other, title in table.columns.items():
        columns |= {other: title} if other != parent or is_parent_left else {}
        columns |= {key: name.strip()} if other == parent else {}

    def batches() -> Iterator[pl.DataFrame]:
        for batch in table.batches():
            values, found = split(batch)
            cells = [_cells(key, found, is_structured)]
            if remove:
                cells.append(_cells(parent, values, parent in table.structured))
            yield batch.with_columns(cells).drop([] if is_parent_left else [parent])

    structured = table.structured | ({key} if is_structured else set())
    return replace(table, columns=columns, batches=batches, structured=structured & set(columns))


def _cells(key: str, values: Sequence[Any], is_structured: bool) -> pl.Series:
    cells = cells_of_values(values).alias(key)
    return cells if is_structured else text_cells(cells)
