"""Warn about files that can be read, but probably not as their author meant."""

from collections.abc import Iterator

import polars as pl

from lineage.errors import advice, counted, listed, quoted
from lineage.formats.columns.known import Known
from lineage.formats.columns.roles import Roles
from lineage.formats.options import ReadOptions, column_options
from lineage.formats.tables.table import Table
from lineage.formats.tables.usual_names import QUESTIONS
from lineage.model.columns import LINE, column_key
from lineage.model.spreadsheets import are_errors
from lineage.model.wide import by_column


def table_warnings(table: Table, roles: Roles, known: Known, options: ReadOptions) -> Iterator[str]:
    yield from roles.warnings
    named = {column_key(name) for name in column_options(options)}
    if layout := table.layout:
        guessed = [
            table.columns[k]
            for k in roles.keys("label")
            if k in layout.unsure and k not in named and k not in QUESTIONS
        ]
        if guessed and not known.with_role("label"):
            yield (
                advice(
                    "This export does not tell answers from data, and took {which} for answers.",
                    "If that is wrong, pass it as {--attribute}.",
                    which=listed(guessed),
                )
            )


def error_cells(batch: pl.DataFrame, keys: list[str]) -> Iterator[pl.DataFrame]:
    """The `LINE`, key and value of each cell in which a spreadsheet showed an error."""
    for found in by_column([batch[key] for key in keys], are_errors):
        if found.any():
            cells = pl.DataFrame({LINE: batch[LINE], "value": batch[found.name]}).filter(found)
            yield cells.select(LINE, pl.lit(found.name).alias("key"), "value")


def error_warnings(table: Table, found: list[pl.DataFrame]) -> Iterator[str]:
    if found and (cells := pl.concat(found)).height:
        line, key, value = cells.sort(LINE, maintain_order=True).row(0)
        yield (
            f"A spreadsheet's error stands in {counted(cells.height, 'cell')}, first as "
            f"{quoted(value)} in {quoted(table.columns[key] or key)} ({table.place(line)}). "
            "A text that begins with = or - may have been run as a formula."
        )
