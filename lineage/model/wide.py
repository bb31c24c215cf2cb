"""Work on thousands of short columns, where a query for each would cost more than its cells."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import polars as pl

# Columns are put end to end up to this length. Longer ones earn back a query of their own.
_CELLS_AT_ONCE = 50_000


def by_column(
    columns: Sequence[pl.Series], step: Callable[..., pl.Series], *beside: Sequence[pl.Series]
) -> Iterator[pl.Series]:
    """`step`, which works cell by cell, on each of these columns of one type.

    It is also given the column's partner, of the same length, in each of `beside`.
    """
    count = max(1, _CELLS_AT_ONCE // max([1, *map(len, columns)]))
    for start in range(0, len(columns), count):
        groups = [each[start : start + count] for each in (columns, *beside)]
        done, at = step(*(pl.concat(group, rechunk=len(group) > 1) for group in groups)), 0
        for column in groups[0]:
            yield done.slice(at, len(column)).alias(column.name)
            at += len(column)


def with_series(frame: pl.DataFrame, columns: Iterable[pl.Series]) -> pl.DataFrame:
    """As `with_columns`, for columns that are ready and as long as the frame."""
    if not (new := {column.name: column for column in columns}):
        return frame
    return pl.DataFrame([*(new.pop(old.name, old) for old in frame.get_columns()), *new.values()])
