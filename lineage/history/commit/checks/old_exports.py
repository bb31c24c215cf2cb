"""Refuse an old export of unknown origin that would undo later changes."""

import polars as pl

from lineage.errors import ConflictError, advice, counted, listed
from lineage.history.commit.plan.cell_history import (
    CELL,
    VALUE,
    cell_parts,
    merged_cells,
    vote_parts,
)
from lineage.history.commit.plan.coverage import RowCoverage
from lineage.history.commit.plan.own_commits import OwnCommits
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline, touched_apart
from lineage.history.write.outcome import Outcome
from lineage.model.columns import DEPTH, RANK
from lineage.model.frames import among, is_among, without

# A file is newer than a change if it shows this many others made since, for each that it lacks.
_SHOWN_FOR_EACH, _FEWEST_SHOWN = 4, 5
_table, _kind, _until = pl.col("table"), pl.col("kind"), pl.col("until")


def refuse_undoing(
    earlier: OwnCommits, settings: CommitSettings, coverage: RowCoverage, outcome: Outcome
) -> None:
    """Refuse a likely old export that undoes changes. A small round may put values back."""
    timeline, intake = earlier.timeline, earlier.intake
    if len(timeline.commits) < 2 or settings.snapshot:
        return
    touched = pl.concat([outcome.revision.rows["id"], outcome.events["id"]]).unique()
    # With --confirm, a sheet's votes are meant to be cast again.
    has_votes = not settings.confirm and any(
        lines.select(((_kind == "vote") & pl.col("labelled_at").is_null()).any()).item()
        for lines in intake.labels.values()
    )
    if not (has_votes or coverage.may_be_export):
        return
    changed = touched_apart(timeline.until(1), timeline, "rows", "labels", "events")
    changed = among(intake.rows, changed)["id"]
    if (suspects := among(changed.to_frame(), touched)["id"]).is_empty():
        return
    undone = _undone(earlier, settings, outcome, suspects)
    untouched = coverage.rows - (len(touched) - outcome.body.counts.added)
    is_export = coverage.is_export(untouched, undone["id"].n_unique())
    repeats_votes = has_votes and _repeats_votes(earlier, undone.filter(_table == "events"))
    undone = undone.filter(pl.when(_table == "events").then(repeats_votes).otherwise(is_export))
    if undone.is_empty() or (depth := _exported_at(earlier, undone, changed)) is None:
        return
    # A value that only a merged branch ever had shows where the file came from.
    ranks = undone[RANK].drop_nulls()
    version = (
        timeline.ancestry[max(ranks) - 1] if len(ranks) else timeline.commits[depth - 1]
    ).version
    is_lacked = (pl.col(DEPTH) <= depth) & (_until > depth)
    undone = undone.filter(is_lacked | pl.col(RANK).is_not_null()).sort("until", "id")
    ids = undone["id"].unique(maintain_order=True)
    first = timeline.commits[min(undone["until"][0], undone["last"][0]) - 1]
    # Under --base, only --confirm keeps the votes and decisions that agree with it.
    also = advice(" {--confirm}") if settings.adjudicate or settings.annotator else ""
    raise ConflictError(
        f"{intake.files[0].table.name} would undo later changes to {counted(len(ids), 'row')}, "
        f"the first by {first.record.author} in {first.version}: {listed(ids, len(ids))}",
        advice(
            "Nothing was written.",
            "If it is an edited copy of {version}, {--base} {version}{also} keeps those changes.",
            "If you mean to undo them, pass {--base HEAD}{also}.",
            version=version,
            also=also,
        ),
    )


def _repeats_votes(earlier: OwnCommits, undone: pl.DataFrame) -> bool:
    """Whether on other rows the files repeat at least as many votes as they would put back."""
    if undone.is_empty():
        return False
    timeline, intake = earlier.timeline, earlier.intake
    ids = without(intake.rows, undone["id"])["id"]
    repeated = sum(
        given.join(stored.filter(_until.is_null()), on=VALUE, how="semi").height
        for given, stored in vote_parts(intake, timeline, ids)
    )
    return repeated >= max(2, undone.select(CELL).n_unique())


