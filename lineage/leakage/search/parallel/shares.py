"""Dealing a corpus's shards to the workers.

A share is a run of shards that is worth a block or more. It is cut into the same blocks wherever
it is read, so a cluster finds what one machine does.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TypeVar

import polars as pl

from lineage.leakage.inputs.corpus import Shard, ShardSummary
from lineage.leakage.search.parallel import blocks
from lineage.leakage.search.parallel.blocks import Block
from lineage.leakage.search.parallel.workers import Workers

T = TypeVar("T")

# A share numbers its blocks without knowing how many the others have.
_NUMBERS_A_SHARE = 100_000
# From this many blocks, a corpus of one share is searched sooner if it is sent out block by block.
_LONG_SHARE = 4


@dataclass(frozen=True)
class Share:
    number: int
    shards: list[Shard]
    is_only: bool

    def blocks(self, read: list[ShardSummary]) -> Iterator[Block]:
        """Each shard's summary is added to `read`."""

        def batches() -> Iterator[pl.DataFrame]:
            for shard in self.shards:
                read.append((yield from shard.batches()))

        first = self.number * _NUMBERS_A_SHARE

        def numbered(block: Block) -> Block:
            return replace(
                block, number=first + block.number, is_only=block.is_only and self.is_only
            )

        return map(numbered, blocks.in_blocks(batches(), starts_small=not self.number))


class CorpusPass:
    """One pass over the shards. `read` has their summaries once it is through."""

    def __init__(self, shards: Sequence[Shard]) -> None:
        self.shards = shards
        self.read: list[ShardSummary] = []
        self.warnings: list[str] = []

    def searched(
        self, job: Callable[[Block], T], workers: Workers, watch: Callable[[Block], Block] | None
    ) -> Iterator[T]:
        """What `job` finds in each block, in order. `watch` is shown each, on this machine."""
        shares = _shares(self.shards)
        if watch is None and self._can_be_left_to(workers, len(shares)):
            for found, read in workers.mapped(partial(_search_share, job), shares):
                self.read += read
                yield from found
        else:
            cut = chain.from_iterable(share.blocks(self.read) for share in shares)
            yield from workers.mapped(job, map(watch, cut) if watch else cut)

    def _can_be_left_to(self, workers: Workers, shares: int) -> bool:
        stamps = [shard.stamp for shard in self.shards if shard.stamp]
        if workers.see is None or len(stamps) < len(self.shards):
            return False
        if shares == 1 and sum(map(_weight, self.shards)) > _LONG_SHARE * blocks.BLOCK_BYTES:
            return False
        if not (are_shared := workers.see(stamps)):
            self.warnings.append(
                "Not every worker has the corpus under the same path, so this machine read it "
                "for them. A folder that they share is faster."
            )
        return are_shared


def _search_share(job: Callable[[Block], T], share: Share) -> tuple[list[T], list[ShardSummary]]:
    read: list[ShardSummary] = []
    return list(map(job, share.blocks(read))), read


def _shares(shards: Sequence[Shard]) -> list[Share]:
    runs: list[list[Shard]] = []
    size = blocks.BLOCK_BYTES
    for shard in shards:
        if size >= blocks.BLOCK_BYTES:
            runs.append([])
            size = 0
        runs[-1].append(shard)
        size += _weight(shard)
    return [Share(number, run, len(runs) == 1) for number, run in enumerate(runs)]


def _weight(shard: Shard) -> int:
    """About how many bytes of text a shard has. Text packs to a third."""
    if shard.stamp is None:
        return 0
    is_packed = shard.stamp.path.suffix.lower() in (".gz", ".zst", ".zstd", ".parquet")
    return shard.stamp.size * (3 if is_packed else 1)
