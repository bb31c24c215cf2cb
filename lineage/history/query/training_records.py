"""Rows as the records that a trainer reads, which are those that were committed.

A trainer may refuse a key that it does not know, or a null. So a dataset of chats gets no id that
its files did not have, and each value has the type that it had there.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

import polars as pl

from lineage.formats.arrow.json_columns import as_json
from lineage.formats.tables.paths import path_in
from lineage.model.columns import Column, column_key
from lineage.model.records import CommitBody

Remembered = Mapping[str, Sequence[tuple[str, ...]]]


def is_for_training(version: CommitBody) -> bool:
    has_pairs = any(task.kind == "preference" for task in version.tasks)
    return has_pairs or any(c.structured for c in version.columns if c.role == "text")


def as_committed(
    batches: Iterator[pl.DataFrame], columns: Sequence[Column], known: Remembered, needs_id: bool
) -> Iterator[pl.DataFrame]:
    """`batches` have every cell as text. `known` is the store's `column_names`."""
    numbers, strings = (
        {k for keys in known.get(t, ()) for k in keys} for t in ("numbers", "strings")
    )
    counted = {column.key for column in columns if column.value_type != "text"}
    numeric = numbers | (counted - strings)
    id_name = "id" if needs_id else _own_id(known, {column.key for column in columns})
    for rows in batches:
        rows = as_json(rows, [name for name in rows.columns if column_key(name) in numeric])
        yield rows.rename({"id": id_name}) if id_name else rows.drop("id")


def _own_id(known: Remembered, keys: Collection[str]) -> str | None:
    """What the files called the id, unless they had none, or another column holds it."""
    match known.get("id", ()):
        case []:
            return None
        case [*_, (name,)] if name not in keys:
            return None if path_in(name, keys) else name
    return "id"
