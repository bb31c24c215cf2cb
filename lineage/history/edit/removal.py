"""The draft of a commit that removes rows."""

from collections.abc import Mapping

import polars as pl

from lineage.history.read.timeline import Timeline
from lineage.history.write.draft import Draft
from lineage.history.write.revision import revision
from lineage.model.columns import Task, keys_of
from lineage.model.frames import aligned
from lineage.model.tables import conform


def removal(
    timeline: Timeline, tasks: Mapping[str, Task], ids: pl.Series, author: str, reason: str | None
) -> Draft:
    """Draft the removal of those of `ids` that are present."""
    old = timeline.rows(ids).sort("position")
    gone, keys = old.select("id"), keys_of(timeline.head.columns, "attribute")
    new = gone.with_columns(
        position=pl.lit(None, pl.Int64),
        text_hash=pl.lit(None, pl.Binary),
        annotator=pl.lit(author),
        reason=pl.lit(reason, pl.String),
    )
    lost = aligned(old["id"], timeline.cells("attributes", old["id"], keys))
    return Draft(
        timeline.head.columns,
        tasks,
        revision(old, new, lost, conform(gone, "attributes", keys), lambda: [gone]),
        conform(pl.DataFrame(), "events"),
        reason=reason,
    )
