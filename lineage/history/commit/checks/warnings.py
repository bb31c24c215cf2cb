"""Warnings and notes about a planned commit."""

from collections.abc import Iterator, Sequence

import polars as pl

from lineage.errors import advice, counted, listed
from lineage.history.commit.intake import Intake
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline
from lineage.history.write.outcome import Outcome
from lineage.model.columns import keys_of
from lineage.model.frames import among
from lineage.store.commits import Commit


def notes_on(
    timeline: Timeline, intake: Intake, settings: CommitSettings, outcome: Outcome
) -> Iterator[str]:
    stored = timeline.head.rows
    if not timeline.commits and not any(file.roles.id for file in intake.files):
        yield advice(
            "No column was taken as the id, so a row is known by its text.", "{--id} names one."
        )
    named = intake.rows.height - outcome.body.counts.added
    shows_rows = keys_of(intake.columns, "text") and not intake.rows["of_votes"].any()
    if not settings.snapshot and shows_rows and stored / 2 <= named < stored:
        yield (
            advice(
                "Kept {some} that the file lacks.",
                "If it is the whole dataset, {--snapshot} removes them.",
                some=counted(stored - named, "row"),
            )
        )
    for status in ("tied", "contested"):
        if rows := outcome.labels.filter(pl.col("status") == status)["id"].n_unique():
            yield f"{counted(rows, 'row')} {'is' if rows == 1 else 'are'} {status}."
    if stale := outcome.labels.filter("stale")["id"].n_unique():
        yield f"The label is stale in {counted(stale, 'row')}: the text has changed since."


def warnings_on(timeline: Timeline, outcome: Outcome) -> Iterator[str]:
    before, after = timeline.head.columns, outcome.body.columns
    kept = {column.key for column in after}
    if dropped := [column.name for column in before if column.key not in kept]:
        yield f"The snapshot removes these columns: {listed(dropped)}."
    if not before and keys_of(after, "attribute") and not keys_of(after, "text"):
        yield advice("No column was taken as the text.", "If one holds it, name it with {--text}.")
    yield from _older_guideline(timeline, outcome)
    yield from _added_back(timeline, outcome)


def _older_guideline(timeline: Timeline, outcome: Outcome) -> Iterator[str]:
    votes = outcome.events.filter(pl.col("kind") == "vote").select("id", "task", "guideline")
    body = outcome.body
    order = list(dict.fromkeys(body.guideline_order or [*timeline.guidelines, *body.guidelines]))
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


def _added_back(timeline: Timeline, outcome: Outcome) -> Iterator[str]:
    if not timeline.commits:
        return
    added = outcome.revision.rows.filter(pl.col("change") == "added")["id"]
    back = among(added.to_frame(), timeline.lines("rows", added, columns=["id"])["id"])["id"]
    if len(back):
        yield (
            f"This adds back {counted(len(back), 'row')} that an earlier version removed: "
            f"{listed(back, len(back))}."
        )
