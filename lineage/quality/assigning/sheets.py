"""The files of a batch. A sheet shows tickets and texts, and nothing else of its rows."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

import polars as pl

from lineage.formats import writers
from lineage.formats.registry import FORMATS
from lineage.formats.tables.usual_names import DETAILS
from lineage.formats.tools.task_files import Dataset
from lineage.history.query.export import dataset_of, rows_of
from lineage.history.read.timeline import Timeline
from lineage.history.records import guidelines
from lineage.history.records.batches import TICKET_OF_LINE
from lineage.model.cell_words import cells_in_words
from lineage.model.columns import Column, Task, column_key
from lineage.model.frames import aligned
from lineage.model.kinds.base import classes_in_order, kind_of
from lineage.model.kinds.preference import ANSWERS
from lineage.model.origin import Origin
from lineage.model.spreadsheets import REVIEW_LIMIT
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_INSTRUCTIONS = "instructions.txt"
_TOOL_SUFFIXES = {"label-studio": ".json"}


@dataclass(frozen=True)
class Sheets:
    """`ids` are those of all the batch's rows."""

    catalog: Catalog
    commit: Commit
    task: Task
    guideline: str | None
    format: str
    ids: pl.Series

    def name_of(self, annotator: str) -> str:
        usual = _TOOL_SUFFIXES.get(self.format, ".jsonl")
        suffix = next(iter(FORMATS[self.format].suffixes), usual)
        return re.sub(r"^[.-]|[^\w.@+-]", "_", annotator) + suffix

    def sheet(self, annotator: str, lines: pl.DataFrame) -> bytes:
        """`lines` are this annotator's, in their order."""
        cells, file = self._cells(lines), io.BytesIO()
        if FORMATS[self.format].tool:
            writers.write_tasks(self.format, [cells], file, self._dataset)
            return file.getvalue()
        cells = cells.with_columns(pl.lit(None, pl.String).alias(self._reason))
        if self.format == "xlsx":
            from lineage.formats.xlsx.writer import Form, write_form

            choices = self._choices if kind_of(self.task).is_one_class else []
            guide = [f"Rows for {annotator}", "", *self._instructions()]
            form = Form(cells.columns[-2:], choices, not self.task.takes_any_label, "rows", guide)
            origin = Origin(self.commit.id, blank=True, export=lines["sheet"][0][:8])
            write_form(cells, file, form, origin.written(self.commit.version))
        else:
            is_run = FORMATS[self.format].runs_formulas
            writers.write_rows([writers.escaped(cells) if is_run else cells], file, self.format)
        return file.getvalue()

    def beside(self) -> dict[str, bytes]:
        """The files for everybody: what a sheet of this format cannot hold."""
        files = {}
        if self.format != "xlsx":
            files[_INSTRUCTIONS] = "".join(f"{line}\n" for line in self._instructions()).encode()
        if self._document is not None and guidelines.as_text(self._document) is None:
            files[self._document_name] = self._document
        return files

    def cut_rows(self) -> pl.Series:
        """The rows with a text that is too long for a workbook's cell."""
        is_long = pl.any_horizontal(pl.exclude("id").str.len_chars() > REVIEW_LIMIT)
        return self._texts.filter(is_long & (self.format == "xlsx"))["id"]

    @cached_property
    def _columns(self) -> list[Column]:
        return text_columns(self.commit)

    @cached_property
    def _texts(self) -> pl.DataFrame:
        rows = pl.concat(rows_of(self.catalog, self.commit, self._columns, None, False, self.ids))
        # Spans count in the stored text, which a tool must therefore be given.
        as_stored = FORMATS[self.format].tool and kind_of(self.task).marks_text
        names = [column.name for column in self._columns if column.structured and not as_stored]
        return rows.with_columns(cells_in_words(rows[name]) for name in names)

    def _cells(self, lines: pl.DataFrame) -> pl.DataFrame:
        cells = as_shown(lines, self._texts, self._columns)
        tickets = lines.select(id=TICKET_OF_LINE).to_series()
        return cells.with_columns(tickets, pl.lit(None, pl.String).alias(self.task.name))

    @cached_property
    def _reason(self) -> str:
        taken = {column_key(self.task.name), *(c.key for c in self.commit.body.columns)}
        return next((name for name in DETAILS["reason"] if name not in taken), "remark")

    @cached_property
    def _choices(self) -> list[str]:
        names, abstain = classes_offered(self.commit, self.task), self.task.abstain
        return [*names, abstain] if names and abstain else names

    @cached_property
    def _dataset(self) -> Dataset:
        described = dataset_of(self.catalog, self.commit, self._columns, [self.task], False)
        return replace(described, choices={self.task.name: self._choices})

    @cached_property
    def _document(self) -> bytes | None:
        return guidelines.document_of(self.catalog, self.guideline) if self.guideline else None

    @property
    def _document_name(self) -> str:
        file = guidelines.named(self.catalog, self.guideline or "").file or ""
        return "guideline" + re.sub(r"[^\w.]", "", PurePath(file).suffix)

    def _instructions(self) -> Iterator[str]:
        task = self.task
        if not FORMATS[self.format].tool:
            yield f"Answer in the column {task.name}. {kind_of(task).how_to_answer}"
            yield f"The column {self._reason} is for remarks. Leave a row empty to do it later."
            yield "You may sort the rows, but leave each one's id as it is."
        if task.abstain:
            yield f"If you cannot tell, answer {task.abstain}."
        yield from _section("Labels", self._choices)
        if self._document is not None:
            text = guidelines.as_text(self._document)
            lines = [f"See {self._document_name}."] if text is None else text.splitlines()
            yield from _section(f"Guideline {self.guideline}", lines)
        elif self.guideline:
            yield from ("", f"Follow the guideline {self.guideline}.")


def text_columns(commit: Commit) -> list[Column]:
    return [column for column in commit.body.columns if column.role == "text"]


def as_shown(lines: pl.DataFrame, texts: pl.DataFrame, columns: Sequence[Column]) -> pl.DataFrame:
    """Each line's `texts`, with two answers in the order that was drawn for it."""
    cells = aligned(lines["id"], texts)
    if (is_swapped := lines["shown_first"].eq_missing("b")).any():
        a, b = (cells[c.name] for key in ANSWERS for c in columns if c.key == key)
        cells = cells.with_columns(a.zip_with(~is_swapped, b), b.zip_with(~is_swapped, a))
    return cells


def classes_offered(commit: Commit, task: Task) -> list[str]:
    """The declared labels, or else those in use."""
    kind = kind_of(task)
    if kind.own_classes or not (kind.names_classes and task.takes_any_label):
        return list(kind.own_classes or task.labels)
    events = Timeline(commit.line).lines("labels", columns=("id", "task", "label"))
    return classes_in_order(events.filter(task=task.name).unique("id", keep="last")["label"], task)


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["", f"{title}:", *lines] if lines else []
