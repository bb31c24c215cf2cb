"""Refuse a commit whose rows have changed since its maker looked at them."""

import polars as pl

from lineage.errors import OutdatedError, counted, listed
from lineage.history.commit.intake import Intake
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline, touched_apart
from lineage.model.frames import among, without
from lineage.store.commits import Commit


def require_unchanged(
    timeline: Timeline, seen: Commit, intake: Intake, settings: CommitSettings
) -> None:
    """Labels alone bear on no other task, and a decision that stands already replaces nothing."""
    then = Timeline(seen.line)
    are_labels = not settings.snapshot and all(each.role == "label" for each in intake.columns)
    tasks = [intake.tasks[key].name for key in intake.labels] if are_labels else None
    edited = touched_apart(then, timeline, "rows")
    labelled = touched_apart(then, timeline, "events", "labels", tasks=tasks)
    rows = pl.concat([edited, labelled]).unique().sort().to_frame("id")
    if not settings.snapshot:
        rows = among(rows, intake.rows["id"])
    if rows.height and are_labels and settings.adjudicate:
        rows = without(rows, _decided_alike(timeline, intake, rows["id"]))
    if len(ids := rows["id"]):
        raise OutdatedError(
            f"{counted(len(ids), 'row')} changed after {seen.version}: {listed(ids, len(ids))}",
            "Nothing was written. Look at them again, or leave them out.",
            tuple(ids),
        )


def _decided_alike(timeline: Timeline, intake: Intake, ids: pl.Series) -> pl.Series:
    for key, given in intake.labels.items():
        states = timeline.labels(intake.tasks[key].name, ids, ("label", "status", "stale"))
        standing = states.filter(~pl.col("stale"), status="adjudicated")
        ids = standing.join(given, on=["id", "label"], how="semi")["id"]
    return ids
