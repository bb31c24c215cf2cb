"""Export a version with optional masks, weights and soft labels, and count its unlabelled rows."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import BinaryIO

import polars as pl

from lineage.errors import UsageError
from lineage.formats.writers import output_format
from lineage.history.query import export as plain
from lineage.history.query.cells import SPLIT
from lineage.history.query.export import Selection, selected_columns, selected_ids
from lineage.history.query.selection import task_of
from lineage.history.query.transforms import Transform
from lineage.history.read.timeline import Timeline
from lineage.history.records import masked_exports
from lineage.model.columns import Column
from lineage.model.frames import aligned
from lineage.model.results import ExportResult, WithoutLabel
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction

Target = str | os.PathLike[str] | BinaryIO
_WEIGHT = "weight"


@dataclass(frozen=True)
class Extras:
    mask_pii: bool
    regions: Sequence[str]
    patterns: Mapping[str, str]
    weights: bool
    by: Sequence[str]
    soft_labels: bool

    def __post_init__(self) -> None:
        if (self.regions or self.patterns) and not self.mask_pii:
            raise UsageError("--region and --pattern say what to mask", "Add --mask-pii.")
        if self.by and not self.weights:
            raise UsageError("--by says which subgroups to balance", "Add --weights.")


def export(
    catalog: Catalog,
    commit: Commit,
    target: Target,
    selection: Selection,
    format: str | None,
    spreadsheet_safe: bool,
    extras: Extras,
    transact: Callable[[Callable[[Transaction], None]], None],
) -> ExportResult:
    if output_format(target, format, of_version=True) == "huggingface":
        # Without the column `split`, the test rows would be in `train`.
        splits = [column for column in commit.body.columns if column.key == SPLIT]
        kept = [*selected_columns(catalog, commit, selection), *splits]
        selection = replace(selection, columns=[column.name for column in kept])
    selection = replace(selection, masked=extras.mask_pii)
    # Chosen once, so that all that is said of the rows is said of the same ones.
    if extras.weights or selection.where is not None or selection.sample is not None:
        ids = selected_ids(catalog, commit, selection)
        selection = replace(selection, where=None, sample=None, ids=ids)
    transforms = [_weighing(catalog, commit, selection, extras.by, ids)] if extras.weights else []
    write = partial(
        plain.export,
        catalog,
        commit,
        selection=selection,
        format=format,
        spreadsheet_safe=spreadsheet_safe,
    )
    columns = selected_columns(catalog, commit, selection)
    classes = []
    if extras.mask_pii:
        from lineage.release.pii.classes import masked_classes
        from lineage.release.pii.finder import Finder
        from lineage.release.pii.masking import masked_batches

        finder = Finder(extras.regions, extras.patterns, cautious=True)
        classes = list(masked_classes(catalog, commit, columns, finder))
    if extras.soft_labels:
        from lineage.release.soft_labels import soft_labels

        if not selection.labels:
            raise UsageError("soft labels would give away the labels that --no-labels hides")
        masks = {each.task.name: each.names for each in classes}
        transforms.append(soft_labels(catalog, commit, columns, masks))
    if extras.mask_pii:
        counts = dict[str, int]()
        tasks = [task for task in commit.body.tasks if task.name in {c.name for c in columns}]

        def record(done: masked_exports.MaskedRows) -> None:
            counts.update(done.counts)
            transact(lambda transaction: masked_exports.record(transaction, commit, done))

        masking = Transform(
            lambda rows: masked_batches(rows, columns, tasks, classes, finder, record),
            describe=lambda data: reduce(lambda data, each: each.described(data), classes, data),
            warnings=lambda: [each.warning for each in classes],
        )
        with _held_back(target) as file:
            result = write(file, transforms=[masking, *transforms])
        result = replace(result, masked=counts, warnings=(*result.warnings, *finder.warnings()))
    else:
        result = write(target, transforms=transforms)
    if not selection.labels:
        return result
    missing = _without_label(catalog, commit, columns, selection.ids, result.rows)
    return replace(result, without_label=tuple(missing))


@contextmanager
def _held_back(target: Target) -> Iterator[Target]:
    """A stream gets no row until the masks are on record, for its reader may stop at any."""
    if isinstance(target, str | os.PathLike):
        yield target
        return
    with tempfile.TemporaryFile() as whole:
        yield whole
        whole.seek(0)
        shutil.copyfileobj(whole, target)


def _without_label(
    catalog: Catalog, commit: Commit, columns: Sequence[Column], ids: pl.Series | None, rows: int
) -> Iterator[WithoutLabel]:
    timeline = Timeline.at(catalog, commit)
    for column in columns:
        if column.role == "label" and column.filled < commit.body.rows:
            states = timeline.labels(column.name, ids, ["label", "status"])
            # Pairs without a winner may have been left out.
            if (missing := rows - states["label"].count()) > 0:
                tied = states.filter(pl.col("label").is_null(), status="tied").height
                yield WithoutLabel(column.name, tied, missing - tied)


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
