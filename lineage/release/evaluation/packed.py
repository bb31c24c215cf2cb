"""Probabilities that stand in one cell, spread into a column for each class.

A cell may be a list of numbers, an object by class, or what a transformers pipeline returns. Each
may be written as JSON, or as Python and numpy print it.
"""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lineage.errors import InputError, listed, quoted
from lineage.formats.predictions.names import PREDICTION, PREFIX
from lineage.formats.predictions.probabilities import ids_in
from lineage.formats.tables.table import Table, keyed
from lineage.model.columns import LINE
from lineage.model.frames import aligned
from lineage.model.ordering import in_order
from lineage.model.spellings import classes_meant
from lineage.release.evaluation.answers import TrueLabels

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NAME = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[0-9]+"""
_LABEL, _SCORE = (
    rf"""["']{key}["']: *({v})""" for key, v in (("label", _NAME), ("score", _NUMBER))
)
_ITEM = rf"\{{\s*(?:{_LABEL},\s*{_SCORE}|{_SCORE},\s*{_LABEL})\s*\}}"
_ENTRY = rf"({_NAME}): *({_NUMBER})"
# By shape: a whole cell, and one of its items.
_SHAPES = {
    "pipeline": (rf"^[\[\s]*{_ITEM}(?:[,\s]+{_ITEM})*[\]\s]*$", _ITEM),
    "object": (rf"^\{{\s*{_ENTRY}(?:,\s*{_ENTRY})+\s*\}}$", _ENTRY),
    "list": (rf"^\[[\[\s]*{_NUMBER}(?:[,\s]+{_NUMBER})+[\]\s]*\]$", _NUMBER),
}
_USUAL = r"(.*_)?(preds?|predictions?|probs?|probas?|probabilit(y|ies)|scores?|outputs?|results?)"
_STANDARD_ERRORS = 2


def unpacked(table: Table, ids: Sequence[str], named: Sequence[str], answers: TrueLabels) -> Table:
    """`table` itself, unless a column holds such cells, and is `named`, usual or alone."""
    others = [key for key in table.columns if key not in ids]
    keys = named or [key for key in others if len(others) == 1 or re.fullmatch(_USUAL, key)]
    if not keys or (head := next(table.batches(), None)) is None:
        return table
    shapes = {key: shape for key in keys if (shape := _shape_of(head[key], answers))}
    if len(shapes) > 1:
        raise InputError(
            f"{table.name}: {listed(table.columns[key] for key in shapes)} may each hold the "
            "probabilities",
            "Say which with --score.",
        )
    if not shapes:
        return table
    ((key, shape),) = shapes.items()
    is_spare = not named and any(re.fullmatch(PREDICTION, each) for each in others if each != key)
    kept = {k: table.columns[k] for k in (ids if named else table.columns) if k != key}
    try:
        return _spread(table, head, key, shape, ids, kept, answers)
    except InputError:
        if is_spare:  # logits, say, beside predicted labels that can be scored without them
            return table
        raise


def _require_shares(table: Table, head: pl.DataFrame, key: str, shape: str) -> None:
    if not _items(table, head, key, shape)["value"].cast(pl.Float64).is_between(0, 1).all():
        raise InputError(
            f"{table.name}: {quoted(table.columns[key])} has numbers outside 0 to 1",
            "Turn logits or log-probabilities into probabilities with a softmax.",
        )


def _spread(
    table: Table,
    head: pl.DataFrame,
    key: str,
    shape: str,
    ids: Sequence[str],
    kept: dict[str, str],
    answers: TrueLabels,
) -> Table:
    """With the columns `kept`. `head` is its first batch."""
    _require_shares(table, head, key, shape)
    items, said = _items(table, head, key, shape), f"{quoted(table.columns[key])} is read as"
    if shape == "pipeline" and answers.one_a_row and items[LINE].is_unique().all():
        return _top_labels(table, key, {k: kept[k] for k in ids}, answers, f"{said} a label.")

    found = items["name"].unique().to_list()
    classes = _classes(found, answers, table, key)
    is_by_place = not answers.are_numbered and all(_place(name) is not None for name in found)
    if is_by_place and answers.one_a_row:
        truth = aligned(ids_in(table, head, ids), answers.rows)["label"]
        _require_order(items.join(head.select(LINE, truth=truth), on=LINE), classes, table, key)
    names = list(dict.fromkeys([*answers.classes, *classes.values()]))
    columns = keyed([PREFIX + name for name in names], table.name)

    def batches() -> Iterator[pl.DataFrame]:
        for batch in table.batches():
            given = _items(table, batch, key, shape)
            known = _classes(given["name"].unique().to_list(), answers, table, key)
            given = given.with_columns(pl.col("name").replace_strict(known, default=None))
            # A pipeline leaves out the classes past its `top_k`.
            cells = given.group_by(LINE).agg(
                pl.col("value").filter(pl.col("name") == name).first().fill_null("0").alias(own)
                for own, name in zip(columns, names, strict=True)
            )
            rest = batch.select(LINE, *(k for k in kept if k not in columns))
            yield rest.join(cells, on=LINE, how="left", maintain_order="left")

    order = f", in the order {listed(answers.classes, most=10)}" if is_by_place else ""
    notes = (*table.notes, f"{said} each class's probability{order}.")
    return replace(table, columns=kept | columns, batches=batches, notes=notes)


