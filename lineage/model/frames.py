"""Align data frames by id, avoiding slow joins on text where possible."""

from collections.abc import Iterable

import polars as pl

# Enough to earn back the import of numpy.
_MANY_IDS = 300_000


def aligned(ids: pl.Series, frame: pl.DataFrame) -> pl.DataFrame:
    """The line of `frame` for each of `ids`, null where it has none. Its own ids are distinct."""
    if frame["id"].equals(ids):
        return frame
    if frame.is_empty():
        nulls = (pl.lit(None, kind).alias(name) for name, kind in frame.drop("id").schema.items())
        return ids.to_frame("id").with_columns(nulls).select(frame.columns)
    if min(len(ids), frame.height) > _MANY_IDS:
        from lineage.model.id_index import IdIndex

        places = pl.Series(IdIndex(frame["id"]).places(ids))
        lines = frame.select(pl.all().gather(places.set(places == frame.height, None)))
        return lines.select(ids.alias("id"), pl.exclude("id"))
    return ids.to_frame("id").join(frame, on="id", how="left", maintain_order="left")


def among(frame: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    if ids.is_empty() or frame.is_empty():
        return frame.clear()
    return frame if frame["id"].equals(ids) else frame.filter(is_among(ids))


def without(frame: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    return frame if ids.is_empty() or frame.is_empty() else frame.filter(~is_among(ids))


def is_among(ids: pl.Series) -> pl.Expr:
    return pl.col("id").is_in(ids.implode())


def are_distinct(ids: pl.Series) -> bool:
    if len(ids) > _MANY_IDS:
        # Sorting integers is much faster than counting texts, and nearly always settles it.
        hashes = ids.hash().to_numpy(writable=True)
        hashes.sort()
        if (hashes[1:] != hashes[:-1]).all():
            return True
    return ids.n_unique() == len(ids)


def union(first: pl.Series, others: Iterable[pl.Series]) -> pl.Series:
    """`first`, whose ids are distinct, and then each id that only the others hold."""
    more = [ids for ids in others if len(ids) and not ids.equals(first)]
    return pl.concat([first, *more]).unique(maintain_order=True) if more else first


def last_per_id(frame: pl.DataFrame) -> pl.DataFrame:
    return frame if are_distinct(frame["id"]) else frame.filter(pl.col("id").is_last_distinct())


def compact(frame: pl.DataFrame) -> pl.DataFrame:
    """`frame`, in which a column that holds one value throughout takes no memory."""
    if frame.is_empty():
        return frame
    first, last, filled = (f.row(0, named=True) for f in (frame, frame.tail(1), frame.count()))

    def is_constant(name: str) -> bool:
        if not filled[name] or filled[name] < frame.height or first[name] != last[name]:
            return not filled[name]
        cells = frame[name]
        if cells.dtype == pl.List:
            if (cells.list.len() != 1).any():
                return False
            cells = cells.explode()
        return bool((cells == cells.head(1)).all())

    constant = filter(is_constant, frame.columns)
    return frame.with_columns(
        pl.lit(first[name], frame.schema[name]).alias(name) for name in constant
    )
