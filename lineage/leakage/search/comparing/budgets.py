"""Time budgets for searching one block of the corpus, in the nominal seconds of `costs`."""

import math
from dataclasses import astuple, dataclass, replace
from typing import Self

from lineage.leakage.search.parallel import blocks


@dataclass(frozen=True)
class Budget:
    """Seconds for each part of a search. Below the first three, every pair is compared.

    Those are for the whole block, its length bands of short texts, and its other bands. The next
    three are for the first round's buckets, for its verifying, and for all later rounds.
    """

    whole_block: float = 0
    short_bands: float = 0
    other_bands: float = 0
    looking: float = 0
    verifying: float = 0
    widening: float = 0
    sampling: float = 0

    def times(self, factor: float) -> Self:
        return type(self)(*(seconds * factor for seconds in astuple(self)))


# Short texts get the most: buckets serve them worst, and a sieve best.
# A corpus of one block is done in seconds either way, so it can be searched more lavishly.
_ONLY_BLOCK = Budget(8, 40, 2, looking=1.5, verifying=1.5, widening=20, sampling=0.5)
_ONE_OF_MANY = Budget(2, 40, 0.3, looking=0.05, verifying=0.6, widening=15, sampling=0.01)
# Real near pairs are made of common grams, and are harder to find than any that can be planted.
# So bands in which a sample shows misses are searched again.
_AGAIN = (
    Budget(0, 120, 15, looking=8, verifying=6, widening=30),
    Budget(0, 240, 70, looking=40, verifying=30, widening=80),
)
ONLY_GUESSING = Budget(looking=0.5)


def for_block(size: int, is_only: bool, exhaustive: bool | None) -> list[Budget]:
    """One for each search of a block of `size` bytes. `exhaustive` is None to let cost decide."""
    first = _ONLY_BLOCK if is_only else _ONE_OF_MANY
    if exhaustive is not None:
        limit = math.inf if exhaustive else -1
        first = replace(first, whole_block=limit, short_bands=-1, other_bands=-1)
    return [each.times(max(1, size / blocks.BLOCK_BYTES)) for each in (first, *_AGAIN)]