def _shape_of(cells: pl.Series, answers: TrueLabels) -> str | None:
    cells = cells.drop_nulls().head(100)
    if cells.is_empty() or cells[0][0] not in "[{":
        return None
    shape = next(
        (s for s, (whole, _) in _SHAPES.items() if cells.head(1).str.contains(whole)[0]), None
    )
    if shape == "list":  # numbers may also be the members of a set, or a class's name
        is_label = not cells.str.contains(r"[.eE]").any() and not answers.one_a_row
        return None if is_label or cells[0] in answers.classes else shape
    return shape


def _items(table: Table, batch: pl.DataFrame, key: str, shape: str) -> pl.DataFrame:
    """`LINE`, `name` and `value` of each item. A list's names are as a pipeline numbers them."""
    (whole, one), item = _SHAPES[shape], pl.col("item")
    cells = batch.select(LINE, item=pl.col(key)).drop_nulls()
    if (bad := cells.filter(~item.str.contains(whole))).height:
        raise InputError(
            f"{table.place(bad[LINE][0])}: {quoted(table.columns[key])} is "
            f"{quoted(bad['item'][0])}, and not probabilities as in the first row"
        )
    cells = cells.with_columns(item.str.extract_all(one))
    if shape == "list":
        if (short := cells.filter(item.list.len() != item.list.len().max())).height:
            raise InputError(f"{table.place(short[LINE][0])}: the list is shorter than the others")
        items = cells.with_columns(name=pl.int_ranges(item.list.len())).explode("item", "name")
        return items.select(LINE, name=pl.format("LABEL_{}", "name"), value=item)
    (name, n), (value, v) = (
        ((_LABEL, 1), (_SCORE, 1)) if shape == "pipeline" else ((one, 1), (one, 2))
    )
    items = cells.explode("item").select(
        LINE, name=item.str.extract(name, n), value=item.str.extract(value, v)
    )
    names = {each: _unquoted(each) for each in items["name"].unique()}
    return items.with_columns(pl.col("name").replace(names))


def _unquoted(name: str) -> str:
    try:
        return str(ast.literal_eval(name) if name[0] == "'" else json.loads(name))
    except (ValueError, SyntaxError):
        return name


def _place(name: str) -> int | None:
    return int(found[1]) if (found := re.fullmatch("LABEL_([0-9]{1,9})", name)) else None


def _classes(found: list[str], answers: TrueLabels, table: Table, key: str) -> dict[str, str]:
    """The class that each name stands for. LABEL_0 is the first."""
    places = {name: place for name in found if (place := _place(name)) is not None}
    if len(places) < len(found) or set(found) <= set(answers.classes):
        meant = classes_meant(found, answers.classes)
        return {name: meant.get(name, name) for name in in_order(found)}
    if places and max(places.values()) + 1 != len(answers.classes):
        raise InputError(
            f"{table.name}: {quoted(table.columns[key])} has {max(places.values()) + 1} numbers "
            f"a row, and the classes are {listed(answers.classes, most=10)}",
            "Give each probability its class's name, in an object or a column p_CLASS.",
        )
    return {name: answers.classes[place] for name, place in places.items()}


def _require_order(items: pl.DataFrame, classes: dict[str, str], table: Table, key: str) -> None:
    """Refuse numbers that have no names if another order of the classes fits clearly better."""
    from scipy.optimize import linear_sum_assignment

    top = items.sort(pl.col("value").cast(pl.Float64)).unique(LINE, keep="last")
    names = pl.Enum(list(classes.values()))
    said, truth = top["name"].replace_strict(classes).cast(names), top["truth"]
    pairs = pl.DataFrame([said, truth.cast(names, strict=False)]).drop_nulls()
    met = np.zeros((len(classes), len(classes)))
    np.add.at(met, tuple(each.to_physical().to_numpy() for each in pairs), 1)
    gain = met[linear_sum_assignment(met, maximize=True)].sum() - met.trace()
    if gain > _STANDARD_ERRORS * np.sqrt(pairs.height):
        order = [classes[name] for name in sorted(classes, key=lambda name: _place(name) or 0)]
        raise InputError(
            f"{table.name}: the numbers in {quoted(table.columns[key])} name no classes, and do "
            f"not seem to be in the order {listed(order, most=10)}",
            "Give each its class's name, or declare the order with `lineage init --labels A,B,C`.",
        )


def _top_labels(
    table: Table, key: str, ids: dict[str, str], answers: TrueLabels, note: str
) -> Table:
    """A pipeline's one label a row. Between two classes, its score gives both probabilities."""
    columns = {"prediction": table.columns[key]} | (
        {"score": "score"} if answers.are_binary else {}
    )

    def batches() -> Iterator[pl.DataFrame]:
        for batch in table.batches():
            top = _items(table, batch, key, "pipeline").unique(LINE, keep="first")
            top = top.select(LINE, prediction="name", score="value").select(LINE, *columns)
            yield batch.select(LINE, *ids).join(top, on=LINE, how="left", maintain_order="left")

    return replace(table, columns=ids | columns, batches=batches, notes=(*table.notes, note))
