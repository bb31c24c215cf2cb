"""Collect the answers in a labelling tool's export, and turn them into a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import polars as pl

from lineage.errors import advice, counted, listed
from lineage.formats.json.records import cells_of
from lineage.formats.json.values import as_list, dump
from lineage.formats.tables.layout import ANSWER_KIND, BEGUN, PREDICTION, Layout
from lineage.formats.tables.spool import READER_BYTES, Spool
from lineage.formats.tables.table import Table, keyed, with_all
from lineage.formats.tools.free_text import is_comment, is_typed
from lineage.model.columns import LINE, column_key
from lineage.model.kind_registry import TaskKind
from lineage.model.labels import SEPARATORS

# The columns of `Answers.add_batch`. The last two are followed by a name.
TOOL_ID, ANNOTATOR, TIME = "tool id", "tool annotator", "tool time"
DATA, ANSWER = "data ", "answer to "

_STRUCTURES = {list, dict, bool}
_BATCH_ROWS, _LINE_FIELDS = 4096, 6
_SAMPLED_ANSWERS = 2000
_UNNAMED = "unmarked"
_NOTHING: Mapping[str, Any] = {}


class Answers:
    """A reader adds lines, and says what it learns of the columns, which it calls by name.

    `titles` has what the tool calls `TOOL_ID`, `ANNOTATOR` and `TIME`. `bare` has the choices
    that may as well be typed text. For the rest see `Layout`.
    """

    def __init__(self, tool: str, name: str, unit: str, with_predictions: bool) -> None:
        self.tool, self.name, self.unit, self.with_predictions = tool, name, unit, with_predictions
        self.titles: dict[str, str] = {}
        self.kinds: dict[str, TaskKind] = {}
        self.comments: set[str] = set()
        self.own_tasks: set[str] = set()
        self.texts: dict[str, None] = {}
        self.bare: set[str] = set()
        self.unsure: list[str] = []
        self.like_answers: list[str] = []
        self.mixed: list[str] = []
        self.controls: dict[str, str] = {}
        self.local_names: str | None = None
        self.is_fragment = False
        self.aliases: dict[str, str] = {}
        self.default_annotator: str | None = None
        self.skipped = Counter[str]()
        self.unread = Counter[str]()
        self.notes: list[str] = []
        self.warnings: list[str] = []
        # The types of each column's values.
        self.types: dict[str, set[type]] = defaultdict(set)
        self._predictions = 0
        self._blank_is_none: set[str] | None = None
        self._samples: dict[str, pl.Series] = {}
        self._rows: list[tuple[Any, ...]] = []
        # Each line's `_LINE_FIELDS` values in turn, so that a slice is a column.
        self._lines: list[Any] = []
        self._spool = Spool(READER_BYTES)
        self._columns: dict[str, bool] = {}  # whether each holds anything

    def add(
        self,
        line: int,
        tool_id: Any,
        data: dict[str, Any],
        given: Mapping[str, Any] = _NOTHING,
        annotator: Any = None,
        time: Any = None,
        kind: str | None = None,
        begun: Any = None,
    ) -> None:
        """One annotator's answers by question; without any, only the row."""
        if kind == PREDICTION:
            self._predictions += 1
            if not self.with_predictions:
                given, annotator, time, kind = _NOTHING, None, None, None
        if not self._rows or self._rows[-1][2] is not data:
            if not isinstance(data, dict):
                raise TypeError(data)
            if len(self._rows) >= _BATCH_ROWS:
                self.flush()
            self._rows.append((line, tool_id, data))
        self._lines += (len(self._rows) - 1, given, annotator, time, kind, begun)

    def add_batch(self, batch: pl.DataFrame) -> None:
        for column in batch:
            filled = column.null_count() < batch.height
            self._columns[column.name] = filled or self._columns.get(column.name, False)
            if filled and column.name.startswith(ANSWER):
                self._sample(column.name.removeprefix(ANSWER), batch.select(LINE, column))
        self._spool.append(batch)

    def _sample(self, question: str, answers: pl.DataFrame) -> None:
        sample = self._samples.get(question, pl.Series(dtype=pl.String))
        if len(sample) < _SAMPLED_ANSWERS:
            cells = answers.drop_nulls().head(_SAMPLED_ANSWERS).unique().to_series(1)
            self._samples[question] = pl.concat([sample, cells])

    def choices(self, question: str, picked: list[Any], several: bool = False) -> str:
        """The cell for some choices. A question is a set once it has had several."""
        if len(as_list(picked)) > 1 or several:
            self.kinds[question] = "set"
        else:
            self.kinds.setdefault(question, "class")
        return _choices(*picked)

    def spans(self, question: str, spans: list[Any]) -> str:
        self.kinds[question] = "spans"
        return dump(as_list(spans))

    def ranking(self, question: str, items: list[Any]) -> str:
        self.kinds[question] = "ranking"
        return dump(as_list(items))

    def count_blanks(self) -> None:
        """Someone who submits a row without marking a span or a box says that none applies."""
        self.flush()
        self._blank_is_none = set()
        self._columns |= {ANSWER + question: True for question in self.kinds}
        if self._columns.get(ANNOTATOR) and not (self.kinds or self.unsure or self.unread):
            self._columns[ANSWER + _UNNAMED] = True

    def flush(self) -> None:
        if not self._lines:
            return
        numbers, tool_ids, data = zip(*self._rows, strict=True)
        of_row, given, *details = (self._lines[n::_LINE_FIELDS] for n in range(_LINE_FIELDS))
        self._rows, self._lines = [], []
        rows = self._cells(numbers, {TOOL_ID: tool_ids}, DATA, data)
        rows = rows.with_columns(pl.Series(LINE, numbers, dtype=pl.Int64))
        rows = rows[pl.Series(of_row, dtype=pl.UInt32)]
        own = dict(zip((ANNOTATOR, TIME, ANSWER_KIND, BEGUN), details, strict=True))
        self.add_batch(rows.hstack(self._cells(rows[LINE].to_list(), own, ANSWER, given)))

    def _cells(
        self,
        numbers: Sequence[int],
        own: Mapping[str, Sequence[Any]],
        prefix: str,
        objects: Sequence[Mapping[str, Any]],
    ) -> pl.DataFrame:
        place, names = f"{self.name}, {self.unit}", dict[str, Any]()
        for each in objects:
            names |= each
        keyed([str(name) for name in names], self.name)
        columns = {c: cells_of(own[c], numbers, self.titles.get(c, c), place) for c in own}
        for name in names:
            values = [each.get(name) for each in objects]
            self.types[f"{prefix}{name}"].update(map(type, values))
            cells = cells_of(values, numbers, name, place)
            columns[f"{prefix}{name}"] = cells.set(cells == "", None)
        return pl.DataFrame(columns)

    def table(self, notes: Sequence[str]) -> Table:
        """After a last `flush`."""
        # A column lets --ignore name these.
        unread = [name for name in self.unread if not self._columns.get(ANSWER + name)]
        self._columns |= {ANSWER + name: True for name in unread}
        names = self._names()
        columns = keyed(list(names.values()), self.name)
        key = dict(zip(names, columns, strict=True))

        layout = self._layout(key, unread)
        is_submitted = pl.col(ANNOTATOR).is_not_null() & pl.col(ANSWER_KIND).is_null()

        def cell(column: str) -> pl.Expr:
            if key[column] in layout.unread:
                return pl.lit(None, pl.String)
            if key[column] in (layout.blank_is_none or ()):
                return pl.col(column).fill_null(pl.when(is_submitted).then(pl.lit("[]")))
            return pl.col(column)

        def batches() -> Iterator[pl.DataFrame]:
            for batch in self._spool:
                whole = with_all(batch, [*key, ANSWER_KIND, BEGUN, ANNOTATOR])
                yield whole.select(LINE, ANSWER_KIND, BEGUN, *(cell(c).alias(key[c]) for c in key))

        notes = (*notes, f"Read {self.name} as an export of {self.tool}.", *self._notes())
        warnings = list(self.warnings)
        if self.unread:
            found = listed(f"{what} ({count:,})" for what, count in self.unread.items())
            warnings.append(f"These answers fit no kind of task, and are left out: {found}.")
        table = Table(self.name, columns, batches, self.unit, layout, notes, tuple(warnings))
        data = {key[c]: self.types[c] for c in key if c.startswith(DATA)}
        # Among strings, nothing would tell a list from a string that spells one.
        structured = (k for k, types in data.items() if types & _STRUCTURES and str not in types)
        return replace(table, structured=frozenset(structured))

    def _names(self) -> dict[str, str]:
        """A name for each column. Where two would meet, the user's id and text keep theirs."""
        data = {c: c.removeprefix(DATA) for c in self._columns if c.startswith(DATA)}
        asked = {c: c.removeprefix(ANSWER) for c in self._columns if c.startswith(ANSWER)}
        asked = {column: name for column, name in asked.items() if self._columns[column]}
        own = {column: name for column, name in self.titles.items() if self._columns.get(column)}
        first = {c: name for c, name in data.items() if column_key(name) in ("id", "text")}
        names: dict[str, str] = {}
        taken: set[str] = set()
        for prefix, group in (
            ("data_", first),
            ("answer_", asked),
            ("data_", data),
            ("tool_", own),
        ):
            for column, name in group.items():
                if column not in names:
                    while column_key(name) in taken:
                        name = prefix + name
                    names[column] = name
                    taken.add(column_key(name))
        return {column: names[column] for column in (*data, *asked, *own)}

    def _is_free_text(self, question: str) -> bool:
        kind = self.kinds.get(question)
        is_open = kind is None or (kind == "class" and question in self.bare)
        sample = self._samples.get(question, pl.Series(dtype=pl.String))
        return question in self.comments or (
            is_open and (is_comment(question) or is_typed(question, sample))
        )

    def _layout(self, key: Mapping[str, str], unread: Sequence[str]) -> Layout:
        asked = {c.removeprefix(ANSWER): key[c] for c in key if c.startswith(ANSWER)}
        left_out = tuple(asked.pop(name) for name in unread)
        unnamed = None if _UNNAMED in self._samples else asked.pop(_UNNAMED, None)
        comments = set(filter(self._is_free_text, asked))
        return Layout(
            tool_id=key.get(TOOL_ID),
            annotator=key.get(ANNOTATOR),
            time=key.get(TIME),
            default_annotator=self.default_annotator,
            questions={
                k: self.kinds.get(name) for name, k in asked.items() if name not in comments
            },
            unsure=tuple(key[DATA + name] for name in self.unsure),
            like_answers=tuple(key[DATA + name] for name in self.like_answers),
            mixed=tuple(key[DATA + name] for name in self.mixed),
            unread=left_out,
            unnamed=unnamed,
            comments=tuple(k for name, k in asked.items() if name in comments),
            texts=tuple(key[DATA + name] for name in self.texts if DATA + name in key),
            own_tasks=tuple(k for name, k in asked.items() if name in self.own_tasks),
            aliases={column_key(name): key[c] for name, c in self.aliases.items() if c in key},
            controls={k: self.controls[name] for name, k in asked.items() if name in self.controls},
            local_names=self.local_names,
            is_fragment=self.is_fragment,
            blank_is_none=self._blank_is_none,
        )

    def _notes(self) -> Iterator[str]:
        yield from self.notes
        if skipped := [
            counted(count, f"{why} answer") for why, count in self.skipped.items() if count
        ]:
            yield f"Not counted as votes: {', '.join(skipped)}."
        if self.with_predictions and not self._predictions:
            yield advice(
                "{file} holds no predictions for {--with-predictions} to record.", file=self.name
            )
        elif self._predictions and not self.with_predictions:
            yield advice(
                "Left out {some}; {--with-predictions} records them as a model's votes.",
                some=counted(self._predictions, "prediction"),
            )


@lru_cache(maxsize=4096)
def _choices(*picked: Any) -> str:
    if None in picked:
        raise TypeError(picked)
    names = [str(each) if isinstance(each, str) else dump(each) for each in picked]
    is_plain = len(names) == 1 and not re.search(rf"^\s*\[|[{SEPARATORS}]", names[0])
    return names[0] if is_plain else dump(names)
