"""The kind `ranking`: a label puts items in order, stored as a JSON list with the best first."""

from collections.abc import Mapping

import polars as pl

from lineage.model.columns import Task
from lineage.model.kinds.base import Kind
from lineage.model.labels import declared_spelling
from lineage.model.rankings import Places, once_each, places_in, ranking_in_words, ranking_label
from lineage.model.wording import Texts

_ITEM = r'"(?:[^"\\]|\\.)*"'
_PLACE = rf"\[{_ITEM}(?:,{_ITEM})*\]|{_ITEM}"


class Ranking(Kind):
    plural = "rankings"
    how_to_answer = "Put the items in order, the best first, as in b > a > c, or b > a = c."
    names_classes = is_sequence = True
    format = 2
    item_type = pl.String()
    distances = ("kendall", "nominal")
    hub_category = "text-ranking"

    def parse(self, cell: str, task: Task) -> Places:
        return places_in(cell)

    def spelled(self, cells: pl.Series, task: Task) -> pl.Series:
        parsed = {cell: places_in(cell) for cell in cells}
        names = {name for places in parsed.values() for place in places for name in place}
        spelling = declared_spelling(names, task)
        spelt = (
            once_each([[spelling(name, cell) for name in place] for place in places], cell)
            for cell, places in parsed.items()
        )
        return pl.Series(map(ranking_label, spelt), dtype=pl.String)

    def combined(self, votes: pl.DataFrame) -> pl.DataFrame:
        """The items by their mean rank. A row is tied where opposed votes give two the same mean.

        Level items share their ranks. So do those that a vote leaves out and another on its row
        names, in the last places.
        """
        item, gain = pl.col("item"), pl.col("gain")
        lines = votes.select("id", item=_places(pl.col("label"))).with_row_index("vote")
        lines = lines.explode("item").with_columns(item=_items(item))
        size = item.list.len().cast(pl.Int64)
        twice_rank = 2 * size.cum_sum().over("vote") - size + 1
        # A left-out item has the rank (ranked + 1 + items) / 2. Summing twice each item's gain on
        # that gives the order of the means, in whole numbers.
        lines = lines.with_columns(gain=size.sum().over("vote") + 1 - twice_rank).explode("item")
        lines = lines.with_columns(gain + item.n_unique().over("id"))
        items = lines.group_by("id", "item").agg(gain.sum(), votes="vote", gains="gain")
        places = items.group_by("id", "gain", "votes", "gains").agg(item)
        orders = places.group_by("id").agg(
            item.sort_by(gain, descending=True), is_settled=gain.is_unique().all()
        )
        orders = orders.filter("is_settled")
        labels = pl.Series(map(ranking_label, orders["item"].to_list()), dtype=pl.String)
        return orders.select("id", label=labels)

    def class_names(self, label: pl.Expr) -> pl.Expr:
        return _items(label)

    def renamed(self, cells: pl.Series, names: Mapping[str, str]) -> pl.Series:
        """Items that become one take the better place."""

        def with_names(cell: str) -> str:
            seen, places = set[str](), []
            for place in places_in(cell):
                places.append(list({names.get(name, name) for name in place} - seen))
                seen.update(places[-1])
            return ranking_label(places)

        return pl.Series(map(with_names, cells), dtype=pl.String)

    def in_words(self, label: str, texts: Texts) -> str:
        return ranking_in_words(label)

    def value_type(self, labels: pl.Series) -> pl.DataType | None:
        """No one type holds both items and lists of them."""
        has_level = labels.str.contains(rf"^\[(?:{_ITEM},)*\[").any()
        return None if has_level else super().value_type(labels)


def _places(label: pl.Expr) -> pl.Expr:
    return label.str.strip_prefix("[").str.extract_all(_PLACE)


def _items(stored: pl.Expr) -> pl.Expr:
    items = stored.str.extract_all(_ITEM).list.join(",")
    return pl.concat_str(pl.lit("["), items, pl.lit("]")).str.json_decode(pl.List(pl.String))
