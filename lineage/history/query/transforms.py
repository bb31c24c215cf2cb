"""One step on the way from a version's stored rows to the shape that an export has."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from lineage.formats.tools.task_files import Dataset

Batches = Iterator[pl.DataFrame]


@dataclass(frozen=True)
class Transform:
    """A change to the rows on their way out. It may add the columns named in `adds`.

    `describe` makes the same change to what a writer is told of the columns. `warnings` is called
    after the last batch.
    """

    apply: Callable[[Batches], Batches]
    adds: Sequence[str] = ()
    describe: Callable[[Dataset], Dataset] = lambda dataset: dataset
    warnings: Callable[[], Sequence[str]] = tuple


def each_batch(change: Callable[[pl.DataFrame], pl.DataFrame]) -> Transform:
    return Transform(partial(map, change))
