"""Split a stored table into parts that can each be scanned quickly."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby, islice

from lineage.errors import DamagedStoreError
from lineage.history.read.checkpoints import Checkpoint, checkpoint
from lineage.store.commits import Commit, CommitBlock, Placed, file_groups
from lineage.store.manifests import damaged

# Fewer than this are read sooner than a checkpoint.
_MANY_FILES = 3


@dataclass(frozen=True)
class Folded:
    """The checkpoints' lines from depth `first` to `last`, whose places are `shift` higher."""

    checkpoints: tuple[Checkpoint, ...]
    first: int
    last: int
    shift: int


# Stored files come as paths, each with its commit's place.
Part = dict[str, int] | Folded


def parts(commits: Sequence[Commit], table: str, since: int, held: ExitStack) -> list[Part]:
    """A table's parts after the first `since` commits, in order, readable while `held` is open.

    A commit's place in `commits` counts from 1, so along one line of history it is its depth.
    """
    found: list[Part] = []
    unfolded: list[Placed] = []
    opened: dict[CommitBlock, Checkpoint | None] = {}
    can_extend = False
    for block, run in _runs(commits, since):
        own = None
        if block and has_many(run, table):
            own = opened[block] = (
                opened[block] if block in opened else checkpoint(block, table, held)
            )
        if block is None or own is None:
            unfolded += run
            can_extend = False
            continue
        found += file_groups(unfolded, table)
        (place, first), (_, last), unfolded = run[0], run[-1], []
        part = Folded((own,), first.depth, last.depth, place - first.depth)
        if can_extend and first is block.commits[0] and (joined := _joined(found[-1], part)):
            found[-1] = joined
        else:
            found.append(part)
        can_extend = last is block.commits[-1]
    return [*found, *file_groups(unfolded, table)]


def has_many(run: Iterable[Placed], table: str) -> bool:
    """Whether a checkpoint is worth reading in place of these commits' files."""
    files = (file for _, commit in run for file in commit.files(table))
    return len(list(islice(files, _MANY_FILES))) == _MANY_FILES


def unreadable(error: BaseException) -> DamagedStoreError:
    return damaged("a table", f"cannot be read ({error})")


def _runs(
    commits: Sequence[Commit], since: int
) -> Iterator[tuple[CommitBlock | None, list[Placed]]]:
    """The commits that follow each other both here and in one block."""
    placed = enumerate(commits[since:], since + 1)
    for (block, _), run in groupby(placed, lambda each: (each[1].block, each[0] - each[1].depth)):
        yield block, list(run)


def _joined(one: Part, other: Folded) -> Folded | None:
    if isinstance(one, Folded) and one.shift == other.shift:
        return Folded(one.checkpoints + other.checkpoints, one.first, other.last, one.shift)
    return None
