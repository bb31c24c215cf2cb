"""The rows that someone should decide next, and why."""

import os
from dataclasses import dataclass, field
from typing import BinaryIO

import polars as pl

from lineage.errors import UsageError, counted
from lineage.history import rules
from lineage.history.query.selection import ids_where
from lineage.history.read.timeline import Timeline, reading_store
from lineage.history.records.audits import RecordedAudit
from lineage.model.columns import DEPTH, Task, keys_of
from lineage.model.display import Result
from lineage.model.frames import aligned, among, is_among, last_per_id
from lineage.model.kinds.base import classes_in_order, kind_of
from lineage.model.kinds.parts import Parts
from lineage.model.wording import NO_TEXTS, Texts
from lineage.quality.audit.recording import standing_suspects
from lineage.quality.audit.results import SUSPECT, AuditReport
from lineage.quality.disagreement import disagreement
from lineage.quality.disputes import disputes
from lineage.quality.review_sheet import ReviewSheet
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

# The most pressing first.
CAUSES = (
    "tied",
    "contested",
    "overturned",
    "suspect",
    "divided",
    "far_apart",
    "stale",
    "older_guideline",
)

_status, _kind = pl.col("status"), pl.col("kind")


@dataclass(frozen=True)
class ReviewQueue(Result):
    """`waiting` rows need a decision, and the first `rows` of them are listed.

    `counts` has the waiting rows by cause; one row may have several. `guideline` is the task's
    newest. `audit` is the recorded one that gave the suspects, if one did.
    """

    version: str
    task: str
    rows: int
    waiting: int
    counts: dict[str, int]
    guideline: str | None
    audit: RecordedAudit | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    _sheet: ReviewSheet = field(repr=False, compare=False)

    _previewed = ("items",)

    @property
    def items(self) -> pl.DataFrame:
        """A line a row, the most useful first.

        id, why (a list of causes), label, status, guideline, suggested, score, texts (by column;
        null in a store without any) and votes (each annotator, label, kind, guideline, reason).
        Spans and sets add disputed: each part that only some gave, as label, support and votes.
        """
        return self._sheet.items

    @property
    def sheet(self) -> pl.DataFrame:
        """The same as plain cells, with empty columns for the decision and the reason."""
        return self._sheet.cells()

    def texts_under(self, id: str, label: str | None) -> Texts:
        """The texts in which a listed label's spans count, though the row was edited since."""
        return self._sheet.texts.of(id, label) if kind_of(self._sheet.task).marks_text else NO_TEXTS

    def write(self, target: str | os.PathLike[str] | BinaryIO) -> tuple[str, ...]:
        """Write the sheet, in the format that its name tells. Returns warnings."""
        return self._sheet.write(target)


def review(
    catalog: Catalog,
    commit: Commit,
    task: Task,
    where: str | None,
    limit: int | None,
    audited: AuditReport | None,
) -> ReviewQueue:
    """The suspects are those of `audited`, or else of the last recorded audit."""
    if limit is not None and limit < 0:
        raise UsageError("the limit cannot be below 0")
    timeline = Timeline.at(catalog, commit).with_aliases(catalog.aliases)
    recorded, suspects = None, SUSPECT.to_frame()
    if audited is not None:
        suspects = audited.suspects
    elif found := standing_suspects(catalog, commit, task.name):
        recorded, suspects = found

    columns = ("label", "status", "stale", "guideline", "votes", "agreeing")
    states = timeline.labels(task.name, columns=columns)
    guidelines = _guidelines(timeline, task)
    waiting = _waiting(_with_doubts(states, timeline, task), suspects, guidelines[:-1])
    waiting = among(waiting, ids_where(catalog, commit, where))
    items = _described(waiting.head(waiting.height if limit is None else limit), timeline, task)
    choices = []
    if kind_of(task).is_one_class:
        voted = items["votes"].explode().struct.field("label")
        choices = classes_in_order(pl.concat([states["label"], voted]), task)
    warnings = () if audited is None else audited.warnings
    if audited is not None and audited.undefined:
        warnings += (f"There are no suspects, because {audited.undefined}.",)
    return ReviewQueue(
        version=commit.version,
        task=task.name,
        rows=items.height,
        waiting=waiting.height,
        counts={cause: int(waiting[cause].sum()) for cause in CAUSES},
        guideline=guidelines[-1] if guidelines else None,
        audit=recorded,
        notes=_other_tasks(timeline, task),
        warnings=warnings,
        _sheet=ReviewSheet(catalog, commit, task, items, waiting["id"], choices),
    )


def _guidelines(timeline: Timeline, task: Task) -> list[str]:
    """Oldest first. One that was only used for another task outdates none of this one's labels."""
    if len(timeline.head.tasks) < 2:
        return timeline.guidelines
    with reading_store():
        lines = timeline.scan("events").filter(pl.col("task") == task.name)
        used = lines.select("guideline").unique().collect()["guideline"]
    return [name for name in timeline.guidelines if name in used]


