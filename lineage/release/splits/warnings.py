"""Warnings and errors about a split."""

from collections.abc import Iterator

import polars as pl

from lineage.errors import InputError, counted, listed, quoted
from lineage.leakage.arrays import Array
from lineage.release.splits.dealing import FREE
from lineage.release.splits.rows import Rows
from lineage.release.splits.settings import SplitSettings
from lineage.release.splits.ties import Ties


def on_column(
    settings: SplitSettings, earlier: SplitSettings | None, rows: Rows, has_new: bool, redo: bool
) -> Iterator[str]:
    name = quoted(settings.column)
    if earlier is None and not has_new:
        yield (
            f"The rows already have a {name} that this command did not make, and it is kept. "
            f"`lineage dupes --across {settings.column}` checks it, and --redo replaces it."
        )
    if redo and earlier and earlier.group_by and not settings.group_by:
        yield f"The last {name} was grouped by {quoted(earlier.group_by)}, and this is not."
    if rows.cleared:
        yield f"--redo takes the {name} from {counted(rows.cleared, 'row')} outside --where."
    if has_new and rows.groups is not None and (loose := rows.groups.null_count()):
        yield (
            f"{quoted(settings.group_by)} is empty in {counted(loose, 'row')}, "
            "each of which counts as a group of its own."
        )


def on_ties(settings: SplitSettings, ids: pl.Series, ties: Ties, sides: Array) -> Iterator[str]:
    column = settings.column
    tied_to = "duplicates" if settings.group_by is None else "duplicates or group"
    if len(found := ids.filter(ties.bridging)):
        yield (
            f"Bridging two {column}s, with {tied_to} in both: {counted(len(found), 'new row')}, "
            f"{listed(found, len(found))}. Each follows its nearest, and no old row moves."
        )
    if len(found := ids.filter(sides == FREE)):
        yield (
            f"Left without a {column}, with {tied_to} in a locked one: "
            f"{counted(len(found), 'new row')}, {listed(found, len(found))}. "
            "--override-lock REASON lets them join it."
        )
    if len(found := ids.filter(ties.crossing)):
        yield (
            f"Already apart from their {tied_to}, and not moved: {counted(len(found), 'row')}, "
            f"{listed(found, len(found))}. `lineage dupes --across {column}` lists the duplicates."
        )


def too_few(settings: SplitSettings, rows: int, units: int) -> InputError:
    wanted = "train and test" if settings.folds is None else f"{settings.folds} folds"
    if units == rows:
        return InputError(f"{counted(rows, 'row')} cannot fill {wanted}")
    joiners = "duplicates"
    hint = "A lower --threshold makes shorter chains of near-duplicates; 0 joins only equal texts."
    if settings.group_by is not None:
        joiners, hint = "groups and duplicates", f"Group by a column with more values. {hint}"
    return InputError(
        f"{joiners} join the {rows:,} rows into {counted(units, 'cluster')}, too few for {wanted}",
        hint,
    )
