"""What a commit's author should hear about, though it is no error."""

from collections.abc import Iterator, Sequence

import polars as pl

from lineage.errors import counted, listed
from lineage.history.intake import Intake
from lineage.history.outcome import Outcome
from lineage.history.settings import Settings
from lineage.history.slips import slips
from lineage.history.timeline import Timeline
from lineage.model.columns import DEPTH, keys_of
from lineage.model.frames import among
from lineage.store.commits import Commit

_label = pl.col("label")


def notes(
    timeline: Timeline, intake: Intake, settings: Settings, outcome: Outcome
) -> Iterator[str]:
    stored = timeline.head.rows
    if not timeline.commits and not any(file.roles.id for file in intake.files):
        yield "No column was taken as the id, so a row is known by its text. --id names one."
    named = intake.rows.height - outcome.body.counts.added
    shows_rows = keys_of(intake.columns, "text") and not intake.rows["of_votes"].any()
    if not settings.snapshot and shows_rows and stored / 2 <= named < stored:
        yield (
            f"Kept {counted(stored - named, 'row')} that the file lacks. "
            "If it is the whole dataset, --snapshot removes them."
        )
    for status in ("tied", "contested"):
        if rows := outcome.labels.filter(pl.col("status") == status)["id"].n_unique():
            yield f"{counted(rows, 'row')} {'is' if rows == 1 else 'are'} {status}."
    if stale := outcome.labels.filter("stale")["id"].n_unique():
        yield f"The label is stale in {counted(stale, 'row')}: the text has changed since."


def warnings(
    timeline: Timeline, intake: Intake, settings: Settings, outcome: Outcome
) -> Iterator[str]:
    before, after = timeline.head.columns, outcome.body.columns
    if dropped := [c.name for c in before if c.key not in {column.key for column in after}]:
        yield f"The snapshot removes these columns: {listed(dropped)}."
    if not before and keys_of(after, "attribute") and not keys_of(after, "text"):
        yield "No column was taken as the text. If one holds it, name it with --text."
    yield from slips(timeline, outcome)
    yield from _older_guideline(timeline, outcome)
    if settings.base is None and timeline.commits:
        yield from _returning(timeline, intake, settings, outcome)
    yield from _overturning(timeline, outcome)


def _older_guideline(timeline: Timeline, outcome: Outcome) -> Iterator[str]:
    votes = outcome.events.filter(pl.col("kind") == "vote").select("id", "task", "guideline")
    order = list(dict.fromkeys([*timeline.guidelines, *outcome.body.guidelines]))
    if votes.is_empty() or len(order) < 2:
        return
    columns = ("id", "task", "guideline", "votes")
    lines = [timeline.lines("labels", votes["id"], columns=columns), outcome.labels]
    standing = pl.concat(part.select(columns) for part in lines).unique(["id", "task"], keep="last")
    rank = pl.col("guideline", "guideline_right").cast(pl.Enum(order)).to_physical()
    pairs = votes.join(standing.filter(pl.col("votes") > 0), on=["id", "task"]).with_columns(rank)
    if late := pairs.filter(pl.col("guideline") < pl.col("guideline_right")).height:
        yield (
            f"{counted(late, 'vote')} will not count, because a later guideline has votes on the "
            f"same row. Guidelines are ordered by first use: {', '.join(order[-5:])}."
        )


def _overturning(timeline: Timeline, outcome: Outcome) -> Iterator[str]:
    """Votes count from when they are committed, which can be long after they were cast."""
    votes = outcome.events.filter(pl.col("kind") == "vote", pl.col("labelled_at").is_not_null())
    if votes.is_empty() or not timeline.commits:
        return
    changed = outcome.labels.filter(_label.ne_missing(pl.col("old_label"))).select("id", "task")
    cast = (
        votes.join(changed, on=["id", "task"])
        .group_by("id", "task")
        .agg(pl.col("labelled_at").max())
    )
    lines = timeline.lines("labels", cast["id"], columns=("id", "task", "status", "old_label"))
    corrections = (
        lines.unique(["id", "task"], keep="last").filter(pl.col("status") == "set").drop_nulls()
    )
    times = pl.Series([commit.record.time.replace(tzinfo=None) for commit in timeline.commits])
    late = corrections.with_columns(set_at=times[corrections[DEPTH] - 1]).join(
        cast, on=["id", "task"]
    )
    if len(ids := late.filter(pl.col("labelled_at") < pl.col("set_at"))["id"].unique().sort()):
        yield (
            f"In {counted(len(ids), 'row')}, these votes replace a correction that was committed "
            f"after they were cast: {listed(ids, len(ids))}. A label given with --adjudicate holds."
        )


def withdrawn_before(
    standing: Sequence[Commit], timeline: Timeline, outcome: Outcome
) -> Iterator[str]:
    for commit in standing:
        if commit.record.body["operation"] == "withdraw":
            names = [timeline.aliases.get(n, n) for n in commit.body.settings["annotators"]]
            if votes := outcome.events.filter(timeline.voter.is_in(names), kind="vote").height:
                yield (
                    f"This records {counted(votes, 'new vote')} by {listed(names)}, whose earlier "
                    f"votes {commit.version} withdrew. `lineage withdraw` takes these out too."
                )


def _returning(
    timeline: Timeline, intake: Intake, settings: Settings, outcome: Outcome
) -> Iterator[str]:
    changed = outcome.labels.filter(_label != pl.col("old_label"))
    # Votes and decisions often go back to a label. Only a whole dataset may be an edited export.
    is_whole = keys_of(intake.columns, "text") and intake.rows.height >= timeline.head.rows / 2
    if not (is_whole and (settings.annotator or settings.adjudicate)):
        changed = changed.filter(pl.col("status") == "set")
    changed = changed.select("id", "task", "label")
    history = timeline.lines("labels", changed["id"], columns=("id", "task", "old_label"))
    undone = changed.join(history.rename({"old_label": "label"}), on=["id", "task", "label"])
    if undone.height:
        ids = undone["id"].unique().sort()
        changed_at = undone.group_by("id").agg(pl.col(DEPTH).max())[DEPTH].sort()[0]
        held_in = timeline.commits[changed_at - 2].version
        yield (
            f"The label of {counted(len(ids), 'row')} returns to an earlier value: "
            f"{listed(ids, len(ids))}. If the file is an edited export of an older version such as "
            f"{held_in}, commit it with --base {held_in} to keep what has changed since."
        )
    added = outcome.revision.rows.filter(pl.col("change") == "added")["id"]
    back = among(added.to_frame(), timeline.lines("rows", added, columns=["id"])["id"])["id"]
    if len(back):
        yield (
            f"This adds back {counted(len(back), 'row')} that an earlier version removed: "
            f"{listed(back, len(back))}. With --base, an old export leaves them out."
        )
