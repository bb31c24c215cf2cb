"""The order in which labels and other names are listed."""

import re
from collections.abc import Iterable

import polars as pl


def in_order(names: Iterable[str], first: Iterable[str] = ()) -> list[str]:
    """`first` as they stand, and then the other names: numbers by value, the rest by alphabet."""
    name = pl.col("name")
    value = name.cast(pl.Float64, strict=False)
    frame = pl.DataFrame({"name": list(names)}, schema={"name": pl.String})
    by_value = frame.sort(pl.when(value.is_finite()).then(value), name, nulls_last=True)
    return list(dict.fromkeys([*first, *by_value["name"]]))


def as_people_count(name: str) -> tuple[str, str]:
    """A key that sorts ann2 before ann10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name), name
