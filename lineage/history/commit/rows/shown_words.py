"""Labelling tools and review sheets show a structured cell in words, and give those back."""

from collections.abc import Sequence

import polars as pl

from lineage.history.records.masked_cells import gist
from lineage.model.cell_words import cell_in_words
from lineage.model.columns import Column


def without_words(
    given: pl.DataFrame, stored: pl.DataFrame, columns: Sequence[Column], was_shown: pl.Series
) -> pl.DataFrame:
    """`given`, with the `stored` cell wherever a row that `was_shown` has only its words."""
    for key in (c.key for c in columns if c.structured and c.key in given.columns):
        places = (was_shown & (given[key] != stored[key])).fill_null(False).arg_true()
        pairs = zip(given[key][places], stored[key][places], strict=True)
        places = places.filter(pl.Series([_shows(*pair) for pair in pairs], dtype=pl.Boolean))
        given = given.with_columns(given[key].clone().scatter(places, stored[key][places]))
    return given


def _shows(shown: str, cell: str) -> bool:
    words = cell_in_words(cell)
    return words != cell and (shown == words or gist(shown) == gist(words))
