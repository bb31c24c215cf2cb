"""The kind `ranking`: a label puts items in order, stored as a JSON list with the best first."""

import json
import re
from collections.abc import Mapping

import polars as pl

from lineage.errors import quoted
from lineage.model.columns import Task
from lineage.model.kinds.base import Kind
from lineage.model.label_cells import dumped, names_in
from lineage.model.labels import BadLabelError, declared_spelling
from lineage.model.wording import Texts

_HOW = 'Write the items once each, the best first: b > a > c, or ["b", "a", "c"].'


class Ranking(Kind):
    plural = "rankings"
    how_to_answer = "Put the items in order, the best first, as in b > a > c."
    names_classes = is_sequence = True
    format = 2
    item_type = pl.String()
    distances = ("kendall", "nominal")
    hub_category = "text-ranking"

    def parse(self, cell: str, task: Task) -> list[str]:
        return items_in(cell)

    def spelled(self, cells: pl.Series, task: Task) -> pl.Series:
        parsed = {cell: items_in(cell) for cell in cells}
        spelling = declared_spelling({name for names in parsed.values() for name in names}, task)
        return dumped(
            _once_each([spelling(name, cell) for name in names], cell)
            for cell, names in parsed.items()
        )

    def combined(self, votes: pl.DataFrame) -> pl.DataFrame:
        """The items by their mean rank. Where two means are level, the row is tied.

        The items that a vote leaves out, and another on its row names, share its last places.
        """
        item, ranked = pl.col("item"), pl.col("item").list.len().cast(pl.Int64)
        lines = votes.select("id", item=self.decoded(pl.col("label")))
        lines = lines.with_columns(ranked=ranked, rank=pl.int_ranges(1, ranked + 1))
        lines = lines.explode("item", "rank")
        # A left-out item has the rank (ranked + 1 + items) / 2. Summing twice each item's gain on
        # that gives the order of the means, in whole numbers.
        gain = pl.col("ranked") + 1 + item.n_unique().over("id") - 2 * pl.col("rank")
        gains = lines.with_columns(gain=gain).group_by("id", "item").agg(pl.sum("gain"))
        orders = gains.group_by("id").agg(
            item.sort_by("gain", descending=True), is_strict=pl.col("gain").is_unique().all()
        )
        orders = orders.filter("is_strict")
        return orders.select("id", label=dumped(orders["item"].to_list()))

    def class_names(self, label: pl.Expr) -> pl.Expr:
        return self.decoded(label)

    def renamed(self, cells: pl.Series, names: Mapping[str, str]) -> pl.Series:
        """Items that become one take the better place."""
        return dumped(list(dict.fromkeys(names.get(n, n) for n in items_in(c))) for c in cells)

    def in_words(self, label: str, texts: Texts) -> str:
        items = json.loads(label)
        return label if re.search(r"[<>=,|;]|^\[", "".join(items)) else " > ".join(items)


def items_in(cell: str) -> list[str]:
    """A cell's items, from a list or from between `>`. Failing those, a comma or bar parts them."""
    items = names_in(cell) if cell.startswith("[") else None
    if items is None:
        if re.search("[=<]", cell):
            why = "has items that are level" if "=" in cell else "does not run from best to worst"
            raise BadLabelError(cell, f"the ranking {quoted(cell)} {why}", _HOW)
        items = cell.split(next((mark for mark in ">|;" if mark in cell), ","))
    if not items or not all(isinstance(item, str) and item.strip() for item in items):
        raise BadLabelError(cell, f"{quoted(cell)} is not a ranking", _HOW)
    return _once_each([item.strip() for item in items], cell)


def _once_each(items: list[str], cell: str) -> list[str]:
    if len(set(items)) < len(items):
        raise BadLabelError(cell, f"the ranking {quoted(cell)} names an item twice", _HOW)
    return items
