"""Which rows go into a batch, who may take each, and which gold rows are mixed in."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from lineage.errors import InputError, counted
from lineage.history import rules
from lineage.history.query.selection import ids_where, shuffled
from lineage.history.query.votes import TaskVotes
from lineage.history.read.timeline import Timeline
from lineage.history.records import locks
from lineage.history.records.batches import batches, known_answers, rows_out
from lineage.model.columns import Task
from lineage.model.frames import aligned, among, is_among, without
from lineage.model.hashing import NO_TEXT
from lineage.model.kinds.base import kind_of
from lineage.quality.assigning.settings import AssignSettings
from lineage.quality.disagreement import disagreement
from lineage.store.catalog import Catalog

# More votes than this seldom settle a row.
_MOST_VOTES = 10


@dataclass
class Chooser:
    """Chooses among the rows of the newest version. `settings` name people as the store does."""

    catalog: Catalog
    task: Task
    settings: AssignSettings
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline.at(self.catalog, self.catalog.commits[-1]).with_aliases(
            self.catalog.aliases
        )

    @cached_property
    def _votes(self) -> TaskVotes:
        return TaskVotes(self.catalog, self.catalog.commits[-1], self.task)

    @cached_property
    def _rows(self) -> pl.DataFrame:
        """Those that have something to show."""
        return self._timeline.rows().filter(pl.col("text_hash") != NO_TEXT)

    @cached_property
    def _states(self) -> pl.DataFrame:
        return self._timeline.labels(self.task.name, columns=("label", "status", "votes"))

    @cached_property
    def _meeting(self) -> pl.Series:
        """The rows that meet the condition, or all of them."""
        if self.settings.where is None:
            return self._rows["id"]
        return ids_where(self.catalog, self.catalog.commits[-1], self.settings.where)

    @cached_property
    def _locked(self) -> pl.Series:
        """An answer that changed one of these would have its whole sheet refused."""
        if not (held := locks.listing(self.catalog)):
            return self._rows["id"].clear()
        cells = self._timeline.cells(
            "attributes", self._rows["id"], sorted({x.column for x in held})
        )
        return cells.filter(pl.any_horizontal(pl.col(x.column) == x.value for x in held))["id"]

    def candidates(self) -> pl.DataFrame:
        """id, and who is `free` to take the row, in the order in which rows are taken."""
        settings, rows = self.settings, among(self._rows.select("id"), self._meeting)
        if settings.where is None and not settings.unsure:
            rows = self._unlabelled(rows)
        ids = shuffled(rows["id"], f"{settings.seed}:rows")
        wanted = (self._least_sure(ids) if settings.unsure else ids).to_frame()
        unlocked = without(wanted, self._locked) if settings.where is None else wanted
        waiting = without(unlocked, rows_out(self.catalog, self.task))
        people = pl.DataFrame({"free": settings.to})
        free = waiting.join(people, how="cross", maintain_order="left_right")
        free = free.join(self._voted(), on=["id", "free"], how="anti", maintain_order="left")
        found = free.group_by("id", maintain_order=True).agg("free")
        if settings.pilot:
            found = found.filter(pl.col("free").list.len() == len(settings.to))
        left_out = {
            "under a lock": wanted.height - unlocked.height,
            "still out in a batch": unlocked.height - waiting.height,
            "that these annotators have voted on": waiting.height - found.height,
        }
        said = " and ".join(f"{counted(n, 'row')} {why}" for why, n in left_out.items() if n)
        if found.is_empty():
            raise self._nothing(said)
        self.notes += [f"Left out {said}."] if said else []
        return found

    def _unlabelled(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Where these are too few, with those that only machines have labelled: a fair sample."""
        labelled = self._states.drop_nulls("label")
        if without(rows, labelled["id"]).height < (self.settings.pilot or self.settings.rows or 1):
            labelled = without(labelled, self._votes.by_machines)
        return without(rows, labelled["id"])

    def _nothing(self, left_out: str) -> InputError:
        message = "there is no row to hand out"
        if left_out:
            return InputError(
                f"{message}, beside {left_out}",
                "`lineage assign --close NAME` frees a batch's rows, a new --guideline lets "
                "people vote again, and --where takes locked rows too.",
            )
        if self.settings.unsure:
            return InputError(f"{message}: no row has votes that leave it unsure")
        if self.settings.where is not None:
            return InputError(f"{message}: none with a text meets the condition")
        return InputError(f"{message}: every row has a label", "Choose labelled rows with --where.")

    def _voted(self) -> pl.DataFrame:
        """Who is not to be asked about a row. A new guideline or text makes it a new question."""
        votes = rules.live(self._votes.events).filter(kind="vote")
        if not self.settings.unsure:
            votes = votes.filter(pl.col("guideline").eq_missing(self.settings.guideline))
            votes = votes.join(self._rows, on=["id", "text_hash"], how="semi")
        return votes.select("id", free="voter")

    def _least_sure(self, ids: pl.Series) -> pl.Series:
        """Those of `ids` whose votes leave a doubt, the greatest first. One vote always does."""
        is_open = pl.col("status").is_in(["voted", "tied", "consensus"])
        rows = ids.to_frame().join(self._states, on="id", maintain_order="left")
        rows = rows.filter(is_open, pl.col("votes") < _MOST_VOTES)
        doubt = aligned(rows["id"], self._doubts())["doubt"]
        rows = rows.with_columns(doubt=doubt).filter(doubt.is_not_null() | (pl.col("votes") < 2))
        return rows.sort(-pl.col("doubt").fill_null(0), "votes", maintain_order=True)["id"]

    def _doubts(self) -> pl.DataFrame:
        """id and doubt of the unsure rows. Where annotators can be weighed, they are."""
        if kind_of(self.task).classifies and self._states["votes"].sum():
            from lineage.quality.aggregation.results import SURE
            from lineage.quality.aggregation.settings import AggregationSettings
            from lineage.quality.aggregation.weighing import aggregate

            usual = AggregationSettings.checked(None, False, False)
            fit = aggregate(self.catalog, self.catalog.commits[-1], self.task.name, None, usual)
            sureness = pl.col("confidence").fill_nan(0).fill_null(0).round(9)
            return fit.labels.filter(sureness < SURE).select("id", doubt=1 - sureness)
        return disagreement(self._votes.counted, self.task).select("id", doubt="disagreement")

    def note_states(self, ids: pl.Series) -> None:
        labelled = among(self._states, ids)["label"].count()
        if labelled and not self.settings.unsure:
            self.notes.append(
                f"{labelled:,} of the rows already have a label. The sheets do not show it."
            )
        if locked := among(ids.to_frame(), self._locked).height:
            self.warnings.append(
                f"{locked:,} of the rows are locked, so answers that change their labels can only "
                "be committed with --override-lock."
            )

    def gold(self, work: pl.DataFrame) -> pl.DataFrame:
        """id and annotator of the gold rows to add to `work`.

        So that they do not stand out, each person has a draw of their own. It begins with the
        rows that they have not seen, and among those with the ones that meet the condition.
        """
        known = among(
            known_answers(self._timeline, self.task, self._votes.events), self._rows["id"]
        )
        known = without(known, work["id"])
        if known["is_sure"].any():
            known = known.filter("is_sure")
        elif known.height:
            self.notes.append(
                "No row is gold or adjudicated, so labels that were set serve as gold."
            )
        else:
            raise InputError(
                "there is no row with a known answer to mix in",
                "Commit some labels with --adjudicate, or leave out --gold.",
            )
        ids = known.select("id", is_unlike=~is_among(self._meeting))
        parts, lacking, again = [], 0, 0
        for name, rows in work.group_by("annotator", maintain_order=True).len().iter_rows():
            wanted = max(1, round(rows * self.settings.gold))
            own = aligned(shuffled(ids["id"], f"{self.settings.seed}:gold:{name}"), ids)
            own = own.with_columns(seen=is_among(self._seen_by(name)))
            own = own.sort("seen", "is_unlike", maintain_order=True).head(wanted)
            lacking, again = max(lacking, wanted - own.height), again + int(own["seen"].sum())
            parts.append(own.select("id", annotator=pl.lit(name)))
        if lacking:
            self.warnings.append(
                f"There are known answers for only {counted(ids.height, 'row')}, and "
                f"--gold asks for {ids.height + lacking:,} on a sheet."
            )
        if again:
            self.warnings.append(
                f"For want of others, {counted(again, 'gold row')} went to somebody who has seen "
                "it before, and may know it again."
            )
        return pl.concat(parts)

    def _seen_by(self, name: str) -> pl.Series:
        seen = [
            batch.lines.filter(sheet=code)["id"]
            for batch in batches(self.catalog)
            for code, annotator in batch.sheets.items()
            if self.catalog.aliases.get(annotator, annotator) == name
        ]
        return pl.concat([self._votes.events.filter(voter=name)["id"], *seen])
