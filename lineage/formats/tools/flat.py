"""Steps shared by the readers of exports that are tables."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import polars as pl

from lineage.formats.tables.table import Table

if TYPE_CHECKING:
    from lineage.formats.tools.answers import Answers


def holds(table: Table, keys: Iterable[str], test: Callable[[pl.Expr], pl.Expr]) -> set[str]:
    """Those of the columns in which any cell passes the test."""
    open_keys, found = set(keys), set[str]()
    for batch in table.batches():
        if not open_keys:
            break
        passed = batch.select(test(pl.col(key)).any().alias(key) for key in open_keys)
        found |= {column.name for column in passed if column.item()}
        open_keys -= found
    return found


def prefixed(table: Table, prefix: str) -> dict[str, str]:
    """The keys that begin with `prefix`, each with the rest of its name."""
    columns = table.columns.items()
    return {key: name[len(prefix) :] for key, name in columns if key.startswith(prefix)}


def are_serial(table: Table, key: str) -> bool:
    """Whether these ids could be a database's. Any others must be the user's own."""
    if key not in table.columns:
        raise KeyError(key)
    return not holds(table, [key], lambda cell: ~cell.str.contains("^[1-9][0-9]{0,9}$"))


def converted(
    cells: pl.Series, question: str, convert: Callable[[str, str], str | None]
) -> pl.Series:
    """`convert` applied once to each distinct cell."""
    old = cells.drop_nulls().unique(maintain_order=True)
    new = pl.Series([convert(question, cell) for cell in old], dtype=pl.String)
    return cells.replace(old, new)


def only_counted(
    batch: pl.DataFrame, why_not: pl.Expr, columns: Iterable[str], answers: "Answers"
) -> pl.DataFrame:
    """`columns` emptied on each line that has a reason not to count. Its row stays."""
    reasons = batch.with_columns(why_not.alias("why not"))["why not"]
    answers.skipped.update(dict(reasons.drop_nulls().value_counts().sort("why not").iter_rows()))
    return batch.with_columns(pl.when(reasons.is_null()).then(c).alias(c) for c in columns)
