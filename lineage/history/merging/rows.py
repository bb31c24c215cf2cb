"""Merging which rows there are, and their texts and attributes, cell by cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lineage.history.merging.conflicts import Conflicts
from lineage.history.merging.sides import Parent, Sides
from lineage.history.merging.start import DISPUTED, States, cell_changed, changed, name_of
from lineage.history.write.revision import Revision, any_differs, differs, revision
from lineage.model.columns import Column, Role, keys_of
from lineage.model.frames import aligned, last_per_id
from lineage.model.hashing import text_hashes


@dataclass(frozen=True)
class MergedRows:
    """`in_both` are on both sides. `one_sided` stay though only one has them; see `by_second`.

    `texts_apart` has the id and merged text_hash of each row whose text differs between the sides.
    """

    revision: Revision
    texts: pl.DataFrame
    in_both: pl.Series
    one_sided: pl.DataFrame
    texts_apart: pl.DataFrame


def merge_rows(sides: Sides, columns: Sequence[Column], conflicts: Conflicts) -> MergedRows:
    first, second = sides.first.timeline, sides.second.timeline
    one, other = (aligned(sides.first.ids, each.rows()) for each in (first, second))
    is_erased = one["id"].is_in(first.erased.implode())
    in_both = one["id"].filter(
        one["position"].is_not_null() & other["position"].is_not_null() & ~is_erased
    )
    apart = one["content_hash"].ne_missing(other["content_hash"]) | is_erased
    order = other["position"].filter(apart).arg_sort(nulls_last=True)
    one, other = one.filter(apart)[order], other.filter(apart)[order]
    is_erased = is_erased.filter(apart)[order]
    ids = one["id"]

    states = States([*columns, *(column for base in sides.bases for column in base.body.columns)])
    start = states.start(sides.bases, ids)
    ours, theirs = (
        states.at(timeline, ids).with_columns(pl.col("present") & ~is_erased)
        for timeline in (first, second)
    )
    in_first, in_second = ours["present"], theirs["present"]
    stays = _presence(sides, start, ours, theirs, conflicts)
    nothing = ids.clear(len(ids))

    def merged(role: Role) -> tuple[pl.DataFrame, pl.DataFrame]:
        old, new = [ids], [ids]
        for column in (column for column in columns if column.role == role):
            own = [state[name_of(role, column.key)] for state in (start, ours, theirs)]
            cell = _cell(ids, in_first & in_second, column.name, conflicts, *own)
            cell = own[2].zip_with(~in_first, cell)
            old.append(own[1].alias(column.key))
            new.append(cell.zip_with(stays, nothing).alias(column.key))
        return pl.DataFrame(old), pl.DataFrame(new)

    text_keys = keys_of(columns, "text")
    old_texts, texts = merged("text")
    arrivals = (stays & ~in_first).cum_sum().cast(pl.Int64)
    credit = ("id", "annotator", "guideline", "reason")
    new = aligned(ids, last_per_id(second.lines("rows", ids, columns=credit))).with_columns(
        position=pl.when(stays).then(
            one["position"].fill_null(first.head.next_position + arrivals - 1)
        ),
        text_hash=pl.when(stays).then(text_hashes(texts, text_keys)),
    )
    texts = texts.filter(any_differs(old_texts, texts, text_keys))
    return MergedRows(
        revision(one, new, *merged("attribute"), lambda: texts.iter_slices(32_768)),
        texts,
        in_both,
        pl.DataFrame({"id": ids, "by_second": in_second}).filter(stays & (in_first != in_second)),
        new["id", "text_hash"].filter(in_first & in_second, one["text_hash"] != other["text_hash"]),
    )


def _presence(
    sides: Sides, start: pl.DataFrame, one: pl.DataFrame, other: pl.DataFrame, conflicts: Conflicts
) -> pl.Series:
    """Which rows stay. It is a conflict if one side removed what the other edited or decided."""

    def touched(parent: Parent, state: pl.DataFrame) -> pl.Series:
        decided = parent.own_live.filter(pl.col("kind").is_in(["set", "adjudication"]))["id"]
        return changed(state, start) | (state["id"].is_in(decided.implode()) & state["present"])

    in_first, in_second = one["present"], other["present"]
    by_first, by_second = touched(sides.first, one), touched(sides.second, other)
    contested = (in_first != in_second) & by_first & by_second
    rows = pl.DataFrame({"id": one["id"], "first": in_first, "second": in_second}).filter(contested)
    in_words = pl.col("first", "second").replace_strict({True: "kept", False: "removed"})
    wins = conflicts.takes_second(None, rows.with_columns(in_words))
    takes_second = (by_second & ~by_first).scatter(contested.arg_true(), wins)
    return in_second.zip_with(takes_second, in_first)


def _cell(
    ids: pl.Series,
    in_both: pl.Series,
    name: str,
    conflicts: Conflicts,
    start: pl.Series,
    first: pl.Series,
    second: pl.Series,
) -> pl.Series:
    if first.equals(second):
        return first
    by_first, by_second = cell_changed(first, start), cell_changed(second, start)
    apart = in_both & differs(first, second)
    contested = apart & by_first & by_second
    cells = pl.DataFrame({"id": ids, "base": start, "first": first, "second": second})
    cells = cells.filter(contested).with_columns(pl.col("base").replace(DISPUTED, None))
    wins = conflicts.takes_second(name, cells)
    return second.zip_with((apart & ~by_first).scatter(contested.arg_true(), wins), first)
