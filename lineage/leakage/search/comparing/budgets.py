"""How much work one block of the corpus may take, in the nominal seconds of `costs`."""

import math
from dataclasses import astuple, dataclass, replace
from typing import Self

from lineage.leakage.search.parallel import blocks


@dataclass(frozen=True)
class Allowance:
    """The first three are limits, below which every pair is compared and no bucket is searched.

    They are for the whole block, for its shelves of short texts, and for any other shelves. The
    next three are for the first round's buckets, for its verifying, and for all later rounds.
    """

    whole_block: float = 0
    short_shelves: float = 0
    other_shelves: float = 0
    looking: float = 0
    verifying: float = 0
    widening: float = 0
    sampling: float = 0

    def times(self, factor: float) -> Self:
        return type(self)(*(seconds * factor for seconds in astuple(self)))


# Short texts get the most: buckets serve them worst, and a sieve best.
# A corpus of one block is done in seconds either way, so it can be searched more lavishly.
_ONLY_BLOCK = Allowance(8, 40, 2, looking=1.5, verifying=1.5, widening=20, sampling=0.5)
_ONE_OF_MANY = Allowance(2, 40, 0.3, looking=0.05, verifying=0.6, widening=15, sampling=0.01)
# Real near pairs are made of common grams, and are harder to find than any that can be planted.
# So shelves on which a sample shows misses are searched again.
_AGAIN = (
    Allowance(0, 120, 15, looking=8, verifying=6, widening=30),
    Allowance(0, 240, 70, looking=40, verifying=30, widening=80),
)
ONLY_GUESSING = Allowance(looking=0.5)


def for_block(size: int, is_only: bool, exhaustive: bool | None) -> list[Allowance]:
    """One for each search of a block of `size` bytes. `exhaustive` is None to let cost decide."""
    first = _ONLY_BLOCK if is_only else _ONE_OF_MANY
    if exhaustive is not None:
        limit = math.inf if exhaustive else -1
        first = replace(first, whole_block=limit, short_shelves=-1, other_shelves=-1)
    return [each.times(max(1, size / blocks.BLOCK_BYTES)) for each in (first, *_AGAIN)]
