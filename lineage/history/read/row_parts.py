"""Working on many votes in parts, each row's together, since each takes about 1 kB meanwhile."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from lineage.history.read.timeline import NARROW, Timeline, reading_store
from lineage.model.frames import compact
from lineage.model.tables import TableName

PART_VOTES = 80_000
# The store is read for several parts at once: a few times over, however many there are.
_FEWEST_HELD, _MOST_READINGS = 8, 3

_Part = tuple[Timeline, pl.Series, list[pl.DataFrame]]


def row_parts(
    timeline: Timeline, ids: pl.Series, *frames: pl.DataFrame, new_votes: int = 0
) -> Iterator[_Part]:
    """Some of `ids` at a time: a timeline to ask about just those, they, and their `frames`.

    `frames` are about no other rows, and keep their order within a part.
    """
    stored = sum(commit.record.body["events"].get("vote", 0) for commit in timeline.ancestry)
    share = min(1, len(ids) / max(1, timeline.head.rows))
    count = int((stored * share + new_votes) / PART_VOTES) + 1
    if count == 1 or ids.is_empty():
        yield timeline, ids, list(frames)
        return

    def places(frame: pl.DataFrame) -> dict[int, pl.Series]:
        lines = frame.select(part=pl.col("id").hash() % count).with_row_index()
        return {part: each["index"] for (part,), each in lines.group_by("part")}

    def picked(frame: pl.DataFrame, at: dict[int, pl.Series], part: int) -> pl.DataFrame:
        return frame[at[part]] if part in at else frame.clear()

    def read(parts: list[int]) -> Iterator[_Part]:
        some = ids[pl.concat(of_ids[part] for part in parts)]
        held = ((name, _lines(timeline, name, some)) for name in NARROW)
        tables = {name: (lines, places(lines)) for name, lines in held}
        for part in parts:
            loaded = {name: picked(*table, part) for name, table in tables.items()}
            own = [picked(*frame, part) for frame in given]
            yield replace(timeline, loaded=loaded), ids[of_ids[part]], own

    of_ids, given = places(ids.to_frame("id")), [(frame, places(frame)) for frame in frames]
    order, at_once = sorted(of_ids), max(_FEWEST_HELD, -(-count // _MOST_READINGS))
    for start in range(0, len(order), at_once):
        yield from read(order[start : start + at_once])


def _lines(timeline: Timeline, table: TableName, ids: pl.Series) -> pl.DataFrame:
    """As `Timeline.lines`, in a fraction of the memory: most columns hold one value throughout."""
    if table in timeline.loaded or not timeline.commits:
        return timeline.lines(table, ids)
    with reading_store():
        batches = timeline.scan(table, ids=ids).collect_batches(chunk_size=PART_VOTES)
        return pl.concat([*map(compact, batches)] or [timeline.lines(table, ids.clear())])
