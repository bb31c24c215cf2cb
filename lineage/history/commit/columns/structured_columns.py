"""Decide which of the columns that a commit fills are structured."""

from collections.abc import Sequence
from dataclasses import replace
from operator import and_, or_

from lineage.errors import quoted
from lineage.formats.columns.roles import Roles
from lineage.formats.columns.shapes import go_together
from lineage.formats.tables.table import Table
from lineage.history.read.timeline import Timeline, reading_store
from lineage.model.columns import Column
from lineage.model.structured import holds_json
from lineage.store.commits import CELL_TABLES

_JOINED = {"numbers": or_, "strings": or_, "blanks": and_, "nulls": and_}


def mark_structured(files: Sequence[tuple[Table, Roles]], timeline: Timeline) -> None:
    """A column becomes structured once any file has structures in it, if no stored cell minds."""
    stored = {(column.role, column.key): column for column in timeline.head.columns}
    marked = set()
    for table, roles in files:
        for key, column in roles.columns.items():
            old = stored.get((column.role, column.key))
            if column.role == "label" and key in table.structured and not column.structured:
                is_marked = not (old and old.filled) and _are_booleans(table, key)
            elif key in table.structured and old and not old.structured:
                is_marked = not _has_json_text(old, timeline)
                if not is_marked:
                    roles.notes.append(
                        f"{quoted(old.name)} stays a column of text, as it has JSON stored as text."
                    )
            else:
                is_marked = column.structured or key in table.structured
            if is_marked:
                marked.add(column.key)
    for _, roles in files:
        roles.columns = {
            key: replace(column, structured=column.key in marked)
            for key, column in roles.columns.items()
        }


def remembered_types(files: Sequence[tuple[Table, Roles]]) -> dict[str, tuple[str, ...]]:
    """Of files for a trainer, what JSON says and cells do not, so that an export can say it again.

    The names are those of `Table`. `blanks` and `nulls` must hold for every file with types.
    """
    found: dict[str, set[str]] = {}
    for table, roles in files:
        texts = [roles.columns[key] for key in roles.keys("text")]
        has_types = table.strings or table.numbers or table.structured
        is_chat = any(column.structured for column in texts)
        if has_types and (table.kinds or is_chat or go_together(table.columns)):
            filled = {key: column.key for key, column in roles.columns.items()}
            filled |= {roles.id[0]: "id"} if len(roles.id) == 1 and not roles.id_prefix else {}
            for name, joined in _JOINED.items():
                keys = {filled[key] for key in getattr(table, name) if key in filled}
                found[name] = joined(found.get(name, keys), keys)
    return {name: tuple(sorted(keys)) for name, keys in found.items()}


def _are_booleans(table: Table, key: str) -> bool:
    return all(batch[key].is_in(["true", "false"]).all() for batch in table.batches())


def _has_json_text(column: Column, timeline: Timeline) -> bool:
    """Whether the mark would change the meaning of a cell, in any version."""
    table = next(table for table, role in CELL_TABLES.items() if role == column.role)
    with reading_store():
        batches = timeline.scan(table, [column.key]).select(column.key).collect_batches()
        return any(holds_json(batch.to_series()) for batch in batches)
