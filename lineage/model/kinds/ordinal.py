"""The kind `ordinal`: a label is one class of a scale that runs from low to high."""

from collections.abc import Sequence

import polars as pl

from lineage.model.columns import Task
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.classes import Classes

# "2", "2.5", "1 - poor", "2. fair", "3 (good)"; but not "1-5" or "2-day".
_NUMBERED = r"^([-+]?[0-9]{1,9}(?:\.[0-9]{1,9})?)(?:$| ?[-–.:=)] +\p{L}| \(\p{L})"


class Ordinal(Classes):
    is_ordered = compromises = True
    distances = ("ordinal", "interval", "nominal")
    hub_task = "text-scoring"

    def compromise(self, votes: pl.DataFrame, task: Task) -> pl.DataFrame:
        """The median, unless the two middle votes differ. A row needs a place for every vote."""
        placed = votes.with_columns(place=_places(votes["label"], task.labels))
        placed = placed.filter(pl.col("place").is_not_null().all().over("id"))
        rows = placed.sort("place", "label").group_by("id").agg("label")
        count, labels = pl.col("label").list.len(), pl.col("label").list
        low, high = labels.get((count - 1) // 2), labels.get(count // 2)
        return rows.select("id", is_level=low != high, label=pl.when(low == high).then(low))

    def is_reordered(self, was: Task, now: Task) -> bool:
        if not kind_of(was).is_ordered:
            return True
        former = was.under(now.remaps).labels
        if former == now.labels:
            return False
        shared = [name for name in now.labels if name in former or not former]
        places = _places(pl.Series(shared, dtype=pl.String), former)
        return places.has_nulls() or not places.is_sorted()


def _places(labels: pl.Series, scale: Sequence[str]) -> pl.Series:
    """Where they stand on the declared scale, or without one by their numbers."""
    if scale:
        places = {label: place for place, label in enumerate(scale)}
        return labels.replace_strict(places, default=None, return_dtype=pl.Float64)
    return labels.str.extract(_NUMBERED).cast(pl.Float64)
