"""Pairs of `chosen` and `rejected` answers, turned into two fixed answers and a winner, and back.

A pair is then one row whichever side wins. A column such as `score_chosen` follows its answer.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from lineage.formats.tables.table import Table
from lineage.model.kinds.preference import ANSWER_NAMES, ANSWERS, other_sides, winners

Sides = tuple[str, str]
VERDICTS: Sides = ("chosen", "rejected")
_LETTERS: tuple[Sides, ...] = (("a", "b"), ("1", "2"))
# `chosen` and `rejected` may also be an ordinary table's flags, counts or dates.
_NO_ANSWER = r"(?i)^\s*(true|false|yes|no|y|n|x|na|[\d\s.,:/+TZ-]*(am|pm|utc)?)\s*$"
# One-word classes come back this often, and answers do not.
_REPEATS = 4


def twins(keys: Collection[str], sides: Sides = ANSWERS) -> list[Sides]:
    """The pairs of columns whose names differ only in their side."""
    pairs = ((key, _with_word(key, *sides)) for key in keys)
    return [(one, other) for one, other in pairs if other != one and other in keys]


def has_verdicts(table: Table) -> bool:
    """Whether a table has two answers under the names `chosen` and `rejected`."""
    keys = table.columns.keys()
    if not keys >= set(VERDICTS) or keys & set(ANSWERS):
        return False
    rows = next((batch for batch in table.batches() if batch.height), None)
    if rows is None or any(rows[key].str.contains(_NO_ANSWER).all() for key in VERDICTS):
        return False
    cells = pl.concat(rows[key] for key in VERDICTS).drop_nulls()
    are_classes = cells.n_unique() * _REPEATS <= len(cells) and not cells.str.contains(r"\s").any()
    # Where they are all that a prompt has, they may yet be the options of a multiple choice.
    return not (are_classes and ("text" in keys or "label" in keys))


def from_verdicts(table: Table, winner: str) -> Table:
    """`chosen` as the first answer, with a column `winner` that says so."""
    names = _names(table.columns, VERDICTS, ANSWERS)
    sided = _either_side(table.renamed(names))

    def batches() -> Iterator[pl.DataFrame]:
        return (batch.with_columns(pl.lit("a").alias(winner)) for batch in sided.batches())

    columns = sided.columns | {winner: winner}
    return replace(
        sided, columns=columns, batches=batches, kinds={winner: "preference"}, by_verdict=True
    )


def names_winners(table: Table, keys: Sequence[str]) -> bool:
    """Whether the first of `keys` names answers, and not by numbers, which may count from 0."""
    rows = next((batch for batch in table.batches() if batch.height), None)
    if rows is None or not keys:
        return False
    cells = rows[keys[0]].drop_nulls()
    return not cells.str.contains("^[0-9]+$").all() and winners(cells).count() * 2 >= len(cells)


def from_marks(table: Table, kept: Collection[str]) -> Table:
    """A column of 1 and 0 for each outcome, such as `winner_model_a`, as one column `winner`."""
    free = (key for key in table.columns if key not in kept)
    keys = [key for key in free if key.startswith("winner_")]
    sides = winners(pl.Series(keys, dtype=pl.String).str.strip_prefix("winner_"))
    marks = dict(zip(keys, sides, strict=True))
    if "winner" in table.columns or not {"a", "b"} <= set(marks.values()) <= {"a", "b", "tie"}:
        return table
    marked = (pl.when(pl.col(k).is_in(["1", "1.0", "true"])).then(pl.lit(marks[k])) for k in marks)
    # Two marks make a cell that is refused as a label.
    winner = pl.concat_str(marked, separator=" and ", ignore_nulls=True).replace("", None)
    columns = {key: name for key, name in table.columns.items() if key not in marks}
    return replace(
        table,
        columns=columns | {"winner": "winner"},
        batches=lambda: (rows.with_columns(winner=winner).drop(keys) for rows in table.batches()),
        structured=table.structured - set(marks),
    )


def from_letters(table: Table, kept: Collection[str]) -> Table:
    """`response_a` and `response_b`, or the like, under the store's names for the two answers."""
    if table.columns.keys() & set(ANSWERS):
        return table
    for sides in _LETTERS:
        for noun in ANSWER_NAMES[:-1]:
            for joint in ("_", ""):
                own = (noun + joint + sides[0], noun + joint + sides[1])
                if table.columns.keys() >= set(own) and own[0] not in kept:
                    names = _names(table.columns, sides, ANSWERS)
                    return table.renamed(names | _names(table.columns, own, ANSWERS))
    return table


def swapped(batch: pl.DataFrame, where: pl.Series, labels: Iterable[str] = ()) -> pl.DataFrame:
    """`batch` with the answers of some rows changing places, and all that names one following."""
    pairs = twins(batch.columns)
    cells = [_either(batch[a], batch[b], where) for pair in pairs for a, b in (pair, pair[::-1])]
    cells += [other_sides(batch[key], where) for key in labels]
    return batch.with_columns(cells)


def verdict_names(keys: Collection[str]) -> dict[str, str]:
    return _names(keys, ANSWERS, VERDICTS)


def _either_side(table: Table) -> Table:
    """How one side's cells are empty holds for its twin too, with which they will change places."""
    pairs = [pair for pair in twins(table.columns) for pair in (pair, pair[::-1])]

    def shared(keys: frozenset[str]) -> frozenset[str]:
        return keys - {one for one, other in pairs if other not in keys}

    return replace(table, blanks=shared(table.blanks), nulls=shared(table.nulls))


def _either(own: pl.Series, other: pl.Series, where: pl.Series) -> pl.Series:
    if isinstance(own.dtype, pl.Extension):
        return _either(own.ext.storage(), other.ext.storage(), where).ext.to(own.dtype)
    return own.zip_with(~where, other)


def _with_word(key: str, old: str, new: str) -> str:
    return re.sub(rf"(?<![^\W_]){old}(?![^\W_])", new, key, count=1)


def _names(keys: Collection[str], old: Sides, new: Sides) -> dict[str, str]:
    return {
        key: _with_word(key, *words)
        for pair in twins(keys, old)
        for key, words in zip(pair, zip(old, new, strict=True), strict=True)
    }
