"""Doing several parts of a job at once, by default on this machine's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import tee
from typing import Any, Protocol, TypeVar

import polars as pl

from lineage.leakage.inputs.corpus_files import Stamp
from lineage.leakage.search.parallel.blocks import Block

T = TypeVar("T", covariant=True)
Part = TypeVar("Part")

# Each thread holds a block and its index, which come to about a gigabyte.
_MOST_THREADS = 3


class Searcher(Protocol[T]):
    def search(self, texts: pl.Series, number: int, is_only: bool) -> T: ...


@dataclass(frozen=True)
class Workers:
    """`start` begins a job on one part, and gives a function that waits for it.

    `width` run at once. Workers on other machines have `see`, which tells if they all have these
    files.
    """

    start: Callable[[Callable[[Any], Any], Any], Callable[[], Any]]
    width: int
    see: Callable[[Sequence[Stamp]], bool] | None = None

    def mapped(self, job: Callable[[Part], T], parts: Iterable[Part]) -> Iterator[T]:
        """Results in the parts' order. Only a few parts are taken ahead."""
        running: deque[Callable[[], T]] = deque()
        for part in parts:
            running.append(self.start(job, part))
            del part  # it may be large, and the next is made before this name would let it go
            if len(running) > self.width:
                yield running.popleft()()
        while running:
            yield running.popleft()()

    def searched(self, searcher: Searcher[T], blocks: Iterable[Block]) -> Iterator[tuple[Block, T]]:
        """Each block of texts that are in memory anyway, with what was found in it."""
        blocks, same = tee(blocks)
        return zip(blocks, self.mapped(partial(_search_texts, searcher), same), strict=True)


def _search_texts(searcher: Searcher[T], block: Block) -> T:
    return searcher.search(block.rows["text"], block.number, block.is_only)


@contextmanager
def threads() -> Iterator[Workers]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    width = min(cores or 1, _MOST_THREADS)
    pool = ThreadPoolExecutor(width)
    try:
        yield Workers(lambda job, part: pool.submit(job, part).result, width)
    finally:
        pool.shutdown(cancel_futures=True)
