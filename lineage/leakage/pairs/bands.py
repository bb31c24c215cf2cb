"""Pairs by kind and distance, with how often their labels agree."""

import math
from collections.abc import Sequence
from itertools import pairwise

import polars as pl

from lineage.leakage.results import LABELS_AGREE, Band, Kind, LeakSettings


def bands(pairs: pl.DataFrame, sides: Sequence[str], settings: LeakSettings) -> tuple[Band, ...]:
    """`sides` are the columns of `pairs` that number the rows to count."""
    edges = [step / 10 for step in range(math.ceil(round(settings.threshold * 10, 8)) or 1)]
    steps = list(pairwise([*edges, settings.threshold]))
    limits: list[tuple[Kind, float | None, float | None]] = [("exact", None, None)]
    limits += [] if settings.raw else [("normalized", None, None)]
    limits += [("near", *step) for step in steps]
    limits += [("contained", *step) for step in steps] if settings.contained else []
    limits += [("semantic", None, None)] if settings.semantic else []

    pairs = pairs.select(*sides, "kind", "distance", LABELS_AGREE)
    counted_rows, result = pl.Series(dtype=pl.Int64), []
    for kind, low, high in limits:
        inside = pairs.filter(pl.col("kind") == kind)
        name: str = kind
        if low is not None and high is not None:
            inside = inside.filter(pl.col("distance").is_between(low, high, "left"))
            name = f"{low:g} to {high:g}" if low else f"below {high:g}"
            name = name if kind == "near" else f"{kind}, {name}"
        rows = pl.concat([counted_rows, *(inside[side] for side in sides)]).unique()
        new_rows, counted_rows = len(rows) - len(counted_rows), rows
        same, different = int(inside[LABELS_AGREE].sum()), int((~inside[LABELS_AGREE]).sum())
        result.append(Band(name, kind, low, high, new_rows, inside.height, same, different))
    return tuple(result)
