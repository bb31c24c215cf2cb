"""What a worker does with one block of the corpus: search it, and hand back only what matched."""

from dataclasses import dataclass

import polars as pl

from lineage.leakage.search.leak_search import BlockPairs, LeakSearcher
from lineage.leakage.search.parallel.blocks import Block, detached


@dataclass(frozen=True)
class BlockMatches:
    """`records` are those of the block's `height` that matched, with their place in `other`.

    `nearest` has one pair for each of them, also where a cap has kept it out of `found`.
    """

    found: BlockPairs
    nearest: pl.DataFrame
    records: pl.DataFrame
    height: int


@dataclass(frozen=True, eq=False)
class BlockJob:
    """If it is `thorough`, no cap on the number of pairs can hide a record that matches."""

    searcher: LeakSearcher
    thorough: bool

    def __call__(self, block: Block) -> BlockMatches:
        found = latest = self.searcher.search(block.rows, block.number, block.is_only)
        nearest = _nearest(found.pairs)
        while self.thorough and latest.near.truncated and latest.pairs.height:
            places = pl.int_range(block.rows.height, eager=True)
            places = places.filter(~places.is_in(nearest["other"].implode()))
            if places.is_empty():
                break
            latest = self.searcher.search(block.rows[places], block.number + 1, False)
            more = _nearest(latest.pairs.with_columns(other=places[latest.pairs["other"]]))
            nearest = pl.concat([nearest, more], how="diagonal")
        matched = nearest["other"].sort()
        records = detached(block.rows[matched].with_columns(other=matched))
        return BlockMatches(found, nearest, records, block.rows.height)


def _nearest(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.sort("other", "distance", "row").filter(pl.col("other").is_first_distinct())
