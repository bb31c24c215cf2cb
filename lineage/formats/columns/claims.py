"""Track which role has claimed each column of a file, and which store column it fills."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl

from lineage.errors import Flag, InputError, UsageError, advice, listed, quoted
from lineage.formats.columns.known import Known
from lineage.formats.options import Names, names
from lineage.formats.tables.table import Table
from lineage.model.columns import LINE, Column, Role, column_key
from lineage.model.wide import by_column

SAMPLED_ROWS = 2000


def key_of(table: Table, name: str) -> str | None:
    """The column that an option means, if the table has it."""
    key = column_key(name)
    if key not in table.columns and table.layout:
        key = table.layout.aliases.get(key, key)
    return key if key in table.columns else None


def its_columns(table: Table) -> str:
    return f"Its columns are {listed((n or key for key, n in table.columns.items()), most=20)}."


def no_column(table: Table, name: str, way_out: str = "") -> InputError:
    hint = advice(
        "{columns}", "{way_out}" * bool(way_out), columns=its_columns(table), way_out=way_out
    )
    return InputError(f"{table.name} has no column {quoted(name)}", hint)


def is_numbered(table: Table, key: str) -> bool:
    """Whether a column is known only by its place, in a file without a header."""
    return not table.columns[key] and key.isdigit()


class Claims:
    """`free` holds the keys that no role has taken, and `placed` the store column of each key."""

    def __init__(self, table: Table, known: Known) -> None:
        self.table, self.known = table, known
        self.free = dict(table.columns)
        self.placed: dict[str, Column] = {}
        self.id_prefix: str | None = None
        # The columns whose text was recognised as JSON, as a chat's is in a CSV file.
        self.json_text: set[str] = set()
        # Whether the records are a trainer's, which looks for each column by its name.
        self.is_for_training = False

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The first rows, trimmed, and their `LINE`."""
        keys = list(self.table.columns)
        rows = next((batch for batch in self.table.batches() if batch.height), None)
        if rows is None:
            return pl.DataFrame(schema={LINE: pl.Int64} | dict.fromkeys(keys, pl.String))
        rows = rows.head(SAMPLED_ROWS)
        cells = [rows[key] for key in keys]
        trimmed = by_column(cells, lambda each: each.str.strip_chars().replace("", None))
        return pl.DataFrame([rows[LINE], *trimmed])

    def name(self, key: str) -> str:
        """What the store would call a column."""
        return f"column_{key}" if is_numbered(self.table, key) else self.table.columns[key] or key

    def take(self, keys: Iterable[str | None]) -> list[str]:
        """Those of `keys` that are still free."""
        return [key for key in list(keys) if key and self.free.pop(key, None) is not None]

    def given(self, value: Names | None) -> list[str]:
        """The columns that an option names."""
        keys = []
        for name in names(value):
            if (key := key_of(self.table, name)) is None:
                raise no_column(self.table, name)
            if key not in self.free:
                raise UsageError(f"the column {quoted(name)} is given two roles")
            keys += self.take([key])
        return keys

    def remembered(self, target: str) -> list[str]:
        """The columns that last filled `target`, unless the store has since got its own."""
        earlier = self.known.column_names.get(target, ())
        return self.take(next((k for k in earlier if len(self.unknown(k)) == len(k)), ()))

    def unknown(self, keys: Iterable[str]) -> list[str]:
        """Those of `keys` that are free and that the store has no column for."""
        free = (key for key in keys if key in self.free)
        return [key for key in free if self.known.named(column_key(self.name(key))) is None]

    def usual(self, tiers: Sequence[Sequence[str]], what: str) -> list[str]:
        found = next(filter(None, map(self.unknown, tiers)), [])
        self.refuse_several(found, what)
        return self.take(found)

    def refuse_several(self, keys: Sequence[str], what: str) -> None:
        if len(keys) > 1:
            raise InputError(
                f"{self.table.name} has more than one column that may be the {what}: "
                f"{listed(self.table.columns[key] or key for key in keys)}",
                advice(
                    "Say which with {it}.",
                    "Repeat it for a pair." * (what == "text"),
                    "Repeat it for several tasks." * (what == "label"),
                    it=Flag(f"--{what}"),
                ),
            )

    def has(self, role: Role) -> bool:
        return any(column.role == role for column in self.placed.values())

    def match_known(self, role: Role, by_earlier_names: bool) -> None:
        """Place the store's columns, by their own names or those they were last read from."""
        for column in self.known.with_role(role):
            if any(column.key == placed.key for placed in self.placed.values()):
                continue
            keys = []
            if by_earlier_names and (
                self.known.set_aside(column.key) or column.key not in self.free
            ):
                keys = self.remembered(f"{role}:{column.key}")
            self.placed |= dict.fromkeys(keys or self.take([column.key]), column)

    def place(self, keys: Sequence[str], role: Role, keep_names: bool = False) -> None:
        """A lone text or label column is renamed `text` or `label`; others keep their names."""
        keep_names = keep_names or len(keys) > 1 or self.has(role)
        for key in keys:
            if keep_names or self._stays_apart(key, role):
                self.placed[key] = self._column(key, self.name(key), role)
            else:
                self.placed[key] = self.lone(key, role)

    def holds_json(self, key: str) -> bool:
        return key in self.table.structured or key in self.json_text

    def _column(self, key: str, name: str, role: Role) -> Column:
        """The store's column of this name, or a new one that is structured if the file's is."""
        column = self.known.column(name, role)
        is_new = role != "label" and column != self.known.named(column.key)
        return replace(column, structured=self.holds_json(key)) if is_new else column

    def _stays_apart(self, key: str, role: Role) -> bool:
        """Whether a lone column keeps its name: the store knows it, or another in this file.

        So does a first text that is structured, as trainers look for `messages` by name.
        """
        same_role = [column.key for column in self.known.with_role(role)]
        if role == "text" and not same_role and self.holds_json(key):
            return True
        joins = any(other in self.free for other in same_role)
        return column_key(self.name(key)) in same_role or (joins and not self.known.set_aside(role))

    def lone(self, key: str, role: Role) -> Column:
        """The store column that a file's only text or label column fills."""
        same_role = self.known.with_role(role)
        is_structured = any(c.structured for c in self.placed.values() if c.role == "text")
        if not same_role and (is_structured or self.is_for_training):
            return self.known.column(self.name(key), role)
        if not same_role or any(column.key == role for column in same_role):
            return self.known.column(role, role)
        if len(same_role) == 1:
            return same_role[0]
        raise InputError(
            f"{self.table.name}: the column {quoted(self.name(key))} may be any of "
            f"the store's {listed(column.name for column in same_role)}",
            advice(
                "Say which with {--task}" if role == "label" else "Rename it as the store does",
                ", or keep it apart with {--attribute}.",
            ),
        )

    def place_attributes(self, keys: Sequence[str]) -> None:
        """One whose name another role has taken becomes `file_label`, say."""
        taken = {"id", *(column.key for column in self.placed.values())}
        names_in_file = set(keys)
        for key in keys:
            name = self.name(key)
            while (new := column_key(name)) in taken or (new != key and new in names_in_file):
                name = f"file_{name}"
            taken.add(new)
            self.placed[key] = self._column(key, name, "attribute")
