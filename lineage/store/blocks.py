"""Which runs of commits may be read from a checkpoint, and what their checkpoints are called.

A commit is in one block at most, so together the checkpoints are no larger than what they fold.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from lineage.store.commits import Commit, CommitBlock, line_after

# Blocks grow as a counter's digits carry, so few are needed and each is seldom made again.
_SIZES = (1024, 256, 64, 16)
# Above this, a commit's lines cost more to read than its files do to open.
_SMALL_COMMIT_BYTES = 100_000
# Raise it when a checkpoint of the same name would hold something else.
_LAYOUT = 1


def era_of(erasure_ids: Iterable[str]) -> str:
    """What every block's name begins with. Each erasure changes it."""
    facts = (_LAYOUT, _SMALL_COMMIT_BYTES, sorted(erasure_ids))
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def blocks_of(heads: Iterable[Commit], era: str) -> dict[str, CommitBlock]:
    """By the id of each commit in one. Where lines share commits, the earlier head has them."""
    blocks: dict[str, CommitBlock] = {}
    for run in (run for strand in _strands(heads) for run in _runs(strand)):
        small = tuple(commit for commit in run if commit.bytes < _SMALL_COMMIT_BYTES)
        block = CommitBlock(f"{era}-{run[-1].id[:32]}-{len(run)}", small)
        blocks |= {commit.id: block for commit in small}
    return blocks


def _strands(heads: Iterable[Commit]) -> Iterator[list[Commit]]:
    taken: set[str] = set()
    for head in heads:
        strand = line_after(head, taken)
        taken.update(commit.id for commit in strand)
        yield strand


def _runs(strand: Sequence[Commit]) -> Iterator[Sequence[Commit]]:
    start = 0
    for size in _SIZES:
        while start + size <= len(strand):
            yield strand[start : start + size]
            start += size
