"""Batches of work: which rows went to whom, and which answers have come back.

A batch has a sheet for each annotator. A line of a sheet is known by its ticket, which tells
nothing of its row. An answer is an event that names its `sheet`, so it is reverted and merged as
any other. `schemas/v1/records/batch.json` describes the record.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from lineage.errors import NotFoundError, listed, quoted
from lineage.history import rules
from lineage.history.read.timeline import Timeline, reading_store
from lineage.history.records.record_tables import table_of
from lineage.model.batches import GOLD_VOTE, BatchProgress, Overlap, SheetProgress
from lineage.model.columns import Task, column_key
from lineage.model.frames import among, last_per_id
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.text import answers_in
from lineage.model.record_kinds import BATCH, CLOSING, BatchBody
from lineage.model.records import Record
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction

TICKET_PATTERN = "^lineage-([0-9a-f]{10})-[0-9]+$"
TICKET_OF_LINE = pl.format("lineage-{}-{}", "sheet", "line")
# Agreement among votes, each an id, an annotator and a label.
Measure = Callable[[pl.DataFrame, Task], Overlap]

_kind, _label = pl.col("kind"), pl.col("label")


@dataclass(frozen=True)
class Batch:
    """`sheets` has each sheet's annotator, by its code."""

    catalog: Catalog
    record: Record[BatchBody]
    sheets: dict[str, str]

    @property
    def name(self) -> str:
        return self.record.body["name"]

    @property
    def commit(self) -> Commit:
        """The version that was handed out."""
        return self.catalog.resolve(self.record.body["commit"])

    @property
    def branch(self) -> str:
        """The one that it was handed out on or, where that is gone, the one in use."""
        name, catalog = self.record.body.get("branch"), self.catalog
        is_own = name in catalog.head_ids and name not in catalog.remote_head_ids
        return name if name and is_own else catalog.branch

    @property
    def task(self) -> Task:
        name = self.record.body["task"]
        return self.catalog.tasks.get(column_key(name), Task(name))

    @property
    def is_closed(self) -> bool:
        return any(each.body["batch"] == self.record.id for each in self.catalog.records(CLOSING))

    @cached_property
    def lines(self) -> pl.DataFrame:
        """id, sheet, line (from 1), gold and shown_first."""
        return table_of(self.catalog, self.record).filter(pl.col("sheet").is_in(list(self.sheets)))

    def asked(self, timeline: Timeline) -> pl.DataFrame:
        """The lines whose rows are still there."""
        present = replace(timeline, hidden=self.catalog.erased_ids).rows(self.lines["id"].unique())
        return among(self.lines, present["id"])


def batches(catalog: Catalog) -> list[Batch]:
    """Oldest first. A sheet that two clones have both handed out belongs to the first."""
    found, seen = [], set[str]()
    for record in catalog.records(BATCH):
        own = {s["code"]: s["annotator"] for s in record.body["sheets"] if s["code"] not in seen}
        seen.update(own)
        found += [Batch(catalog, record, own)] if own else []
    return found


def named_in(found: Sequence[Batch], sheets: Collection[str]) -> list[Batch]:
    """The batches that have any of these sheets."""
    return [batch for batch in found if not batch.sheets.keys().isdisjoint(sheets)]


def answered(timeline: Timeline) -> pl.DataFrame:
    """The events of every row that has been answered on a sheet."""
    answers = timeline.scan("events").filter(pl.col("sheet").is_not_null()).select("id")
    with reading_store():
        return timeline.events(answers.unique().collect()["id"])


def returned_in(events: pl.DataFrame) -> pl.DataFrame:
    """A withdrawn answer has come back all the same, but a reverted one has not."""
    both = pl.concat([rules.withdrawn(events), rules.live(events)])
    return both.drop_nulls("sheet")


def rows_out(catalog: Catalog, task: Task) -> pl.Series:
    """The rows on which somebody still owes an answer."""
    own = [b for b in batches(catalog) if b.task.name == task.name and not b.is_closed]
    if not own:
        return pl.Series("id", dtype=pl.String)
    lines = pl.concat(batch.lines for batch in own).filter(~pl.col("gold"))
    returned = returned_in(answered(Timeline.of(catalog)))
    return lines.join(returned, on=["id", "sheet"], how="anti")["id"].unique()


