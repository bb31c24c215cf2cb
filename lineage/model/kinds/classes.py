"""The kind `class`: a label is the name of one class."""

import re

import polars as pl

from lineage.errors import advice, quoted
from lineage.model.columns import Task
from lineage.model.kinds.base import Kind
from lineage.model.label_cells import list_in, with_sorted_keys
from lineage.model.labels import (
    LIST_OF_NAMES,
    LIST_OF_SPANS,
    BadLabelError,
    declared_spelling,
    members_of,
)


class Classes(Kind):
    plural = "classes"
    names_classes = True
    distances: tuple[str, ...] = ("nominal",)
    hub_category, hub_task = "text-classification", "multi-class-classification"

    def parse(self, cell: str, task: Task) -> str | None:
        """Tools give a single choice as a list of one."""
        if cell in task.labels:
            return cell
        if re.match(LIST_OF_SPANS, cell) and list_in(cell):
            raise BadLabelError(
                cell,
                f"{quoted(cell)} is a list of spans, "
                f"and the task {quoted(task.name)} takes a class",
                advice("Record them under a new task, with {--task} NAME."),
            )
        if not re.match(LIST_OF_NAMES, cell) or list_in(cell) is None:
            return with_sorted_keys(cell)
        members = list(dict.fromkeys(members_of(cell, task)))
        if len(members) > 1:
            raise BadLabelError(
                cell,
                f"{quoted(cell)} is several labels, and the task {quoted(task.name)} takes one",
                advice(
                    "Record them under a new task, with {--task} NAME.",
                    "To have a task take several from the start, "
                    "declare it with `lineage init --kind set`.",
                ),
            )
        return members[0] if members else None

    def spelled(self, cells: pl.Series, task: Task) -> pl.Series:
        nested = cells.filter(cells.str.contains(r"^[\[{]"))
        names = cells.replace(nested, super().spelled(nested, task)) if len(nested) else cells
        if not task.labels:
            return names
        abstain = () if task.abstain is None else (task.abstain,)
        spelling = declared_spelling(names.drop_nulls(), task, abstain)
        pairs = zip(names, cells, strict=True)
        return pl.Series([name and spelling(name, cell) for name, cell in pairs], dtype=pl.String)
