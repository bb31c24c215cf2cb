"""Expand pairs of distinct texts into pairs of rows.

`members` has each row's `place`, its text's `number` and, if there are sides, its `across`. Of the
rows with one text on one side the first leads: it has all its pairs, and a repeat only the nearest.
"""

import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.inputs.distinct_texts import DistinctTexts


def later_first(one: str, other: str) -> list[pl.Expr]:
    return [pl.max_horizontal(one, other).alias(one), pl.min_horizontal(one, other).alias(other)]


def partition_across(members: pl.DataFrame) -> Array:
    """Give the texts of each side one partition, and a text on several sides its own."""
    texts = members.group_by("number").agg(pl.col("across").first(), sides=pl.n_unique("across"))
    side = pl.col("across").rank("dense").cast(pl.Int64) + pl.len()
    partition = pl.when(pl.col("sides") == 1).then(side).otherwise("number")
    return texts.sort("number").select(partition).to_series().to_numpy()


def links_within(texts: DistinctTexts, near: pl.DataFrame) -> pl.DataFrame:
    """Equal rows each against the first of them, which then stands for them all."""
    members, firsts = texts.members, texts.firsts()
    equal = members.select("place", other_place=firsts[members["number"]], distance=0.0)
    unequal = near.select(place=firsts[near["row"]], other_place=firsts[near["other"]])
    return pl.concat(
        [equal.filter(pl.col("place") != pl.col("other_place")), unequal.hstack([near["distance"]])]
    )


def links_across(members: pl.DataFrame, near: pl.DataFrame) -> pl.DataFrame:
    """Each row against the first row of a matching text that is on another side."""
    numbers = members["number"].unique()
    matching = pl.concat(
        [
            pl.DataFrame({"row": numbers, "other": numbers}).with_columns(distance=0.0),
            near,
            near.select(row="other", other="row", distance="distance"),
        ]
    )
    others = targets(members).rename(lambda name: f"other_{name}")
    found = matching.rename({"other": "other_number"}).join(others, on="other_number")
    links = spread(members, found).with_columns(later_first("place", "other_place"))
    return links.unique(["place", "other_place"])


def targets(members: pl.DataFrame) -> pl.DataFrame:
    """The rows that others are listed against. Of any two sides, one is not a row's own."""
    return members.filter(_leads(members)).filter(pl.int_range(pl.len()).over("number") < 2)


def spread(members: pl.DataFrame, found: pl.DataFrame, *more: str) -> pl.DataFrame:
    """The links of the rows whose text is `row` in `found`, with `more` of its columns.

    `found` has a `distance` to a target, and the target's columns with `other_` before them.
    """
    has_sides = "across" in members.columns
    led = members.filter(_leads(members)).join(found, left_on="number", right_on="row")
    if has_sides:
        led = led.filter(pl.col("across") != pl.col("other_across"))
    led = led.sort("place", "distance", "other_place")
    links = [led.filter(pl.struct("place", "other_number").is_first_distinct())]
    if has_sides:
        nearest = led.filter(pl.col("place").is_first_distinct()).drop("place")
        links.append(members.filter(~_leads(members)).join(nearest, on=["number", "across"]))
    return pl.concat(each.select("place", "other_place", "distance", *more) for each in links)


def _leads(members: pl.DataFrame) -> pl.Expr:
    return pl.struct(members.drop("place").columns).is_first_distinct()
