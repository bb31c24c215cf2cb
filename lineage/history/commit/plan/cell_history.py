"""Incoming and past cell values as tables with one line for each cell, ready to compare.

Each frame has id, `table`, `column` and `value`. A vote is a cell of its own, in the table `events`
and the column of its task and voter. Whether a row is present is its cell in the table `rows`.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from lineage.history import rules
from lineage.history.commit.intake import Intake
from lineage.history.read.class_names import cells_as_now
from lineage.history.read.timeline import Timeline
from lineage.model.columns import DEPTH, RANK, keys_of
from lineage.model.frames import among
from lineage.model.hashing import comparable
from lineage.model.tables import conform
from lineage.store.commits import CELL_TABLES

CELL = ["id", "table", "column"]
VALUE = [*CELL, "value"]
_SCHEMA = dict.fromkeys(VALUE, pl.String())
_PRESENT = {"table": pl.lit("rows"), "column": pl.lit("")}
_OF_VOTER = {"table": pl.lit("events"), "column": pl.format("{}:{}", "task", "voter")}
_kind = pl.col("kind")


def given_cells(intake: Intake, timeline: Timeline, ids: pl.Series) -> pl.DataFrame:
    """The files' filled cells in these rows. Labels have their `kind`."""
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
        lines = among(lines, ids).with_columns(timeline.voter, task=pl.lit(intake.tasks[key].name))
        lines = lines.filter(_kind != "gold", (_kind != "vote") | pl.col("labelled_at").is_null())
        votes = lines.filter(kind="vote").unique(["id", "voter"], keep="last")
        parts += [
            lines.select("id", "kind", table=pl.lit("labels"), column="task", value="label"),
            votes.select("id", "kind", **_OF_VOTER, value="label"),
        ]
    return pl.concat(parts, how="diagonal").drop_nulls("value").unique(VALUE)


def stored_cells(intake: Intake, timeline: Timeline, ids: pl.Series) -> pl.DataFrame:
    """Each value that these rows' cells have held in the files' columns.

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
    if any((lines["kind"] == "vote").any() for lines in intake.labels.values()):
        votes = rules.live(timeline.events(ids)).filter(kind="vote")
        parts.append(votes.select("id", DEPTH, **_OF_VOTER, value="label"))
    lines = pl.concat(parts, how="diagonal").unique([*CELL, DEPTH], keep="last").sort(DEPTH)
    changes = lines.filter(pl.col("value").ne_missing(pl.col("value").shift().over(CELL)))
    return changes.with_columns(until=pl.col(DEPTH).shift(-1).over(CELL))


def merged_cells(intake: Intake, timeline: Timeline, ids: pl.Series) -> pl.DataFrame:
    """Like `stored_cells`, the values that the commit at `RANK` of a merged branch gave.

    Each counts as having stood at the merge alone. Votes are among `stored_cells` already.
    """
    own = {commit.id for commit in timeline.commits}
    ranks = [rank for rank, c in enumerate(timeline.ancestry, 1) if c.id not in own]
    if not ranks:
        return pl.DataFrame(schema=_SCHEMA | {RANK: pl.Int64()})
    cells = stored_cells(replace(intake, labels={}), Timeline(timeline.ancestry), ids)
    cells = cells.filter(pl.col(DEPTH).is_in(ranks))

    def merged_at(rank: int) -> int:
        id = timeline.ancestry[rank - 1].id
        return bisect_left(timeline.commits, True, key=lambda commit: id in commit.made_of) + 1

    depths = {rank: merged_at(rank) for rank in cells[DEPTH].unique()}
    depth = pl.col(DEPTH).replace(depths)
    return cells.with_columns(depth, pl.col(DEPTH).alias(RANK), until=depth + 1)


def _unpivoted(cells: pl.DataFrame, table: str) -> Iterator[pl.DataFrame]:
    kept = [name for name in ("id", DEPTH) if name in cells.columns]
    for key in cells.drop(kept).columns:
        value = comparable(pl.col(key))
        yield cells.select(*kept, table=pl.lit(table), column=pl.lit(key), value=value)
