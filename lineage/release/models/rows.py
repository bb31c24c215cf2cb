"""Which rows a model was trained and tested on."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from lineage.errors import InputError, UsageError, counted, listed
from lineage.formats.columns.known import Known
from lineage.formats.options import ReadOptions
from lineage.formats.predictions.probabilities import id_keys, ids_in
from lineage.formats.readers import open_table
from lineage.history.query.cells import SPLIT, cells_in
from lineage.history.query.selection import ids_where
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Column, keys_of
from lineage.model.frames import is_among, without
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


@dataclass(frozen=True)
class RowChoice:
    """The rows for one `use`, by a condition or by ids. With neither, the split decides."""

    use: str
    where: str | None
    ids: Any


def rows_used(
    catalog: Catalog, commit: Commit, sides: tuple[RowChoice, RowChoice], options: ReadOptions
) -> tuple[pl.DataFrame, list[str]]:
    """id, train and test, for the rows that are in either; and warnings."""
    everyone, warnings = ids_where(catalog, commit, None), []
    train, test = (_named(catalog, commit, side, everyone, options) for side in sides)
    if train is None or test is None:
        split = _split(catalog, commit, everyone)
        if split is None and train is None and test is None:
            warnings.append(
                f"{commit.version} has no split, so every row is recorded as a training row. "
                "--train-where and --test-where, or files of ids, say otherwise."
            )
        elif split is not None and train is None:
            warnings += _passed_over(split if test is None else without(split, test))
        if train is None:
            train = everyone if split is None else split.filter(split="train")["id"]
            train = train if test is None else train.filter(~train.is_in(test.implode()))
        if test is None:
            test = everyone.clear() if split is None else split.filter(split="test")["id"]
    if train.is_empty() and test.is_empty():
        raise InputError(
            f"no row of {commit.version} is in the split 'train' or 'test'",
            "Name the rows with --train-where and --test-where, or with files of ids.",
        )
    used = pl.concat([train, test]).unique().sort().to_frame("id")
    used = used.with_columns(train=is_among(train), test=is_among(test))
    if len(both := used.filter("train", "test")["id"]):
        warnings.append(
            f"Training and test rows overlap in {counted(len(both), 'row')}, which flatters the "
            f"test's scores: {listed(both, len(both))}."
        )
    return used, warnings


def _split(catalog: Catalog, commit: Commit, ids: pl.Series) -> pl.DataFrame | None:
    if SPLIT not in keys_of(commit.body.columns, "attribute"):
        return None
    cells = cells_in(catalog, commit, ids, Column(SPLIT, "attribute"))
    return pl.DataFrame({"id": ids, SPLIT: cells.str.strip_chars().str.to_lowercase()})


def _passed_over(split: pl.DataFrame) -> list[str]:
    others = split[SPLIT].fill_null("")
    others = others.filter(~others.is_in(["train", "test"]))
    if others.is_empty():
        return []
    return [
        f"Left out {counted(len(others), 'row')} whose split is neither train nor test, but "
        f"{listed(others.unique().sort())}. --train-where or --test-where takes them in."
    ]


def _named(
    catalog: Catalog, commit: Commit, side: RowChoice, everyone: pl.Series, options: ReadOptions
) -> pl.Series | None:
    if side.where is not None and side.ids is not None:
        raise UsageError(f"--{side.use}-where and --{side.use}-ids both name the rows", "Keep one.")
    if side.where is not None:
        ids, source = ids_where(catalog, commit, side.where), f"--{side.use}-where"
    elif side.ids is not None:
        ids, source = _read_ids(catalog, side.ids, everyone, options)
    else:
        return None
    if ids.is_empty():
        raise InputError(f"{source} names no row of {commit.version}")
    # A model that is recorded late may have seen rows that were erased meanwhile.
    known = pl.concat([everyone, Timeline.at(catalog, commit).erased_rows()])
    if len(unknown := ids.filter(~ids.is_in(known.implode())).unique().sort()):
        raise InputError(
            f"{source} names {counted(len(unknown), 'row')} that {commit.version} lacks: "
            f"{listed(unknown, len(unknown))}",
            "Name the version that the model saw with --at.",
        )
    return ids


def _read_ids(
    catalog: Catalog, data: Any, everyone: pl.Series, options: ReadOptions
) -> tuple[pl.Series, str]:
    if isinstance(data, list | tuple | set | frozenset | range) or getattr(data, "ndim", 2) == 1:
        is_text = isinstance(data, pl.Series) and data.dtype == pl.String
        data = pl.DataFrame({"id": data if is_text else list(map(str, data))}, {"id": pl.String})
    if isinstance(data, pl.Series):
        data = data.to_frame("id")
    table = open_table(data, options | {"header": True})[0]
    parts = [pl.Series("id", dtype=pl.String)]
    if not table.columns:
        return parts[0], table.name
    key, header = next(iter(table.columns.items()))
    # A plain list has no header, so its first id has been read as one.
    if len(table.columns) == 1 and header in everyone and key != "id" and not options.get("id"):
        keys, parts = [key], [pl.Series("id", [header])]
    else:
        keys = id_keys(table, options, Known(column_names=catalog.column_names))
    return pl.concat([*parts, *(ids_in(table, rows, keys) for rows in table.batches())]), table.name
