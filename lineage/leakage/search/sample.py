"""Take the sample of a corpus that tells which phrases are common in it, and its templates."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from lineage.leakage.inputs.corpus import SHARD, Shard
from lineage.leakage.inputs.fields import DOCUMENT, SUPPORT
from lineage.leakage.search.contained import matcher
from lineage.leakage.search.contained.records import plain_records
from lineage.leakage.search.parallel.blocks import in_blocks, sizes_of

_SHARDS_AT_ONCE = 8
# What a shard gives at a time, as a share of a block.
_TURN = 1 / 64


def sample_of(shards: Sequence[Shard]) -> pl.DataFrame:
    """Records in the corpus's order: all of a small corpus, or about `SAMPLE_BYTES` of them.

    Shards from all over the list take turns, since one source's files tend to stand together.
    """
    # In the order of their numbers' reversed bits, each next shard halves the widest gap.
    spread = sorted(shards, key=lambda shard: f"{shard.number:032b}"[::-1])
    waiting = map(_pieces, spread)
    reading = deque(islice(waiting, _SHARDS_AT_ONCE))
    taken, room = [], matcher.SAMPLE_BYTES
    while reading and room > 0:
        if (piece := next(reading[0], None)) is None:
            reading.popleft()
            reading.extend(islice(waiting, 1))
        else:
            taken.append(piece)
            room -= int(sizes_of(piece[DOCUMENT]).sum())
            reading.rotate(-1)
    taken.sort(key=lambda piece: piece[SHARD][0])
    parts = (piece.select("text", SUPPORT, DOCUMENT) for piece in taken)
    return pl.concat([plain_records(pl.Series(dtype=pl.String)), *parts])


def _pieces(shard: Shard) -> Iterator[pl.DataFrame]:
    """Cuts depend on the texts alone, so a file gives the same sample in any format."""
    return (block.rows for block in in_blocks(shard.batches(), _TURN, starts_small=False))
