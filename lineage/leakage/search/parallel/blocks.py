"""Cutting a stream of rows into the blocks that are searched one at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from lineage.leakage.inputs.fields import DOCUMENT

BLOCK_BYTES = 32_000_000
# Every block costs a pass over the rows, so all are larger but the first, which lets a corpus of
# moderate size use two cores.
_GROWTH = 2.625
# What a row costs beside its text, so that a block of very short texts is no larger in memory.
_ROW_BYTES = 40


@dataclass(frozen=True)
class Block:
    """`first` counts the rows of the blocks before it."""

    number: int
    first: int
    rows: pl.DataFrame
    is_only: bool


def sizes_of(texts: pl.Series) -> pl.Series:
    return texts.str.len_bytes().cast(pl.Int64) + _ROW_BYTES


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows taken from a block still point into its buffers, and would keep all of it alive."""
    return pl.DataFrame(rows.to_arrow(compat_level=pl.CompatLevel.oldest()))


def in_blocks(
    batches: Iterable[pl.DataFrame], growth: float = _GROWTH, starts_small: bool = True
) -> Iterator[Block]:
    """Cuts depend on the texts alone, so a file gives the same result in any format."""
    held: list[pl.DataFrame] = []
    number = first = size = 0
    for batch in batches:
        while batch.height:
            sizes = sizes_of(batch[DOCUMENT if DOCUMENT in batch.columns else "text"])
            limit = BLOCK_BYTES * (1 if starts_small and not number else growth)
            fitting = int((sizes.cum_sum() - sizes + size < limit).sum())
            held.append(batch.head(fitting))
            size += int(sizes.head(fitting).sum())
            batch = batch.slice(fitting)
            if batch.height:
                height = sum(map(len, held))
                yield Block(number, first, _taken(held), is_only=False)
                number, first, size = number + 1, first + height, 0
    if held:
        yield Block(number, first, _taken(held), is_only=number == 0)


def _taken(held: list[pl.DataFrame]) -> pl.DataFrame:
    """No name may keep a block alive while the next is read."""
    rows = pl.concat(held, rechunk=True)
    held.clear()
    return rows
