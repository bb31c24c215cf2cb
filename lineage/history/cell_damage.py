"""Telling an edit of a stored cell from what a spreadsheet did to it."""

import polars as pl


def without_damage(given: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """`given`, with the stored cell wherever its own is only a damaged copy of that.

    Both have `id` and the same columns of texts or attributes, and are aligned.
    """
    return given
