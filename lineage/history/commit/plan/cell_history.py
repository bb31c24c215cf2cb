"""Incoming and past cell values as tables with one line for each cell, ready to compare.

Each frame has id, `table`, `column` and `value`. A vote is a cell of its own, in the table `events`
and the column of its task and voter. Whether a row is present is its cell in the table `rows`.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

import polars as pl

from lineage.history import rules
from lineage.history.commit.intake import Intake
from lineage.history.read.class_names import cells_as_now
from lineage.history.read.row_parts import row_parts
from lineage.history.read.timeline import Timeline
from lineage.model.columns import DEPTH, RANK, keys_of
from lineage.model.frames import among
from lineage.model.hashing import comparable
from lineage.model.tables import conform
from lineage.store.commits import CELL_TABLES

# Each part reads the stored texts again, so there are only a few.
PART_ROWS, _MOST_PARTS = 100_000, 4
CELL = ["id", "table", "column"]
VALUE = [*CELL, "value"]
_SCHEMA = dict.fromkeys(VALUE, pl.String())
_PRESENT = {"table": pl.lit("rows"), "column": pl.lit("")}
_OF_VOTER = {"table": pl.lit("events"), "column": pl.format("{}:{}", "task", "voter")}
_kind = pl.col("kind")


def cell_parts(
    intake: Intake, timeline: Timeline, ids: pl.Series
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The given and the stored cells of these rows, votes too. No cell is in two parts."""
    size = max(PART_ROWS, -(-len(ids) // _MOST_PARTS))
    for start in range(0, len(ids) or 1, size):
        some = ids.slice(start, size)
        yield given_cells(intake, some), stored_cells(intake, timeline, some)
    yield from vote_parts(intake, timeline, ids)


def vote_parts(
    intake: Intake, timeline: Timeline, ids: pl.Series
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Like `given_cells` and `stored_cells`, the votes on some of these rows at a time."""
    if not any("vote" in lines["kind"] for lines in intake.labels.values()):
        return
    given = pl.concat(
        among(lines, ids)
        .filter(_kind == "vote", pl.col("labelled_at").is_null())
        .select("id", "kind", "annotator", "label", task=pl.lit(intake.tasks[key].name))
        for key, lines in intake.labels.items()
    )
    for part, some, (votes,) in row_parts(timeline, ids, given, new_votes=given.height):
        cells = votes.with_columns(part.voter).select("id", **_OF_VOTER, value="label", kind="kind")
        stored = rules.live(part.events(some)).filter(kind="vote")
        yield (
            cells.unique(CELL, keep="last").drop_nulls("value"),
            _changes([stored.select("id", DEPTH, **_OF_VOTER, value="label")]),
        )


def given_cells(intake: Intake, ids: pl.Series) -> pl.DataFrame:
    """The files' filled cells in these rows, but for votes. Labels have their `kind`."""
    rows = among(intake.rows, ids).sort("record")
    keys = keys_of(intake.columns, "text")
    texts = [conform(batch, "texts", keys) for batch in intake.texts.take(rows["record"])]
    parts = [
        pl.DataFrame(schema=_SCHEMA | {"kind": pl.String()}),
        rows.select("id", **_PRESENT, value=pl.lit("present")),
        *_unpivoted(among(intake.attributes, ids), "attributes"),
        *(_unpivoted(pl.concat(texts).with_columns(rows["id"]), "texts") if texts else ()),
    ]
    for key, lines in intake.labels.items():
        is_cell = (_kind != "gold") & ((_kind != "vote") | pl.col("labelled_at").is_null())
        lines = among(lines, ids).filter(is_cell).select("id", "kind", value="label")
        task = pl.lit(intake.tasks[key].name)
        parts.append(
            lines.unique(["id", "value"]).with_columns(table=pl.lit("labels"), column=task)
        )
    return pl.concat(parts, how="diagonal").drop_nulls("value")


def stored_cells(intake: Intake, timeline: Timeline, ids: pl.Series) -> pl.DataFrame:
    """Each value that these rows' cells have held in the files' columns, but for votes.

    It stood from the commit at `DEPTH` to just before the one at `until`, which is null if it
    stands now.
    """
    rows = timeline.lines("rows", ids, columns=("id", "text_hash"))
    present = pl.when(pl.col("text_hash").is_not_null()).then(pl.lit("present"))
    labels = timeline.lines("labels", ids, columns=("id", "task", "label"))
    labels = cells_as_now(labels, timeline.head.tasks)
    parts = [
        rows.select("id", DEPTH, **_PRESENT, value=present),
        labels.select("id", DEPTH, table=pl.lit("labels"), column="task", value="label"),
    ]
    for table, role in CELL_TABLES.items():
        if keys := keys_of(intake.columns, role):
            parts += _unpivoted(timeline.lines(table, ids, keys).select("id", DEPTH, *keys), table)
    return _changes(parts)


def _changes(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    lines = pl.concat(parts, how="diagonal")
    # Most cells were written once, and have nothing to be compared with.
    may_repeat = lines.select(CELL).hash_rows().is_duplicated()
    once, lines = lines.filter(~may_repeat).drop_nulls("value"), lines.filter(may_repeat)
    lines = lines.unique([*CELL, DEPTH], keep="last").sort(DEPTH)
    changes = lines.filter(pl.col("value").ne_missing(pl.col("value").shift().over(CELL)))
    changes = changes.with_columns(until=pl.col(DEPTH).shift(-1).over(CELL))
    return pl.concat([changes, once], how="diagonal")


def merged_cells(intake: Intake, timeline: Timeline, ids: pl.Series) -> pl.DataFrame:
    """Like `stored_cells`, the values that the commit at `RANK` of a merged branch gave.

    Each counts as having stood at the merge alone. Its votes are among `vote_parts` already.
    """
    own = {commit.id for commit in timeline.commits}
    ranks = [rank for rank, c in enumerate(timeline.ancestry, 1) if c.id not in own]
    if not ranks:
        return pl.DataFrame(schema=_SCHEMA | {RANK: pl.Int64()})
    cells = stored_cells(intake, Timeline(timeline.ancestry), ids)
    cells = cells.filter(pl.col(DEPTH).is_in(ranks))

    def merged_at(rank: int) -> int:
        id = timeline.ancestry[rank - 1].id
        return bisect_left(timeline.commits, True, key=lambda commit: id in commit.made_of) + 1

    depths = {rank: merged_at(rank) for rank in cells[DEPTH].unique()}
    depth = pl.col(DEPTH).replace(depths)
    return cells.with_columns(depth, pl.col(DEPTH).alias(RANK), until=depth + 1)


def _unpivoted(cells: pl.DataFrame, table: str) -> Iterator[pl.DataFrame]:
    kept = [name for name in ("id", DEPTH) if name in cells.columns]
    if cells.width > len(kept):
        # No key holds a space, so none can be taken for these.
        lines = cells.unpivot(index=kept, variable_name="its key", value_name="its cell")
        value = comparable(pl.col("its cell"))
        yield lines.select(*kept, table=pl.lit(table), column="its key", value=value)
