"""Remaps, which rename or merge a task's classes, and how a name reads before and after them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

# Pairs of an old and a new name, all applied at once. A class that others are merged into is
# paired with itself, so a new name that stands only once can be taken back.
Remap = tuple[tuple[str, str], ...]
# Those that a task has been through, oldest first.
Remaps = tuple[Remap, ...]


def renaming(then: Remaps, now: Remaps) -> dict[str, str]:
    """What the classes of `then` are called `now`. A merged class cannot be parted again."""
    shared = _shared(then, now)
    steps = [*map(_undoing, reversed(then[shared:])), *map(dict, now[shared:])]
    names: dict[str, str] = {}
    for step in steps:
        names = step | {old: step.get(new, new) for old, new in names.items()}
    return {old: new for old, new in names.items() if old != new}


def former_names(remaps: Remaps) -> dict[str, str]:
    """The names that no class has any longer, each with the name that took its place."""
    names: dict[str, str] = {}
    for step in map(dict, remaps):
        names = step | {old: step.get(new, new) for old, new in names.items() if old not in step}
        names = {old: new for old, new in names.items() if old not in step.values()}
    return names


def declared_under(labels: Iterable[str], then: Remaps, now: Remaps) -> tuple[str, ...]:
    """A list of labels from `then`, as it reads `now`. An undone merge lists all its classes."""
    shared = _shared(then, now)
    for remap in reversed(then[shared:]):
        labels = [name for label in labels for name in _sources(remap, label) or [label]]
    names = renaming(now[:shared], now)
    return tuple(dict.fromkeys(names.get(label, label) for label in labels))


def joined(start: Remaps, one: Remaps, other: Remaps) -> Remaps:
    """What both have made of `start`: without those that either undid, and with what each added.

    Where both have renamed one class, the name that `one` gave it holds.
    """
    kept = _shared(start, one), _shared(start, other)
    # A merge or a revert may have moved some of `start`, so either side can hold them further on.
    ours, theirs, moved = one[kept[0] :], other[kept[1] :], start[max(kept) :]
    own = without(ours, without(moved, theirs))
    theirs = without(theirs, without(moved, ours))
    names = renaming((), own)
    added = (_after(names, each) for each in theirs if each not in own)
    return (*start[: min(kept)], *own, *filter(None, added))


def without(remaps: Remaps, others: Remaps) -> Remaps:
    """Each of `others` takes one like it away."""
    left = list(remaps)
    for each in others:
        if each in left:
            left.remove(each)
    return tuple(left)


def entangled(undone: Remaps, others: Remaps) -> list[str]:
    """The names that undoing some remaps would give back or take away, and that others use."""
    changed = {
        name
        for remap in undone
        for old, new in remap
        for name in ((old,) if (new, new) in remap else (old, new))
        if old != new
    }
    return sorted(changed & {name for remap in others for pair in remap for name in pair})


def _after(names: Mapping[str, str], remap: Remap) -> Remap:
    """What is left to do of a remap that was made without knowing of these new names."""
    kept = {old: names.get(old, old) for old, new in remap if old == new}
    pairs = [
        (kept.get(old, old), kept.get(new, new))
        for old, new in remap
        if old in kept or old not in names
    ]
    return tuple(pairs) if any(old != new for old, new in pairs) else ()


def merged_classes(remap: Remap) -> list[str]:
    return sorted({new for _, new in remap if len(_sources(remap, new)) > 1})


def _sources(remap: Remap, name: str) -> list[str]:
    return [old for old, new in remap if new == name]


def _undoing(remap: Remap) -> dict[str, str]:
    merged = merged_classes(remap)
    return {new: old for old, new in remap if new not in merged}


def _shared(one: Sequence[Remap], other: Sequence[Remap]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
