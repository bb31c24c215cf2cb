"""Steps on exports as tables."""

from collections.abc import Callable, Iterable, Iterator

import polars as pl

from lineage.formats.layout import ANSWER_KIND
from lineage.formats.table import Table
from lineage.formats.tools.answers import Answers
from lineage.model.columns import LINE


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
    batch: pl.DataFrame, why_not: pl.Expr, columns: Iterable[str], answers: Answers
) -> pl.DataFrame:
    """`columns` emptied on each line that has a reason not to count. Its row stays."""
    reasons = batch.with_columns(why_not.alias("why not"))["why not"]
    answers.skipped.update(dict(reasons.drop_nulls().value_counts().sort("why not").iter_rows()))
    return batch.with_columns(pl.when(reasons.is_null()).then(c).alias(c) for c in columns)


def each_row_once(table: Table) -> Iterator[pl.DataFrame]:
    if (layout := table.layout) is None:
        yield from table.batches()
        return
    of_answer = {*layout.questions, *layout.comments, layout.annotator, layout.time}
    row = pl.struct(key for key in table.columns if key not in of_answer).hash()
    answered = pl.any_horizontal(False, *(pl.col(key).is_not_null() for key in layout.questions))
    seen = pl.Series(dtype=pl.UInt64)
    for batch in table.batches():
        best_first = batch.sort(pl.col(ANSWER_KIND).is_not_null() | ~answered, LINE)
        new = best_first.filter(row.is_first_distinct(), ~row.is_in(seen.implode()))
        seen = pl.concat([seen, new.select(row).to_series()])
        yield new.sort(LINE).drop(ANSWER_KIND)
