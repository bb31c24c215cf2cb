"""Merging which rows there are, and their texts and attributes, cell by cell."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import polars as pl

from lineage.history.merging.conflicts import Conflicts
from lineage.history.merging.sides import Parent, Sides
from lineage.history.revision import Revision, any_differs, differs, revision
from lineage.model.columns import Column, keys_of
from lineage.model.frames import aligned, last_per_id
from lineage.model.hashing import text_hashes
from lineage.model.tables import TableName


@dataclass(frozen=True)
class MergedRows:
    """`rescued` are rows that one side removed and that stay; `by_second` if that one kept it."""

    revision: Revision
    texts: pl.DataFrame
    present: pl.Series
    rescued: pl.DataFrame


def merge_rows(sides: Sides, columns: Sequence[Column], conflicts: Conflicts) -> MergedRows:
    first, second = sides.first.timeline, sides.second.timeline
    one, other = (aligned(sides.first.ids, each.rows()) for each in (first, second))
    is_erased = one["id"].is_in(first.erased.implode())
    apart = one["content_hash"].ne_missing(other["content_hash"]) | is_erased
    present = one["id"].filter(~apart & one["position"].is_not_null())
    order = other["position"].filter(apart).arg_sort(nulls_last=True)
    one, other = (each.filter(apart)[order] for each in (one, other))
    is_erased = is_erased.filter(apart)[order]
    ids = one["id"]
    in_first, in_second = (rows["position"].is_not_null() & ~is_erased for rows in (one, other))
    stays, contested = _presence(sides, (one, other), in_first, in_second, conflicts)

    def merged(table: TableName, keys: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
        timelines = (first, second, *sides.bases)
        ours, theirs, *bases = (aligned(ids, t.cells(table, ids, keys)) for t in timelines)
        cells = ids.to_frame()
        for column in (column for column in columns if column.key in keys):
            own = (frame[column.key] for frame in (ours, theirs, *bases))
            cell = _cell(ids, in_first & in_second, column.name, conflicts, *own)
            cell = theirs[column.key].zip_with(~in_first, cell)
            cells = cells.with_columns(pl.when(stays).then(cell).alias(column.key))
        return ours, cells

    text_keys = keys_of(columns, "text")
    old_texts, texts = merged("texts", text_keys)
    arrivals = (stays & ~in_first).cum_sum().cast(pl.Int64)
    credit = ("id", "annotator", "guideline", "reason")
    new = aligned(ids, last_per_id(second.lines("rows", ids, columns=credit))).with_columns(
        position=pl.when(stays).then(
            one["position"].fill_null(first.head.next_position + arrivals - 1)
        ),
        text_hash=pl.when(stays).then(text_hashes(texts, text_keys)),
    )
    texts = texts.filter(any_differs(old_texts, texts, text_keys))
    attributes = merged("attributes", keys_of(columns, "attribute"))
    return MergedRows(
        revision(one, new, *attributes, lambda: texts.iter_slices(32_768)),
        texts,
        pl.concat([present, ids.filter(stays)]),
        pl.DataFrame({"id": ids, "by_second": in_second}).filter(contested & stays),
    )


def _presence(
    sides: Sides,
    rows: tuple[pl.DataFrame, pl.DataFrame],
    in_first: pl.Series,
    in_second: pl.Series,
    conflicts: Conflicts,
) -> tuple[pl.Series, pl.Series]:
    """Which rows stay, and which one side removed while the other edited or decided on them."""
    ids = rows[0]["id"]
    bases = [aligned(ids, base.rows(ids))["content_hash"] for base in sides.bases]

    def changed(parent: Parent, state: pl.DataFrame) -> pl.Series:
        edited = _any(state["content_hash"].ne_missing(base) for base in bases)
        decided = parent.own_decisions.filter(pl.col("kind") != "consensus")["id"]
        return edited | (ids.is_in(decided.implode()) & state["position"].is_not_null())

    by_first, by_second = changed(sides.first, rows[0]), changed(sides.second, rows[1])
    contested = (in_first != in_second) & by_first & by_second
    state = pl.DataFrame({"id": ids, "first": in_first, "second": in_second}).filter(contested)
    in_words = pl.col("first", "second").replace_strict({True: "kept", False: "removed"})
    wins = conflicts.takes_second(None, state.with_columns(in_words))
    takes_second = (by_second & ~by_first).scatter(contested.arg_true(), wins.fill_null(False))
    return in_second.zip_with(takes_second, in_first), contested


def _cell(
    ids: pl.Series,
    in_both: pl.Series,
    name: str,
    conflicts: Conflicts,
    first: pl.Series,
    second: pl.Series,
    *bases: pl.Series,
) -> pl.Series:
    """Where the bases disagree, both sides count as having changed the cell."""
    by_first, by_second = (_any(differs(side, base) for base in bases) for side in (first, second))
    apart = in_both & differs(first, second)
    contested = apart & by_first & by_second
    cells = pl.DataFrame({"id": ids, "base": bases[-1], "first": first, "second": second})
    wins = conflicts.takes_second(name, cells.filter(contested))
    takes_second = (apart & ~by_first).scatter(contested.arg_true(), wins.fill_null(False))
    return second.zip_with(takes_second, first)


def _any(masks: Iterable[pl.Series]) -> pl.Series:
    result: pl.Series = reduce(operator.or_, masks)
    return result
