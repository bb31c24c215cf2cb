"""Commit only the decisions from a sheet that `review` wrote."""

from dataclasses import replace

import polars as pl

from lineage.errors import ConflictError, InputError, UsageError, advice, listed
from lineage.history.commit.intake import Intake
from lineage.history.commit.labels.sheet_labels import is_sheet
from lineage.history.commit.plan.own_commits import OwnCommits
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline
from lineage.history.write.outcome import Outcome
from lineage.model.columns import DEPTH
from lineage.model.frames import is_among, without


def only_decided(intake: Intake, timeline: Timeline, settings: CommitSettings) -> Intake:
    """Drop a review sheet's undecided rows, which may have been removed or have damaged ids."""
    sheets = [file for file in intake.files if timeline.commits and is_sheet(file, timeline)]
    for sheet in sheets:
        if settings.snapshot or not sheet.of_votes:
            raise UsageError(
                f"{sheet.table.name} is a review sheet",
                advice(
                    "Commit it with {--adjudicate}, or as votes with {--annotator}, and no "
                    "{--snapshot}."
                ),
            )
    if len(sheets) < len(intake.files):
        return intake
    decided = is_among(pl.concat(lines["id"] for lines in intake.labels.values()))
    rows = intake.rows.filter(decided)
    if (gone := without(rows, timeline.rows(rows["id"])["id"])).height:
        raise InputError(
            f"{intake.place(gone['record'][0])}: the store has no row "
            f"{listed(gone['id'], gone.height)}",
            "Correct an id that a spreadsheet changed, or clear the decision on a removed row.",
        )
    return replace(intake, rows=rows, attributes=intake.attributes.filter(decided))


def refuse_replacing_decisions(
    earlier: OwnCommits, settings: CommitSettings, outcome: Outcome
) -> None:
    """Refuse a review sheet of unknown origin that would replace decisions made since."""
    timeline, files = earlier.timeline, earlier.intake.files
    if settings.prefer == "file" or not (timeline.commits and settings.adjudicate):
        return
    if not (sheets := [file for file in files if is_sheet(file, timeline)]):
        return
    own = [commit.depth for sheet in sheets for commit in earlier.of(sheet, None)]
    changed = outcome.labels.filter(pl.col("label") != pl.col("old_label"))
    lines = timeline.lines("labels", changed["id"], columns=("id", "task", "status", "stale"))
    decided = lines.unique(["id", "task"], keep="last").join(changed, on=["id", "task"], how="semi")
    decided = decided.filter(~pl.col("stale"), ~pl.col(DEPTH).is_in(own), status="adjudicated")
    if len(ids := decided["id"].sort()):
        raise ConflictError(
            f"{sheets[0].table.name} would replace decisions that were made after it was written: "
            f"{listed(ids, len(ids))}",
            advice(
                "Nothing was written.", "Empty those cells to keep them, or pass {--prefer file}."
            ),
        )
