"""Classify a task's labels for statistics: classes, shares of raters, numbers, sets or spans."""

from collections.abc import Sequence
from typing import Literal

import polars as pl

from lineage.model.columns import Task
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.sets import Sets
from lineage.model.kinds.spans import Spans
from lineage.model.spellings import respellings

LabelsAs = Literal["classes", "fractions", "numbers", "sets", "spans", "rankings", "answers"]

# A fractional label is positive from here, and a fractional identity is mentioned.
HALF = 0.5
NEGATIVE, POSITIVE = "0", "1"
_MOST_STEPS, _MOST_NUMBERED_CLASSES = 20, 10_000


def as_numbers(cells: pl.Series) -> pl.Series:
    """Null where a cell is no finite number."""
    values = cells.cast(pl.Float64, strict=False)
    finite = values.is_finite()
    return values if finite.all() else values.set(~finite.fill_null(True), None)


def labels_as(task: Task, labels: pl.Series) -> LabelsAs | None:
    """`labels` are the whole version's, so that every part of it is read alike."""
    if not (kind := kind_of(task)).is_measurable:
        return None
    if kind.is_list:
        return "sets" if kind.is_set else "spans"
    if kind.is_one_class and (task.labels or kind.is_ordered):
        return "classes"
    values = as_numbers(labels.drop_nulls().unique())
    within_one = bool(values.is_between(0, 1).all())
    if kind.is_numeric:
        return "fractions" if within_one and len(values) else "numbers"
    if values.has_nulls():
        return "classes"
    if (values == values.round()).all():
        return "numbers" if len(values) > _MOST_NUMBERED_CLASSES else "classes"
    if within_one:
        return "fractions"
    return "numbers" if len(values) > _MOST_STEPS else "classes"


def misspellings(task: Task, names: Sequence[str]) -> dict[str, str]:
    """The names that only respell an earlier one. Declared classes are meant apart."""
    return {name: to for name, to in respellings(names).items() if name not in task.labels}


def classes_of(labels: pl.Series, kind: LabelsAs | None) -> pl.DataFrame:
    """`row` and `class`: a line for each class of a row, and for each of its spans."""
    rows = labels.to_frame("class").with_row_index("row").drop_nulls()
    if kind in ("numbers", None):
        return rows.clear()
    if kind == "fractions":
        positive = pl.col("class").cast(pl.Float64) >= HALF
        named = pl.when(positive).then(pl.lit(POSITIVE)).otherwise(pl.lit(NEGATIVE))
        return rows.with_columns(named.alias("class"))
    if kind == "classes":
        return rows
    members = (Sets() if kind == "sets" else Spans()).decoded(pl.col("class"))
    rows = rows.with_columns(members).explode("class").drop_nulls()
    if kind == "sets":
        return rows
    return rows.unnest("class").rename({"label": "class"}).with_columns(pl.col("on").fill_null(""))
