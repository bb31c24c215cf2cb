"""Link new rows to the duplicates and groups that they must share a side with."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.release.splits.dealing import FREE
from lineage.release.splits.duplicates import Duplicates, components

_side = pl.col("side")


@dataclass(frozen=True)
class Ties:
    """For each row: its unit, and its side if it has one or its unit is tied to one.

    `bridging` rows are new, in a unit that is tied to several sides. `crossing` rows are old, and
    tied to an old row on another side.
    """

    units: Array
    sides: Array
    bridging: Array
    crossing: Array


def ties_of(duplicates: Duplicates, groups: pl.Series | None, sides: Array) -> Ties:
    """A unit is new rows that chains of equal texts, near texts and groups join."""
    count, is_new = len(sides), sides == FREE
    rows = pl.DataFrame({"place": np.arange(count), "text": duplicates.texts, "side": sides})
    rows = rows.with_columns(group=pl.lit(None, pl.String) if groups is None else groups)
    new = rows.filter(is_new)

    has_new_row = np.zeros(count, bool)
    has_new_row[duplicates.texts[is_new]] = True
    near = duplicates.near.select("row", "other")
    near = near.filter(has_new_row[near["row"].to_numpy()] & has_new_row[near["other"].to_numpy()])
    grouped = new.drop_nulls("group").select(row="text", other=pl.col("text").min().over("group"))
    units = components(count, pl.concat([near, grouped]))[duplicates.texts]
    if is_new.all():
        return Ties(units, sides, ~is_new, ~is_new)

    pulls = _pulls(rows, duplicates.near)
    places = pulls["place"].to_numpy()
    crossing = np.zeros(count, bool)
    crossing[places[~is_new[places]]] = True
    choices = (
        pulls.with_columns(unit=units[places])
        .filter(is_new[places])
        .group_by("unit", "side")
        .agg(pl.col("distance").min(), pl.len())
        .sort("distance", "len", "side", descending=[False, True, False])
        .group_by("unit")
        .agg(_side.first(), several=pl.len() > 1)
    )
    chosen, several = np.full(count, FREE), np.zeros(count, bool)
    chosen[choices["unit"].to_numpy()] = choices["side"].to_numpy()
    several[choices["unit"].to_numpy()] = choices["several"].to_numpy()
    return Ties(units, np.where(is_new, chosen[units], sides), is_new & several[units], crossing)


def _pulls(rows: pl.DataFrame, near: pl.DataFrame) -> pl.DataFrame:
    """Each side, not its own, that a row is tied to. A group is nearer than any text."""
    old = rows.filter(_side != FREE)
    by_text = old.select("text", "side").unique()
    both_ways = pl.concat([near, near.select(row="other", other="row", distance="distance")])
    by_near_text = (
        both_ways.join(by_text, left_on="other", right_on="text")
        .group_by(text="row", side="side")
        .agg(pl.col("distance").min())
    )
    by_group = old.drop_nulls("group").select("group", "side").unique()
    rows = rows.rename({"side": "own"})
    tied = (
        rows.join(by_text.with_columns(distance=0.0), on="text"),
        rows.join(by_near_text, on="text"),
        rows.join(by_group.with_columns(distance=-1.0), on="group"),
    )
    return pl.concat(
        each.filter(_side != pl.col("own")).select("place", "side", "distance") for each in tied
    )
