"""Give a token file's new sentences their places among the stored ones.

Sentences make up documents, so one that a correction inserts or respells must not go to the end.
A stored row's position never changes, so room is left after each sentence.
"""

from collections.abc import Sequence

import polars as pl

from lineage.formats.records.reading import Records
from lineage.history.read.timeline import Timeline
from lineage.model.frames import aligned

_ROOM = 2**24
_at, _low, _high, _gap = map(pl.col, ("position", "low", "high", "gap"))


def sentence_positions(files: Sequence[Records], timeline: Timeline) -> pl.DataFrame:
    """The `id` and `position` of each row that is new to the whole `timeline`."""
    stored = timeline.rows()
    # A revert may bring a removed row back to its position.
    taken = timeline.lines("rows", columns=["position"])["position"].drop_nulls().unique().sort()
    new = pl.concat(_with_gaps(file.lines["id"], stored, taken) for file in files)
    new = _spread(new.unique("id", keep="first", maintain_order=True), taken)
    end = max([timeline.head.next_position, *(new["position"].top_k(1).drop_nulls() + 1)])
    at_end = (_at.is_null().cum_sum().cast(pl.Int64) - int(end == 0)) * _ROOM + end
    return new.select("id", _at.fill_null(at_end))


def _with_gaps(ids: pl.Series, stored: pl.DataFrame, taken: pl.Series) -> pl.DataFrame:
    """A file's new rows, each with the `gap` in `taken` beside its stored neighbour."""
    positions = aligned(ids, stored)["position"]
    lines = pl.DataFrame({"id": ids, "position": positions})
    place = pl.when(_at.is_not_null()).then(taken.search_sorted(positions.fill_null(0)))
    gap = (place.forward_fill() + 1).fill_null(place.backward_fill())
    # A new batch may share a sentence or two with the store by chance.
    is_correction = positions.count() * 2 > min(len(ids), stored.height)
    return lines.with_columns(gap=pl.when(is_correction).then(gap)).filter(_at.is_null())


def _spread(new: pl.DataFrame, taken: pl.Series) -> pl.DataFrame:
    """Space the rows evenly over their gaps. Where there is no room they get no position."""
    bounds = pl.concat([taken.clear(1), taken, taken.clear(1)])
    new = new.with_columns(low=bounds.gather(new["gap"]), high=bounds.gather(new["gap"] + 1))
    parts = pl.len().over(_gap).cast(pl.Int64) + 1
    step = ((_high - _low) // parts).fill_null(_ROOM)
    nth = pl.int_range(pl.len()).over(_gap) + 1
    first = _low.fill_null(_high - parts * _ROOM)
    return new.with_columns(position=pl.when(step > 0).then(first + nth * step))
