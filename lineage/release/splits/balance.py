"""Measure how balanced a split is, and explain any imbalance."""

from collections.abc import Iterator, Mapping

import numpy as np

from lineage.errors import counted, quoted
from lineage.leakage.arrays import Array
from lineage.release.splits.dealing import FREE, held_by
from lineage.release.splits.results import SplitSide
from lineage.release.splits.settings import SplitSettings

# A side is uneven if it misses its share by this part of it, and by more than a few rows.
_OF_ALL_ROWS, _OF_A_STRATUM, _FEW_ROWS = 0.1, 0.5, 3


def described(shares: Mapping[str, float], sides: Array, is_new: Array) -> tuple[SplitSide, ...]:
    placed = sides != FREE
    rows = np.bincount(sides[placed], minlength=len(shares)).tolist()
    new = np.bincount(sides[placed & is_new], minlength=len(shares)).tolist()
    return tuple(
        SplitSide(value, rows[n], new[n], rows[n] / max(1, sum(rows)), share or None)
        for n, (value, share) in enumerate(shares.items())
    )


def unevenness(
    settings: SplitSettings, shares: Mapping[str, float], sides: Array, strata: Array, units: Array
) -> Iterator[str]:
    """`units` has the size of each unit of new rows."""
    targets = np.array(list(shares.values()))
    held = held_by(strata, sides, strata.max() + 1, len(targets))
    # The sides that have a share come first.
    held, targets = held[:, targets > 0], targets[targets > 0]
    rows, faults = held.sum(axis=0), []
    if (misses := _misses(rows, targets, _OF_ALL_ROWS)).any():
        side = int(misses.argmax())
        faults.append(
            f"{settings.column} {quoted(list(shares)[side])} has {rows[side] / rows.sum():.1%} of "
            f"the rows instead of {targets[side]:.1%}"
        )
    present = int(held.any(axis=1).sum())
    if present > 1 and (uneven := int(_misses(held, targets, _OF_A_STRATUM).any(axis=1).sum())):
        faults.append(f"in {uneven:,} of {present:,} classes a side is far from its share")
    if not faults:
        return
    yield f"The split is uneven: {', and '.join(faults)}. " + _cause(settings, units, len(sides))


def _misses(held: Array, targets: Array, tolerance: float) -> Array:
    ideal = held.sum(axis=-1, keepdims=True) * targets
    misses = np.abs(held - ideal)
    return np.where(misses > np.maximum(tolerance * ideal, _FEW_ROWS), misses, 0)


def _cause(settings: SplitSettings, units: Array, rows: int) -> str:
    largest = int(units.max())
    if units.sum() < rows and largest < _OF_ALL_ROWS * rows:
        return "Older rows stay where they are, and a locked side takes no new ones."
    joiners = "Chains of duplicates" if settings.group_by is None else "Groups and duplicates"
    cause = f"{joiners} hold as many as {counted(largest, 'row')} ({largest / rows:.1%}) together."
    if settings.threshold == 0 or settings.group_by is not None:
        return cause
    return f"{cause} A lower --threshold makes shorter chains; --redo applies it."
