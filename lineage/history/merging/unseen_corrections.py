"""Keeping one side's votes from replacing a correction of the other's that they never saw."""

import polars as pl

from lineage.history.merging.sides import CELL, Sides
from lineage.history.rules import EVENT
from lineage.history.write.draft import marking
from lineage.model.columns import RANK
from lineage.model.records import Stamp

_REASON = "stored, but not counted against a correction that it had not seen"


def predating_marks(sides: Sides, live: pl.DataFrame, stamp: Stamp) -> pl.DataFrame:
    """Marks on the votes that only the order of commits puts after the other side's last set.

    A side that set the label itself has had its say, and a vote on another text is no rival.
    """
    sets = live.filter(kind="set").unique(CELL, keep="last").drop_nulls("label")
    marks = []
    for setting, voting in sides.either_way:
        corrections = (
            sets.join(setting.own_events, on=EVENT, how="semi")
            .join(voting.own_live.filter(kind="set"), on=CELL, how="anti")
            .select(*CELL, "text_hash", correction="commit", corrected_at=RANK)
        )
        votes = (
            live.filter(kind="vote")
            .join(voting.own_events, on=EVENT, how="semi", maintain_order="left")
            .join(corrections, on=[*CELL, "text_hash"], maintain_order="left")
            .filter(pl.col(RANK) > pl.col("corrected_at"))
        )
        marked = marking(votes, "restore", stamp, _REASON)
        marks.append(marked.with_columns(predates=votes["correction"]))
    return pl.concat(marks)
