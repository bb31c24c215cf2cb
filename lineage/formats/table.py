"""What every reader gives: batches of cells as text, and the line that each record came from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from lineage.errors import InputError, quoted
from lineage.model.columns import LINE, column_key

MAX_COLUMNS = 10_000
MAX_CELL_CHARACTERS = 64_000_000
MAX_NESTING = 100
BATCH_ROWS = 32_768


@dataclass(frozen=True)
class Table:
    """`columns` maps each key to its name in the file, which is empty for an unnamed column.

    A batch has `LINE` and a String column for each key, in which an empty cell is null.
    `unit` is what `LINE` counts.
    """

    name: str
    columns: dict[str, str]
    batches: Callable[[], Iterator[pl.DataFrame]]
    unit: str = "line"

    def place(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"


def keyed(names: Sequence[str], source: str) -> dict[str, str]:
    """A header as `Table.columns`."""
    if len(names) > MAX_COLUMNS:
        raise InputError(f"{source} has more than {MAX_COLUMNS:,} columns, which is the limit")
    columns: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        key = column_key(name) or f"column_{number}"
        if key in columns:
            raise InputError(
                f"{source} has two columns named {quoted(name.strip())}",
                "Rename one. Case and spaces do not tell columns apart.",
            )
        # polars would read these names as patterns, and DuckDB ends a name at a NUL.
        if key == "*" or (key.startswith("^") and key.endswith("$")) or "\0" in key:
            hint = "If the file is UTF-16, pass --encoding utf-16." if "\0" in key else "Rename it."
            raise InputError(f"{source}: a column cannot be named {quoted(name)}", hint)
        columns[key] = name.strip()
    return columns


def tidy(batch: pl.DataFrame) -> pl.DataFrame:
    """`batch` with empty cells as null, and without records that hold nothing."""
    keys = [key for key in batch.columns if key != LINE]
    batch = batch.with_columns(
        pl.when(pl.col(key) != "").then(pl.col(key)) for key in keys if (batch[key] == "").any()
    )
    blank = batch
    for key in keys:
        blank = blank.filter(pl.col(key).str.strip_chars().fill_null("") == "")
        if blank.is_empty():
            return batch
    return batch.filter(~pl.col(LINE).is_in(blank[LINE].implode()))
