"""Lining up frames by id. Joins on text are a commit's dearest step, so each has a shortcut."""

from collections.abc import Iterable

import polars as pl


def aligned(ids: pl.Series, frame: pl.DataFrame) -> pl.DataFrame:
    """The line of `frame` for each of `ids`, null where it has none. Its own ids are distinct."""
    if frame["id"].equals(ids):
        return frame
    if frame.is_empty():
        nulls = (pl.lit(None, kind).alias(name) for name, kind in frame.drop("id").schema.items())
        return ids.to_frame("id").with_columns(nulls).select(frame.columns)
    return ids.to_frame("id").join(frame, on="id", how="left", maintain_order="left")


def among(frame: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    if ids.is_empty() or frame.is_empty():
        return frame.clear()
    return frame if frame["id"].equals(ids) else frame.filter(is_among(ids))


def without(frame: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    return frame if ids.is_empty() else frame.filter(~is_among(ids))


def is_among(ids: pl.Series) -> pl.Expr:
    return pl.col("id").is_in(ids.implode())


def are_distinct(ids: pl.Series) -> bool:
    # Counting integers is several times faster than counting texts, and nearly always settles it.
    return ids.hash().n_unique() == len(ids) or ids.n_unique() == len(ids)


def union(first: pl.Series, others: Iterable[pl.Series]) -> pl.Series:
    """`first`, whose ids are distinct, and then each id that only the others hold."""
    more = [ids for ids in others if len(ids) and not ids.equals(first)]
    return pl.concat([first, *more]).unique(maintain_order=True) if more else first


def last_per_id(frame: pl.DataFrame) -> pl.DataFrame:
    return frame if are_distinct(frame["id"]) else frame.filter(pl.col("id").is_last_distinct())
