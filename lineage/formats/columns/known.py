"""What a store already knows about columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from lineage.errors import UsageError, quoted
from lineage.model.columns import Column, Role, Task, column_key, is_pattern
from lineage.model.tagging import Tagging

if TYPE_CHECKING:
    import polars as pl


class Contents(Protocol):
    """The cells of the dataset that a file is about to join, for where names leave a doubt.

    Those of the commit's other files count too, if their column's name is surer than `beside`.
    """

    def cells(self, role: Role, beside: str, ids: "pl.Series") -> "pl.DataFrame":
        """The `id` and `cell` of these rows' texts or labels."""

    def classes(self, beside: str) -> "pl.Series":
        """The distinct labels of every task."""

    def stored_classes(self, task_key: str) -> "pl.Series":
        """The distinct labels that the store holds for one task."""

    def rows_with(self, text_hashes: "pl.Series") -> "pl.DataFrame":
        """The `id` and `text_hash` of the stored rows that have these texts."""

    def has_row(self, id: str) -> bool: ...


@dataclass(frozen=True)
class Known:
    """A store's columns, with its declared tasks, and the file columns that filled them before.

    Without `contents` a file is only being looked at, so no question about its columns stops that.
    """

    columns: Sequence[Column] = ()
    column_names: Mapping[str, Sequence[tuple[str, ...]]] = field(default_factory=dict)
    tasks: Mapping[str, Task] = field(default_factory=dict)
    contents: Contents | None = None
    # How its tokens have been tagged, or are declared to be.
    taggings: Sequence[Tagging] = ()

    def with_role(self, role: Role) -> list[Column]:
        return [column for column in self.columns if column.role == role]

    def named(self, key: str) -> Column | None:
        return self._by_key.get(key)

    @cached_property
    def _by_key(self) -> dict[str, Column]:
        return {column.key: column for column in reversed(self.columns)}

    def set_aside(self, key: str) -> bool:
        """Whether a file's own `label`, say, once gave way to another column, as it now must."""
        return self.named(f"file_{key}") is not None

    def column(self, name: str, role: Role) -> Column:
        """The store's column of this name and role, or a new one."""
        if column_key(name) in ("id", "") or is_pattern(column_key(name)):
            raise UsageError(f"a {role} column cannot be named {quoted(name)}")
        known = self.named(column_key(name))
        return known if known is not None and known.role == role else Column(name, role)