def _undone(
    earlier: OwnCommits, settings: CommitSettings, outcome: Outcome, ids: pl.Series
) -> pl.DataFrame:
    """The stored cells to which the commit would return, though someone else changed them."""
    timeline, intake = earlier.timeline, earlier.intake
    # A vote or an adjudication undoes only a decision, and only if it may be an untouched cell.
    is_opinion = (_table == "labels") & (_kind != "set")
    decided = _decided(timeline, ids if settings.annotator or settings.adjudicate else ids.clear())
    merged, found = merged_cells(intake, timeline, ids), []
    for given, stored in cell_parts(intake, timeline, ids):
        now = stored.filter(_until.is_null())
        opinions = given.filter(is_opinion).join(decided, on=["id", "column"], how="semi")
        changing = pl.concat([given.filter(~is_opinion), opinions]).join(now, on=VALUE, how="anti")
        earlier_values = [
            stored,
            merged.join(stored, on=VALUE, how="anti") if merged.height else merged,
        ]
        back = pl.concat(earlier_values, how="diagonal").join(changing, on=VALUE, how="semi")
        found.append(back.join(now.select(*CELL, last=DEPTH), on=CELL))
    undone = pl.concat(found, how="diagonal")
    if undone.is_empty():
        return undone
    undone = undone.join(_written(outcome), on=["id", "table"], how="semi")

    def depths(ids: set[str]) -> list[int]:
        return [commit.depth for commit in timeline.commits if commit.id in ids]

    own = {commit.id for file in intake.files for commit in earlier.of(file, None)}
    tried = {commit.id for file in intake.files for commit in earlier.namesakes(file, None)}
    reverted = tried - {commit.id for file in intake.files for commit in earlier.kept(file, None)}
    again = undone.filter(pl.col(DEPTH).is_in(depths(reverted)))
    return undone.filter(~pl.col("last").is_in(depths(own))).join(again, on=CELL, how="anti")


def _written(outcome: Outcome) -> pl.DataFrame:
    """The id and table of what the commit changes."""
    rows, sets = outcome.revision.rows, outcome.events.filter(kind="set")
    # A set leaves an adjudicated label standing, but reopens the row.
    contests = (pl.col("status") == "contested") & is_among(sets["id"])
    changes = {
        "rows": rows.filter(change="added"),
        "texts": rows.filter("text_edited"),
        "attributes": rows.filter("attributes_edited"),
        "labels": outcome.labels.filter(pl.col("label").ne_missing(pl.col("old_label")) | contests),
        "events": outcome.events.filter(kind="vote"),
    }
    return pl.concat(lines.select("id", table=pl.lit(table)) for table, lines in changes.items())


def _decided(timeline: Timeline, ids: pl.Series) -> pl.DataFrame:
    lines = timeline.lines("labels", ids, columns=("id", "task", "status"))
    now = lines.unique(["id", "task"], keep="last").rename({"task": "column"})
    return now.filter(pl.col("status").is_in(["set", "adjudicated", "contested"]))


def _exported_at(earlier: OwnCommits, undone: pl.DataFrame, changed: pl.Series) -> int | None:
    """The depth of the older version that fits the files best, unless they are plainly newer."""
    timeline, intake = earlier.timeline, earlier.intake
    # The rows that were added say little: a file may have brought them before.
    added = timeline.lines("rows", changed, columns=["id"]).unique("id", keep="first")
    alike = pl.concat(
        stored.filter(_until.is_null()).join(given, on=VALUE, how="semi").select("id", DEPTH)
        for given, stored in cell_parts(intake, timeline, changed)
    )
    shown = alike.join(added, on=["id", DEPTH], how="anti")[DEPTH]
    fits = {}
    for depth in undone["until"].unique() - 1:
        lacked = undone.filter(pl.col(DEPTH) <= depth, _until > depth).height
        if (newer := (shown > depth).sum()) < max(_FEWEST_SHOWN, _SHOWN_FOR_EACH * lacked):
            fits[depth] = lacked - newer
    return max(fits, key=lambda depth: (fits[depth], depth), default=None)
