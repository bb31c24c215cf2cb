"""Cells that stand for a missing value: R's `NA`, a spreadsheet's errors, and SNLI's marks.

Texts and attributes keep them as typed. Among labels they would become a class.
"""

from itertools import product

import polars as pl

from lineage.errors import InputError, advice, counted, quoted
from lineage.formats.columns.known import Known
from lineage.formats.columns.roles import Roles
from lineage.formats.csv.reader import Delimited
from lineage.formats.records.lines import ID
from lineage.formats.registry import WORKBOOK_SUFFIXES
from lineage.formats.tables.table import Table
from lineage.model.columns import LINE, Column, Task
from lineage.model.kinds.base import kind_of
from lineage.model.label_hints import declaring
from lineage.model.ordering import in_order
from lineage.model.spreadsheets import are_errors, is_not_found

NA = "NA"
# What R writes without quotes, and lists. No task of these has a class called NA.
_NO_WORD = r"(?i)^(-?[0-9.]+(e[+-]?[0-9]+)?|true|false|\[.*\])$"
_INFERENCE = {"entailment", "neutral", "contradiction"}


class Gaps:
    """Empties the missing values among a file's `cells`, and keeps what there is to say of it."""

    def __init__(self, table: Table, roles: Roles, known: Known, cells: pl.DataFrame) -> None:
        self.table, self.roles, self.known, self.cells = table, roles, known, cells
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._tasks: dict[Column, list[str]] = {}
        for key in roles.keys("label"):
            self._tasks.setdefault(roles.columns[key], []).append(key)

    def settle_errors(self) -> None:
        """`#N/A` is a label that a look-up did not find. Any other error has replaced a value."""
        if self.known.contents is None:
            return
        for value in self._errors(ID):
            if not self.known.contents.has_row(value):
                raise self._lost(ID, value, "id")
        for key in (key for role, key in self.roles.details.items() if role == "annotator"):
            for value in self._errors(key):
                raise self._lost(key, value, "annotator")
        for column, keys in self._tasks.items():
            for key in keys:
                for value in self._errors(key):
                    if self._is_class(column, value) or self._is_hashtag(key, value):
                        continue
                    if not is_not_found(value):
                        raise self._lost(key, value, "label")
                    self._empty([key], value, {})

    def settle_na(self, of_votes: bool) -> None:
        table = self.table
        # Other formats have a null of their own, so that there `NA` is meant as written.
        is_csv = isinstance(table, Delimited)
        if table.layout or not (is_csv or table.name.lower().endswith(WORKBOOK_SUFFIXES)):
            return
        details = [key for role, key in self.roles.details.items() if role != "annotator"]
        found = {k for k in (*self.roles.keys("label"), *details) if (self.cells[k] == NA).any()}
        if not found:
            return
        in_quotes = table.lines_quoting(NA) if isinstance(table, Delimited) else {}
        tells_apart = isinstance(table, Delimited) and table.dialect.quotes_strings
        for key in found.intersection(details):
            if tells_apart or key == self.roles.details.get("time"):
                self._empty([key], NA, in_quotes, is_label=False)
        for column, keys in self._tasks.items():
            bare = [key for key in keys if self._holds(key, NA, in_quotes).any()]
            is_told = tells_apart or any(in_quotes.get(key) for key in keys)
            if bare and (is_told or self._is_gap(column, keys, bare[0], of_votes)):
                self._empty(bare, NA, in_quotes)

    def settle_undecided(self) -> None:
        """Datasets of inference label a pair without a majority `-`, or -1 among numbers."""
        if self.known.contents is None:
            return
        is_pair = {"premise", "hypothesis"} <= set(self.roles.keys("text"))
        for column, keys in self._tasks.items():
            for key, mark in product(keys, ("-", "-1") if is_pair else ("-",)):
                if not (self.cells[key] == mark).any() or self._is_class(column, mark):
                    continue
                others = {*self.cells[key].drop_nulls().unique(), *self._stored(column)} - {mark}
                # Without a 2, the three classes may be -1, 0 and 1.
                if others == _INFERENCE or (is_pair and others == {"0", "1", "2"}):
                    self._empty([key], mark, {})

    def _is_gap(self, column: Column, keys: list[str], first: str, of_votes: bool) -> bool:
        """For an `NA` whose quotes show nothing, as readr writes none."""
        task = self.known.tasks.get(column.key, Task())
        if self._is_class(column, NA):
            return False
        cells = pl.concat(self.cells[key] for key in keys)
        others = cells.filter(cells != NA).unique(maintain_order=True)
        stored = self._stored(column)
        others = pl.concat([stored, others]).unique(maintain_order=True)
        if task.labels or not kind_of(task).classifies:
            return True
        # Whatever wrote the file leaves its gaps empty, unless people each filled a column.
        if cells.has_nulls() and not of_votes:
            return False
        if len(others) and others.str.contains(_NO_WORD).all():
            return True
        if self.known.contents is None:
            return self._is_gap_elsewhere()
        message = f"{self._place(first, NA)}: 'NA' may be a class, or R's mark for a missing label"
        listing = Task(column.name, labels=tuple(in_order(others) or "ABC"))
        gap, kept = declaring(listing, []), declaring(listing, [NA])
        if of_votes or len(stored) or self._is_gap_elsewhere():
            hint = advice(
                "Declare the labels first: {gap} if it is a gap, and {kept} if it is a class.",
                gap=gap,
                kept=kept,
            )
            raise InputError(message, hint)
        # An export of a store that has such a class looks just like this.
        self.warnings.append(
            advice(
                "{message}, and is read as a class.",
                "If it is a gap, revert this version, run {gap}, and commit the file again.",
                message=message,
                gap=gap,
            )
        )
        return False

    def _is_gap_elsewhere(self) -> bool:
        """Whether an attribute of numbers has `NA` too, and no attribute has an empty cell."""
        columns = [self.cells[key] for key in self.roles.keys("attribute")]
        rests = (cells.filter(cells != NA) for cells in columns if (cells == NA).any())
        return not any(cells.has_nulls() for cells in columns) and any(
            len(rest) and rest.str.contains(_NO_WORD).all() for rest in rests
        )

    def _errors(self, key: str) -> pl.Series:
        return self.cells[key].filter(are_errors(self.cells[key])).unique(maintain_order=True)

    def _is_hashtag(self, key: str, value: str) -> bool:
        """`#NV` beside `#CA` is no German `#N/A`."""
        tags = self.cells[key].filter(self.cells[key].str.starts_with("#"))
        return value[1:].isalpha() and not are_errors(tags).all()

    def _is_class(self, column: Column, value: str) -> bool:
        task = self.known.tasks.get(column.key, Task())
        names = [*(task.labels or self._stored(column)), task.abstain or ""]
        return value.lower() in map(str.lower, names)

    def _stored(self, column: Column) -> pl.Series:
        contents = self.known.contents
        return contents.stored_classes(column.key) if contents else pl.Series([], dtype=pl.String)

    def _holds(self, key: str, value: str, in_quotes: dict[str, list[int]]) -> pl.Series:
        is_quoted = self.cells[LINE].is_in(in_quotes.get(key, []))
        return self.cells[key].eq_missing(value) & ~is_quoted

    def _empty(
        self, keys: list[str], value: str, in_quotes: dict[str, list[int]], is_label: bool = True
    ) -> None:
        gaps = {key: self._holds(key, value, in_quotes) for key in keys}
        self.cells = self.cells.with_columns(self.cells[k].set(at, None) for k, at in gaps.items())
        if is_label:
            count = counted(sum(int(at.sum()) for at in gaps.values()), "cell")
            self.notes.append(f"Read {quoted(value)} as no label in {count} of {self.table.name}.")

    def _place(self, key: str, value: str) -> str:
        return self.table.place(self.cells[LINE].filter(self.cells[key] == value)[0])

    def _lost(self, key: str, value: str, what: str) -> InputError:
        return InputError(
            f"{self._place(key, value)}: the {what} is {quoted(value)}, a spreadsheet's error",
            f"Put the {what} back. One that begins with =, + or - may have been run as a formula.",
        )
