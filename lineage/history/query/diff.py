"""What changed between two versions, as `differences` found it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

from lineage.history.query import span_changes
from lineage.history.query.in_words import Phrasebook, label_in_words
from lineage.history.query.span_changes import SpanChanges
from lineage.history.sql import changes
from lineage.history.sql.connection import Connection
from lineage.model.display import Result
from lineage.model.kind_registry import loaded, reads_as_stored
from lineage.model.records import Counts
from lineage.model.wording import Wording

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Filters:
    """A change passes if any one of its steps has one of the guidelines and of the annotators.

    `labels` keep the changes from or to one of them, or of a span of such a type. `kinds` keep
    those so named.
    """

    guidelines: Sequence[str] = ()
    annotators: Sequence[str] = ()
    ids: Sequence[str] = ()
    task: str | None = None
    among: pl.DataFrame | None = None
    labels: Sequence[str] = ()
    kinds: Sequence[str] = ()


@dataclass(frozen=True)
class Change:
    """A changed cell, or an added or removed row, whose `old` or `new` is then its label.

    `time` is when the label was given, if its file said so, and otherwise the version's.
    `in_words` says what changed, as `diff` prints it. `text` is that of a row without an id of its
    own, in words.
    """

    id: str
    change: str
    column: str | None
    old: str | None
    new: str | None
    annotator: str | None
    guideline: str | None
    reason: str | None
    version: str | None
    time: datetime | None
    in_words: Wording
    text: str | None


@dataclass(frozen=True)
class Confirmation:
    """A label, in words, that a new event agreed with. `text` is as a `Change`'s."""

    id: str
    task: str
    label: str | None
    text: str | None


@dataclass(frozen=True)
class Group:
    """The changed rows credited to one guideline or annotator; `name` is None for none."""

    name: str | None
    rows: int
    counts: Counts


@dataclass(frozen=True)
class Transition:
    task: str
    old: str | None
    new: str | None
    rows: int


@dataclass(frozen=True)
class Tally:
    """So many of `unit`, rows or spans, went from one label to another."""

    task: str
    old: str | None
    new: str | None
    count: int
    unit: str


class Captions(NamedTuple):
    """What a line needs to be read by. `times` are the versions', and `texts` names them by key.

    `unnamed` has the last texts of the changed rows that have no ids of their own.
    """

    phrasebook: Phrasebook
    times: Mapping[str, datetime]
    texts: Mapping[str, str]
    unnamed: Mapping[str, Sequence[str | None]]
    has_spans: bool

    def text_of(self, id: str) -> str | None:
        if id not in self.unnamed:
            return None
        cells = zip(self.texts.values(), self.unnamed[id], strict=True)
        words = (self.phrasebook.cell(name, cell) for name, cell in cells if cell is not None)
        return " ".join(words) or None


@dataclass(frozen=True)
class Diff(Result):
    """`lines` is the length of `changes`. `spans` counts the spans of the relabelled rows."""

    old: str
    new: str
    counts: Counts
    by_guideline: tuple[Group, ...]
    by_annotator: tuple[Group, ...]
    transitions: tuple[Transition, ...]
    spans: tuple[SpanChanges, ...]
    lines: int
    warnings: tuple[str, ...]
    _connection: Connection = field(repr=False, compare=False)
    _captions: Captions = field(repr=False, compare=False)
    _lock: Lock = field(default_factory=Lock, repr=False, compare=False)

    _previewed = ("changes",)

    @cached_property
    def changes(self) -> pl.DataFrame:
        """id, change, column, old, new, annotator, guideline, reason, version."""
        import polars as pl

        query = f"SELECT {changes.CHANGE_COLUMNS} FROM changed ORDER BY {changes.CHANGE_ORDER}"
        with self._lock:
            lines: Any = self._connection.sql(query)
            return pl.DataFrame(lines)  # its own `pl` would import pyarrow and numpy

    @property
    def table(self) -> pl.DataFrame:
        """What -o writes: `changes`, and `in_words` where labels or cells are stored as JSON.

        Rows without ids of their own also have their `text`.
        """
        import polars as pl

        lines = self.changes
        if self._captions.unnamed:
            lines = lines.with_columns(
                text=pl.Series(map(self._captions.text_of, lines["id"]), dtype=pl.String)
            )
        if not self._captions.phrasebook.has_json:
            return lines
        words = [str(change.in_words) for change in self._in_order(changes.CHANGE_ORDER)]
        return lines.with_columns(in_words=pl.Series(words, dtype=pl.String))

    @property
    def tallies(self) -> list[Tally]:
        """`transitions` as people read them: in words, and for spans by class.

        Written answers have none, since hardly two rows go between the same two.
        """
        found = [
            Tally(task.task, each.old, each.new, each.spans, "span")
            for task in self.spans
            for each in task.transitions
        ]
        counted_spans = {each.task for each in self.spans}
        for each in (each for each in self.transitions if each.task not in counted_spans):
            task = self._captions.phrasebook.task(each.task)
            if not reads_as_stored(task.kind) and loaded(task.kind).is_written:
                continue
            old, new = (label_in_words(task, label) for label in (each.old, each.new))
            found.append(Tally(each.task, old, new, each.rows, "row"))
        return sorted(found, key=lambda tally: tally.task)

    def head(self, limit: int | None = 20, *, offset: int = 0) -> list[Change]:
        """The first changes: relabelled rows, then edited texts, then the rest."""
        return self._in_order(f"""
            change != 'relabelled', change != 'text_edited', change, {changes.CHANGE_ORDER}
            {"" if limit is None else f"LIMIT {int(limit)}"} OFFSET {int(offset)}""")

    def confirmations(self) -> tuple[Confirmation, ...]:
        """The labels of the rows that `counts` has as confirmed."""
        query = """SELECT id, "column", new FROM found WHERE change = 'confirmed' ORDER BY ALL"""
        with self._lock:
            found = self._connection.sql(query).fetchall()
        task_of, text_of = self._captions.phrasebook.task, self._captions.text_of
        return tuple(
            Confirmation(id, task, label_in_words(task_of(task), label), text_of(id))
            for id, task, label in found
        )

    def _in_order(self, order: str) -> list[Change]:
        phrasebook, times, names, _, has_spans = self._captions
        columns, lines = f"{changes.CHANGE_COLUMNS}, labelled_at", "changed"
        if has_spans:
            columns, lines = f"{columns}, before, after", span_changes.with_texts(lines)
        with self._lock:
            query = f"SELECT {columns} FROM {lines} ORDER BY {order}"
            found = self._connection.execute(query).fetchall()

        def change(line: tuple[Any, ...]) -> Change:
            version, labelled_at = line[8:10]
            time = labelled_at.replace(tzinfo=UTC) if labelled_at else times.get(version)
            texts = [span_changes.named(cells, names) for cells in line[10:]] if has_spans else ()
            words = phrasebook.change(*line[1:5], *texts)
            fields: tuple[Any, ...] = (*line[:9], time, words, self._captions.text_of(line[0]))
            return Change(*fields)

        return list(map(change, found))
