"""The kind `number`: a label is a measured number, and votes give their mean."""

import polars as pl

from lineage.errors import advice, quoted
from lineage.model import numbers
from lineage.model.columns import Task
from lineage.model.kinds.base import Kind
from lineage.model.label_hints import init_with
from lineage.model.labels import BadLabelError


class Number(Kind):
    plural = "numbers"
    how_to_answer = "Give each row a number."
    is_numeric = is_ordered = True
    distances = ("interval", "ordinal")
    hub_category, hub_task = "text-classification", "text-scoring"

    def spelled(self, cells: pl.Series, task: Task) -> pl.Series:
        plain = _as_numbers(cells)
        if plain.has_nulls():
            label = cells.filter(plain.is_null())[0]
            raise BadLabelError(
                label,
                f"{quoted(label)} is not a number below {numbers.MAX_MAGNITUDE:g}, "
                f"which the task {quoted(task.name)} needs",
                advice(
                    "Write numbers with a decimal point and no thousands separator.",
                    "A word for no answer is declared with {declaring}.",
                    declaring=init_with(task, "--abstain", abstain=label),
                ),
            )
        return plain

    def are_readable(self, cells: pl.Series, task: Task) -> pl.Series:
        return _as_numbers(cells).is_not_null()

    def combined(self, votes: pl.DataFrame) -> pl.DataFrame:
        return numbers.means(votes)


def _as_numbers(cells: pl.Series) -> pl.Series:
    plain = numbers.canonical(numbers.with_decimal_point(cells))
    return plain.set(~(plain.cast(pl.Float64).abs() < numbers.MAX_MAGNITUDE).fill_null(True), None)