def known_answers(timeline: Timeline, task: Task, events: pl.DataFrame) -> pl.DataFrame:
    """id and label of these events' rows, and whether that `is_sure`: gold, or adjudicated.

    The others have a label that was set. One that only votes gave is no known answer.
    """
    events = rules.live(events).filter(task=task.name)
    states = timeline.labels(task.name, events["id"].unique(), ["label", "status", "stale"])
    states = states.filter(rules.IS_DECIDED | (pl.col("status") == "set"), ~pl.col("stale"))
    known = [
        states.select("id", "label", is_sure=pl.col("status") == "adjudicated"),
        events.filter(kind="gold").select("id", "label", is_sure=True),
    ]
    return last_per_id(pl.concat(known)).filter(
        _label.is_not_null(), _label.ne_missing(task.abstain)
    )


def progress(catalog: Catalog, measure: Measure | None = None) -> list[BatchProgress]:
    """Every batch with what has come back of it, oldest first. Agreement needs a `measure`."""
    if not (found := batches(catalog)):
        return []
    timeline = Timeline.of(catalog)
    events = answered(timeline)
    return [progress_of(batch, timeline, events, measure) for batch in found]


def progress_of(
    batch: Batch, timeline: Timeline, events: pl.DataFrame, measure: Measure | None
) -> BatchProgress:
    """`events` are those of `answered`, and any that are about to be committed."""
    body, task, lines = batch.record.body, batch.task, batch.asked(timeline)
    on_lines = events.join(lines, on=["id", "sheet"], how="semi")["id"]
    events = among(events, on_lines).filter(task=task.name)
    returned = returned_in(events).join(lines, on=["id", "sheet"], how="semi")
    answers = rules.live(events).filter(pl.col("sheet").is_in(list(batch.sheets)))
    answers = answers.unique(["id", "sheet", "voter"], keep="last", maintain_order=True)
    answers = answers.filter(_label.ne_missing(task.abstain))
    tests = answers.filter(kind=GOLD_VOTE)
    known = known_answers(timeline, task, among(events, tests["id"]))
    tests = tests.join(known.select("id", right="label"), on="id")

    def sheets() -> Iterator[SheetProgress]:
        """Whoever has answered on another's sheet gets a line too. The blanks stay its owner's."""
        for code, owner in batch.sheets.items():
            back, owner = returned.filter(sheet=code), timeline.aliases.get(owner, owner)
            blank = lines.filter(sheet=code).height - back["id"].n_unique()
            for name in dict.fromkeys([owner, *back["voter"].unique().sort()]):
                done, owed = back.filter(voter=name)["id"].n_unique(), blank * (name == owner)
                own = tests.filter(sheet=code, voter=name)
                yield SheetProgress(name, done + owed, done, owed, own.height, *_scored(own, task))

    votes = answers.filter(kind="vote").select("id", "label", annotator="voter")
    shared = votes.unique(["id", "annotator"], keep="last").filter(pl.col("id").is_duplicated())
    commit = batch.catalog.find(body["commit"])
    return BatchProgress(
        name=batch.name,
        task=task.name,
        version=commit.version if commit else None,
        guideline=body["guideline"],
        time=batch.record.time,
        author=batch.record.author,
        message=batch.record.message,
        closed=batch.is_closed,
        sheets=tuple(sheets()),
        overlap=measure(shared.sort("id", "annotator"), task) if measure and len(shared) else None,
    )


def _scored(tests: pl.DataFrame, task: Task) -> tuple[int, float | None]:
    """How many of these answers are the `right` ones, and how far off numbers are on average."""
    kind, given, right = kind_of(task), tests["label"], tests["right"]
    if kind.is_written:
        pairs = zip(map(_wordings, given), map(_wordings, right), strict=True)
        return sum(not one.isdisjoint(other) for one, other in pairs), None
    if kind.is_numeric and tests.height:
        errors = (given.cast(pl.Float64) - right.cast(pl.Float64)).abs()
        return int((errors == 0).sum()), float(errors.sum()) / tests.height
    return int((given == right).sum()), None


def _wordings(label: str) -> set[str]:
    return {" ".join(words.casefold().split()) for words in answers_in(label).words or [""]}


def close(transaction: Transaction, name: str) -> BatchProgress:
    """Stop waiting for a batch, so that its unanswered rows can be handed out again."""
    catalog = transaction.catalog
    catalog.require_store()
    # Two clones may each have given a batch this name.
    named = [batch for batch in batches(catalog) if batch.name == name]
    if not named:
        known = listed((batch.name for batch in batches(catalog)), most=12) or "none yet"
        raise NotFoundError(f"there is no batch {quoted(name)}", f"The store has: {known}.")
    batch = next((each for each in named if not each.is_closed), named[-1])
    if not batch.is_closed:
        transaction.add(CLOSING, {"batch": batch.record.id})
    timeline = Timeline.of(catalog)
    return replace(progress_of(batch, timeline, answered(timeline), None), closed=True)