def _with_doubts(states: pl.DataFrame, timeline: Timeline, task: Task) -> pl.DataFrame:
    """Adds the causes that lie in a row's votes, and their `disagreement`."""
    voted = states.filter(_status.is_in(["voted", "consensus"]))
    is_numeric = kind_of(task).is_numeric
    # Numbers are far apart only beside all the others.
    disputed = states if is_numeric else voted.filter(pl.col("agreeing") < pl.col("votes"))
    events = timeline.events(disputed["id"]).filter(task=task.name)
    found = disagreement(rules.counted_votes(events, task, timeline.guidelines), task)
    disagrees = pl.col("disagreement").is_not_null()
    return states.join(among(found, voted["id"]), on="id", how="left").with_columns(
        overturned=is_among(_overturned(voted.filter(votes=1)["id"], timeline, task)),
        divided=disagrees & (not is_numeric),
        far_apart=disagrees & is_numeric,
    )


def _overturned(ids: pl.Series, timeline: Timeline, task: Task) -> pl.Series:
    """Those of these rows whose only vote has replaced a label that other people gave."""
    lines = timeline.lines("labels", ids, columns=("id", "task", "label", "old_label"))
    changes = lines.filter(pl.col("label").ne_missing(pl.col("old_label")), task=task.name)
    ids = last_per_id(changes).drop_nulls("old_label")["id"]
    events = rules.live(timeline.events(ids).filter(task=task.name))
    lone = rules.counted_votes(events, task, timeline.guidelines)
    pairs = events.join(lone.select("id", "voter", "label"), on="id", suffix="_now")
    by_other = (_kind == "vote") & pl.col("voter").ne_missing(pl.col("voter_now"))
    by_other &= pl.col("annotator_kind") == "person"
    return pairs.filter(by_other | (_kind == "set"), pl.col("label") != pl.col("label_now"))["id"]


def _waiting(states: pl.DataFrame, suspects: pl.DataFrame, older: list[str]) -> pl.DataFrame:
    # An adjudication is the answer to a review: only news about the row itself reopens it.
    is_open = ~_status.is_in(["adjudicated", "unlabelled"])
    states = states.join(suspects.drop("label"), on="id", how="left").with_columns(
        tied=_status == "tied",
        contested=_status == "contested",
        suspect=is_open & pl.col("score").is_not_null(),
        older_guideline=is_open & pl.col("guideline").is_in(older).fill_null(False),
    )
    first_cause = pl.coalesce(pl.when(cause).then(rank) for rank, cause in enumerate(CAUSES))
    age = pl.col("guideline").replace_strict(older, range(len(older)), default=len(older))
    return states.filter(pl.any_horizontal(CAUSES)).sort(
        first_cause,
        pl.col("label").is_not_null(),
        -pl.col("score").fill_null(0),
        -pl.sum_horizontal(CAUSES).cast(pl.Int64),
        -pl.col("disagreement").fill_null(0),
        (pl.col("agreeing") / pl.col("votes")).fill_nan(1),
        age,
        pl.col("id").str.len_chars(),
        "id",
    )


def _described(waiting: pl.DataFrame, timeline: Timeline, task: Task) -> pl.DataFrame:
    ids, columns = waiting["id"], [c for c in timeline.head.columns if c.role == "text"]
    cells = aligned(ids, timeline.cells("texts", ids, keys_of(columns, "text")))
    texts = pl.DataFrame({column.name: cells[column.key] for column in columns})
    why = pl.concat_list(pl.when(cause).then(pl.lit(cause)) for cause in CAUSES).list.drop_nulls()
    items = waiting.with_columns(
        pl.when("suspect").then(pl.col("suggested", "score")),
        why=why,
        texts=texts.to_struct() if columns else None,
        votes=aligned(ids, _votes(waiting, timeline, task))["votes"].fill_null([]),
    ).select("id", "why", "label", "status", "guideline", "suggested", "score", "texts", "votes")
    if not isinstance(kind := kind_of(task), Parts):
        return items
    events = timeline.events(ids).filter(task=task.name)
    found = disputes(rules.counted_votes(events, task, timeline.guidelines), kind)
    return items.with_columns(aligned(ids, found)["disputed"].fill_null([]))


def _votes(waiting: pl.DataFrame, timeline: Timeline, task: Task) -> pl.DataFrame:
    """Each annotator's latest vote, counted or not, and the labels that were given otherwise."""
    events = rules.live(timeline.events(waiting["id"]).filter(pl.col("task") == task.name))
    decisions = events.filter(_kind.is_in(["set", "adjudication"]))
    last = decisions.filter(pl.col(DEPTH) == pl.col(DEPTH).max().over("id", "kind"))
    given = pl.concat(
        [last.drop_nulls("label"), rules.latest_votes(events.filter(_kind == "vote"))]
    )
    vote = pl.struct(pl.col("voter").alias("annotator"), "label", "kind", "guideline", "reason")
    return given.sort("kind", "voter", "label").group_by("id").agg(votes=vote)


def _other_tasks(timeline: Timeline, task: Task) -> tuple[str, ...]:
    notes = []
    for other in (c.name for c in timeline.head.columns if c.role == "label"):
        if other != task.name:
            states = timeline.labels(other, columns=("status", "stale"))
            if rows := states.filter(_status.is_in(["tied", "contested"]) | pl.col("stale")).height:
                notes.append(
                    f"The task {other} has {counted(rows, 'row')} tied, contested or stale; "
                    "--task lists them."
                )
    return tuple(notes)
