"""Reading the next batch while the last is worked on."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl


def read_ahead(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch
