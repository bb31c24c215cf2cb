"""An export with what only this layer can add to it: masks and weights."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import BinaryIO

import polars as pl

from lineage.errors import UsageError
from lineage.history import export as plain
from lineage.history import masked_exports
from lineage.history.export import Selection, Transform, selected_columns, selected_ids
from lineage.history.selection import task_of
from lineage.model.frames import aligned
from lineage.model.results import ExportResult
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction

_WEIGHT = "weight"


@dataclass(frozen=True)
class Extras:
    mask_pii: bool
    regions: Sequence[str]
    patterns: Mapping[str, str]
    weights: bool
    by: Sequence[str]

    def __post_init__(self) -> None:
        if (self.regions or self.patterns) and not self.mask_pii:
            raise UsageError("--region and --pattern say what to mask", "Add --mask-pii.")
        if self.by and not self.weights:
            raise UsageError("--by says which subgroups to balance", "Add --weights.")


def export(
    catalog: Catalog,
    commit: Commit,
    target: str | os.PathLike[str] | BinaryIO,
    selection: Selection,
    format: str | None,
    spreadsheet_safe: bool,
    extras: Extras,
    transact: Callable[[Callable[[Transaction], None]], None],
) -> ExportResult:
    transforms = []
    if extras.weights:
        ids = selected_ids(catalog, commit, selection)
        selection = replace(selection, where=None, sample=None, ids=ids)
        transforms.append(_weighing(catalog, commit, selection, extras.by, ids))
    write = partial(plain.export, catalog, commit, target, selection, format, spreadsheet_safe)
    if not extras.mask_pii:
        return write(transforms)

    from lineage.release.pii.finder import Finder
    from lineage.release.pii.masking import masked_batches

    finder, counts = Finder(extras.regions, extras.patterns), dict[str, int]()
    columns = selected_columns(catalog, commit, selection)
    tasks = [task for task in commit.body.tasks if task.name in {c.name for c in columns}]

    def record(done: masked_exports.MaskedRows) -> None:
        counts.update(done.counts)
        transact(lambda transaction: masked_exports.record(transaction, commit, done))

    masking = Transform(lambda rows: masked_batches(rows, columns, tasks, finder, record))
    result = write([masking, *transforms])
    return replace(result, masked=counts, warnings=tuple(finder.warnings()))


def _weighing(
    catalog: Catalog, commit: Commit, selection: Selection, by: Sequence[str], ids: pl.Series
) -> Transform:
    from lineage.release.stats.weights import balancing_weights

    if not selection.labels:
        raise UsageError("weights would give away the labels that --no-labels hides")
    if any(column.key == _WEIGHT for column in selected_columns(catalog, commit, selection)):
        raise UsageError(
            f"{commit.version} has a column {_WEIGHT!r} of its own",
            "Leave it out, by naming the others with --columns.",
        )
    weights = balancing_weights(catalog, commit, task_of(catalog, commit, selection.task), by, ids)

    def weighed(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        return (rows.with_columns(aligned(rows["id"], weights)[_WEIGHT]) for rows in batches)

    return Transform(weighed, [_WEIGHT])
