"""The columns of a dataset, and the tasks that its label columns answer."""

import unicodedata
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, get_args

from lineage.model.kind_registry import TaskKind, loaded
from lineage.model.remaps import Remaps, declared_under, former_names

Role = Literal["text", "attribute", "label"]
AnnotatorKind = Literal["person", "model", "rule"]
ValueType = Literal["text", "integer", "float"]

ANNOTATOR_KINDS: tuple[AnnotatorKind, ...] = get_args(AnnotatorKind)

# Working columns that travel beside a user's own. No key holds a space, so they never collide.
LINE = "file line"
DEPTH = "commit depth"
RANK = "commit rank"


def column_key(name: str) -> str:
    """What identifies a column: `Text A` and `text_a` are one."""
    return "_".join(unicodedata.normalize("NFC", name).lower().split())


def is_pattern(key: str) -> bool:
    """polars would read such a name as a pattern, and DuckDB ends a name at a NUL."""
    return key == "*" or (key.startswith("^") and key.endswith("$")) or "\0" in key


@dataclass(frozen=True)
class Column:
    """A column of one version, with how many of its cells are filled and are exact numbers.

    The cells of a `structured` column are JSON values, as `lineage.model.structured` spells them.
    """

    name: str
    role: Role
    filled: int = 0
    integers: int = 0
    floats: int = 0
    structured: bool = False

    def blank(self) -> "Column":
        """The column before any cell is counted."""
        return Column(self.name, self.role, structured=self.structured)

    @property
    def key(self) -> str:
        return column_key(self.name)

    @property
    def value_type(self) -> ValueType:
        if self.structured:
            return "text"
        if self.filled and self.integers == self.filled:
            return "integer"
        return "float" if self.filled and self.floats == self.filled else "text"


@dataclass(frozen=True)
class Task:
    """One question asked of each row. `labels` lists the allowed answers, if they are declared.

    With `open_kind`, no kind has been given or seen yet, and `kind` only stands in for one.
    With `open_labels`, `labels` are a source's classes in its order, and files may add to them.
    `remaps` are the renamings of its classes that led to these names.
    """

    name: str = "label"
    kind: TaskKind = "class"
    labels: tuple[str, ...] = ()
    abstain: str | None = None
    open_kind: bool = field(default=False, compare=False)
    open_labels: bool = field(default=False, compare=False)
    remaps: Remaps = ()

    @property
    def former_names(self) -> dict[str, str]:
        """What files may still call its classes. A name that is declared again is a class."""
        return {
            old: new for old, new in former_names(self.remaps).items() if old not in self.labels
        }

    def under(self, remaps: Remaps) -> "Task":
        """The task as it reads after these remaps, in place of its own."""
        if remaps == self.remaps:
            return self
        return replace(self, labels=declared_under(self.labels, self.remaps, remaps), remaps=remaps)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value or name != "remaps"}

    @property
    def takes_any_label(self) -> bool:
        # A new label would have no place on a scale.
        return not self.labels or (self.open_labels and not loaded(self.kind).is_ordered)


def keys_of(columns: Iterable[Column], role: Role) -> list[str]:
    return [column.key for column in columns if column.role == role]
