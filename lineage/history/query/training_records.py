"""Rows as the records that a trainer reads, which are those that were committed.

A trainer may refuse a key that it does not know, or a null. So a dataset of chats gets no id that
its files did not have, and each value has the type that it had there.
"""

from collections.abc import Collection, Mapping, Sequence

import polars as pl

from lineage.formats.arrow.json_columns import as_json
from lineage.formats.columns.shapes import go_together
from lineage.formats.records.lines import DERIVED_ID_PATTERN
from lineage.formats.tables.paths import path_in
from lineage.formats.tables.writing import JSON, json_text
from lineage.history.query.transforms import Transform, each_batch
from lineage.model.columns import Column, column_key
from lineage.store.commits import Commit

Remembered = Mapping[str, Sequence[tuple[str, ...]]]


def is_for_training(commit: Commit) -> bool:
    """Chats and preferences are, and so is a dataset that began as instructions with types."""
    version = commit.body
    if go_together(commit.line[0].body.column_names.get("blanks", ())):
        return True
    has_pairs = any(task.kind == "preference" for task in version.tasks)
    return has_pairs or any(c.structured for c in version.columns if c.role == "text")


def as_committed(columns: Sequence[Column], known: Remembered, needs_id: bool) -> Transform:
    """For batches that have every cell as text. `known` is the store's `column_names`."""
    numbers, strings = (
        {k for keys in known.get(t, ()) for k in keys} for t in ("numbers", "strings")
    )
    counted = {column.key for column in columns if column.value_type != "text"}
    numeric = numbers | (counted - strings)
    id_name = "id" if needs_id else _own_id(known, {column.key for column in columns})
    nulls = _always(known, "nulls", "blanks", columns)

    def records(rows: pl.DataFrame) -> pl.DataFrame:
        if not needs_id:  # an edited export brings the ids that rows got from their texts
            rows = rows.with_columns(
                pl.when(~pl.col("id").str.contains(DERIVED_ID_PATTERN)).then("id")
            )
        rows = as_json(rows, [name for name in rows.columns if column_key(name) in numeric])
        for name in (name for name in rows.columns if name in nulls):
            cells = rows[name].ext.storage() if rows.schema[name] == JSON else json_text(rows[name])
            rows = rows.with_columns(cells.fill_null("null").ext.to(JSON))
        return rows.rename({"id": id_name}) if id_name else rows.drop("id")

    return each_batch(records)


def blanks_of(columns: Sequence[Column], known: Remembered) -> list[pl.Expr]:
    """What gives `""` back where the files had it, as a template would print a null as `None`."""
    strings = {key for keys in known.get("strings", ()) for key in keys}
    texts = [column for column in columns if column.key in strings]
    names = _always(known, "blanks", "nulls", texts)
    return [pl.col(name).cast(pl.String).fill_null("") for name in names]


def _always(known: Remembered, kind: str, other: str, columns: Sequence[Column]) -> list[str]:
    """The columns that had empty cells, all of one kind."""
    keys = _in_every(known.get(kind, ())) - _in_every(known.get(other, ()))
    return [column.name for column in columns if column.role != "label" and column.key in keys]


def _in_every(groups: Sequence[tuple[str, ...]]) -> set[str]:
    return set(groups[0]).intersection(*groups) if groups else set()


def _own_id(known: Remembered, keys: Collection[str]) -> str | None:
    """What the files called the id, unless they had none, or another column holds it."""
    match known.get("id", ()):
        case []:
            return None
        case [*_, (name,)] if name not in keys:
            return None if path_in(name, keys) else name
    return "id"
