"""Searching several blocks at once, by default on this machine's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import polars as pl

from lineage.leakage.search.parallel.blocks import Block

T = TypeVar("T", covariant=True)

# Each thread holds a block and its index, which come to about a gigabyte.
_MOST_THREADS = 3


class Searcher(Protocol[T]):
    def search(self, texts: pl.Series, number: int, is_only: bool) -> T: ...


@dataclass(frozen=True)
class Workers:
    """`start` begins a search, and gives a function that waits for it. `width` run at once."""

    start: Callable[[Searcher[Any], Block], Callable[[], Any]]
    width: int

    def searched(self, searcher: Searcher[T], blocks: Iterable[Block]) -> Iterator[tuple[Block, T]]:
        """Results in the blocks' order. Only a few blocks are read ahead."""
        running: deque[tuple[Block, Callable[[], T]]] = deque()
        for block in blocks:
            running.append((block, self.start(searcher, block)))
            if len(running) > self.width:
                oldest, result = running.popleft()
                yield oldest, result()
        for oldest, result in running:
            yield oldest, result()


@contextmanager
def threads() -> Iterator[Workers]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    width = min(cores or 1, _MOST_THREADS)
    pool = ThreadPoolExecutor(width)

    def start(searcher: Searcher[T], block: Block) -> Callable[[], T]:
        return pool.submit(searcher.search, block.rows["text"], block.number, block.is_only).result

    try:
        yield Workers(start, width)
    finally:
        pool.shutdown(cancel_futures=True)
