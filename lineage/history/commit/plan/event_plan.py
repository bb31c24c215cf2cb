"""Work out which of a file's labels are new, and turn them into events."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from lineage.errors import advice, counted, listed
from lineage.history import rules
from lineage.history.commit.labels.given_labels import PUBLISHED
from lineage.history.commit.plan.bases import FileBase
from lineage.history.commit.plan.coverage import RowCoverage
from lineage.history.commit.plan.edit_conflicts import EditConflicts
from lineage.history.commit.plan.label_edits import edited_labels
from lineage.history.commit.plan.late_votes import corrections_in, with_predates
from lineage.history.commit.plan.new_votes import new_votes, not_changed_since, not_withdrawn
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.row_parts import row_parts
from lineage.history.read.timeline import Timeline
from lineage.history.write.draft import clearing, pending
from lineage.model.columns import RANK, AnnotatorKind, Task
from lineage.model.frames import aligned, among, are_distinct, is_among, last_per_id, without
from lineage.model.hashing import NO_TEXT
from lineage.model.records import Stamp
from lineage.model.tables import conform

_kind, _label, _status = pl.col("kind"), pl.col("label"), pl.col("status")


@dataclass
class EventPlan:
    """For one task. `rows` is what `RowPlan` found; `given` is the task's `Intake.labels`.

    `line_texts` has the hash of the text that each of the files' records shows.
    """

    timeline: Timeline
    base: FileBase | None
    task: Task
    given: pl.DataFrame
    rows: pl.DataFrame
    line_texts: pl.Series
    settings: CommitSettings
    stamp: Stamp
    guidelines: Sequence[str]
    annotator_kinds: Mapping[str, AnnotatorKind]
    coverage: RowCoverage
    conflicts: EditConflicts
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def run(self) -> pl.DataFrame:
        given = self.given.hstack(aligned(self.given["id"], self.rows).drop("id"))
        given = self._with_texts(given.drop_nulls("added"))
        if self.settings.overrule:
            final = is_among(self._present.filter(rules.IS_DECIDED)["id"])
            given = given.with_columns(
                kind=pl.when(final).then(pl.lit("adjudication")).otherwise(_kind)
            )
        published, given = given.filter(_kind == PUBLISHED), given.filter(_kind != PUBLISHED)
        if self.base is not None:
            known = (self.task, self._present, self.base, self.settings)
            given = edited_labels(given, *known, self.conflicts, self.notes)
            self._note_emptied(self.base)
        gold, given = given.filter(_kind == "gold"), given.filter(_kind != "gold")
        given = self._without_withdrawn(given)
        # What is new on a batch's sheet has been settled, and counts even if it repeats a vote.
        is_answer = pl.col("sheet").is_not_null() if "sheet" in given.columns else pl.lit(False)
        answers, given = given.filter(is_answer), given.filter(~is_answer)
        votes = given.filter(_kind == "vote")
        decisions = self._new_decisions(given.filter(_kind != "vote"))
        news = (decisions, self._new_votes(votes), answers, self._new_gold(gold))
        events = self._events(pl.concat(news, how="diagonal"))
        if self.settings.snapshot and self.timeline.commits:
            events = self._afresh(given, events)
        return pl.concat([events, self._overruling(published, events)])

    def _afresh(self, given: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
        """A snapshot's events, after clearing the rows that earlier events would get wrong."""
        votes = given.filter(_kind == "vote")
        outvoted = self._outvoted(given, events) if self.base is None else votes["id"].clear()
        cleared = pl.concat([self._emptied(), outvoted])
        settings = self.settings
        return pl.concat(
            [
                clearing(cleared, self.task, self.stamp, settings.guideline, settings.reason),
                events.filter(~is_among(outvoted) | (_kind == "gold")),
                self._events(among(votes, outvoted)),
            ]
        )

    def _overruling(self, published: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
        """Events for the published labels that the rows would not have after `events`."""
        published = published.filter(pl.col("id").is_unique())
        if published.is_empty():
            return events.clear()
        ids = published["id"]
        history, news = self._history(ids), pending(among(events, ids), self.timeline, self.stamp)
        outcome = aligned(
            ids, rules.resolve(pl.concat([history, news]), self.task, self.guidelines)
        )
        decided = rules.live(history).filter(_kind.is_in(["set", "adjudication"]))
        is_repeated = published["label"].eq_missing(aligned(ids, last_per_id(decided))["label"])
        is_repeated &= ~ids.is_in(news["id"].implode())
        differs = published["label"].ne_missing(outcome["label"]) | (
            outcome["status"] == "contested"
        )
        # Where there is nothing to overrule it is a plain label, which a later one can correct.
        is_plain = outcome["status"].fill_null("unlabelled").is_in(["unlabelled", "set"])
        kind = pl.when(is_plain).then(pl.lit("set")).otherwise(pl.lit("adjudication"))
        overruling = published.with_columns(kind=kind)
        return self._events(overruling.filter(differs.fill_null(True) & ~is_repeated))

    @cached_property
    def _present(self) -> pl.DataFrame:
        return self.timeline.labels(self.task.name, columns=("label", "status", "stale"))

    def _note_emptied(self, base: FileBase) -> None:
        if base.is_stated or self.settings.adjudicate or self.settings.annotator:
            return
        blank = without(self.rows, self.given["id"])["id"]
        if len(ids := base.labels(self.task, blank).drop_nulls("shown")["id"]):
            self.notes.append(
                f"An emptied cell changes nothing, so {counted(len(ids), 'label')} will stay: "
                f"{listed(ids, len(ids))}."
            )

    def _history(self, ids: pl.Series) -> pl.DataFrame:
        return self.timeline.events(ids, self.task.name)

    def _with_texts(self, given: pl.DataFrame) -> pl.DataFrame:
        """Adds `shown`, if a label's line shows the row's text, and `old_text`, if an earlier one.

        Such a label is about that earlier text. Any other text is taken for a tool's damage.
        """
        if not self.timeline.commits:
            return given.with_columns(shown=True, old_text=False)
        seen, text = pl.col("seen"), pl.col("text_hash")
        given = given.with_columns(seen=self.line_texts[given["record"]])
        given = given.with_columns(shown=seen == text, old_text=False)
        is_other = ~pl.col("shown") & (seen != NO_TEXT)
        is_other &= (_kind != "set") | (self.base is not None and not self.settings.snapshot)
        if len(ids := given.filter(is_other)["id"]):
            # A merged branch may have had a text that this line never did.
            earlier = Timeline(self.timeline.ancestry).lines(
                "rows", ids, columns=("id", "text_hash")
            )
            late = given.filter(is_other).join(
                earlier, left_on=["id", "seen"], right_on=["id", "text_hash"], how="semi"
            )
            is_late = is_other & pl.col("record").is_in(late["record"].implode())
            given = given.with_columns(
                old_text=is_late, text_hash=pl.when(is_late).then(seen).otherwise(text)
            )
        return given.drop("seen")

    def _annotator_kind(self) -> pl.Expr:
        kind = pl.lit("person")
        if self.annotator_kinds:
            stated = pl.col("annotator").replace_strict(self.annotator_kinds, default="person")
            kind = pl.when(_kind != "set").then(stated).otherwise(kind)
        if self.settings.annotator_kind:
            is_tallied = (_kind == "vote") & rules.IS_UNNAMED
            kind = pl.when(is_tallied).then(pl.lit(self.settings.annotator_kind)).otherwise(kind)
        return pl.col("annotator_kind").fill_null(kind)

    def _events(self, labels: pl.DataFrame) -> pl.DataFrame:
        """Labels as events, with the commit's own details where the file gave none."""
        settings = self.settings
        author = pl.when(_kind != "vote").then(pl.lit(self.stamp.author))
        events = labels.with_columns(
            pl.col("annotator").fill_null(author),
            pl.col("guideline").fill_null(pl.lit(settings.guideline, pl.String)),
            pl.col("reason").fill_null(pl.lit(settings.reason, pl.String)),
            task=pl.lit(self.task.name),
            annotator_kind=self._annotator_kind(),
            snapshot=(_kind == "set") & settings.snapshot,
        )
        if "shown_first" in events.columns:
            events = events.with_columns(pl.when(_kind != "set").then("shown_first"))
        return conform(events, "events")

    def _new_decisions(self, given: pl.DataFrame) -> pl.DataFrame:
        """The sets and adjudications that say something new."""
        if self.settings.confirm or given["added"].all():
            return given
        state = aligned(given["id"], self._present).drop("id").rename({"label": "present"})
        # The file that made a label stale cannot also be the one that rechecks it.
        fresh = ~pl.col("stale") | pl.col("edited_by_same_file")
        decided = (_status == "adjudicated") & ~pl.col("stale") & ~pl.col("text_edited")
        # A round that names the label of a tied row settles it. A snapshot only shows it.
        untied = (_status != "tied") | self.settings.snapshot
        settled = pl.when(_kind == "set").then(untied & fresh).otherwise(decided)
        same = (_label == pl.col("present")) & settled
        if not are_distinct(given["id"]):
            same &= pl.col("id").is_unique()
        new = given.hstack(state).filter(~same.fill_null(False))
        # These leave another label standing than they name, so only the events show a repeat.
        may_repeat = _status.is_in(["tied", "contested"]) | _label.eq_missing(self.task.abstain)
        may_repeat |= pl.col("old_text")
        if self.settings.snapshot:
            may_repeat &= pl.col("present").is_null() | (_kind != "set")
        repeated = self._repeating_last_commit(among(new, new.filter(may_repeat)["id"]))
        return self._without_rechecks(without(new, repeated)).select(given.columns)

    def _without_rechecks(self, new: pl.DataFrame) -> pl.DataFrame:
        """In a copy of the dataset, a stale or tied label that was left alone was not rechecked."""
        if self.base is not None or self.settings.snapshot:
            return new
        is_recheck = (_kind == "set") & _label.eq_missing(pl.col("present"))
        is_recheck &= pl.col("id").is_unique()
        rechecks, known = new.filter(is_recheck).height, new.filter(~pl.col("added")).height
        untouched = self.coverage.rows - known
        if not (rechecks and self.coverage.is_export(untouched, rechecks)):
            return new
        self.notes.append(
            advice(
                "{some} that the file only repeats will stay stale or tied; {--confirm} records "
                "them as rechecked.",
                some=counted(rechecks, "label"),
            )
        )
        return new.filter(~is_recheck)

    def _repeating_last_commit(self, given: pl.DataFrame) -> pl.Series:
        def said(events: pl.DataFrame) -> pl.DataFrame:
            what = pl.concat_str(_kind, pl.col("text_hash").bin.encode("hex"), _label.fill_null(""))
            return events.group_by("id").agg(said=what.sort().str.join("\0"))

        if given.is_empty():
            return given["id"]
        history = rules.live(self._history(given["id"]))
        last = history.filter(pl.col(RANK) == pl.col(RANK).max().over("id"))
        return said(given).join(said(last), on=["id", "said"])["id"]

    def _new_gold(self, given: pl.DataFrame) -> pl.DataFrame:
        if given.is_empty():
            return given
        stored = last_per_id(rules.live(self._history(given["id"])).filter(_kind == "gold"))
        return last_per_id(given).join(
            stored, on=["id", "label"], how="anti", maintain_order="left"
        )

    def _without_withdrawn(self, given: pl.DataFrame) -> pl.DataFrame:
        if not any(c.record.body["operation"] == "withdraw" for c in self.timeline.ancestry):
            return given
        votes = given.filter(_kind == "vote").with_columns(self.timeline.voter)
        withdrawn = rules.withdrawn(self._history(votes["id"]))
        votes = not_withdrawn(votes, withdrawn, self.settings.confirm, self.notes)
        return pl.concat([given.filter(_kind != "vote"), votes.drop("voter")])

    def _new_votes(self, given: pl.DataFrame) -> pl.DataFrame:
        if given.is_empty():
            return given
        votes = given.with_columns(self.timeline.voter, annotator_kind=self._annotator_kind())
        settings, corrections = self.settings, list[pl.DataFrame]()

        def parts() -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
            ids, numbered = votes["id"].unique(), votes.with_row_index("number")
            for timeline, _, (own,) in row_parts(
                self.timeline, ids, numbered, new_votes=len(votes)
            ):
                known = own.filter(~pl.col("added")) if settings.snapshot else own
                history = rules.live(timeline.events(known["id"], self.task.name))
                corrections.append(corrections_in(history))
                if self.base is not None:
                    own = not_changed_since(own, history, self.base)
                yield own, history

        new = new_votes(votes, parts(), settings.confirm, self.notes).drop("voter")
        if settings.snapshot:
            return new
        return with_predates(new, pl.concat(corrections), self.base, settings.confirm, self.notes)

    def _emptied(self) -> pl.Series:
        """The rows to which a snapshot gives no label, though they have one."""
        labelled_ids = self.given.filter(_kind != "gold")["id"]
        if labelled_ids.equals(self.rows["id"]):
            return labelled_ids.clear()
        blank = without(self.rows, labelled_ids)["id"]
        if self.base is not None:
            then, now = self.base.labels(self.task, blank), aligned(blank, self._present)
            shown, label = then["shown"], now["label"]
            both = (shown != label).fill_null(False)
            kept = self.conflicts.settle(
                self.task.name, blank, shown.clear(len(blank)), label, both
            )
            blank = blank.filter(shown.is_not_null() & ~kept)
        # A tie that left no label is exported as an empty cell, and stays a tie.
        labelled = _label.is_not_null()
        return self._present.filter(is_among(blank), labelled)["id"]

    def _outvoted(self, given: pl.DataFrame, events: pl.DataFrame) -> pl.Series:
        """The rows on which earlier events would make a snapshot of votes come out otherwise."""
        votes = given.filter(_kind == "vote", ~pl.col("added"))
        ids = votes["id"].unique(maintain_order=True)
        if ids.is_empty():
            return ids

        def outcome(*events: pl.DataFrame) -> pl.DataFrame:
            resolved = rules.resolve(pl.concat(events), self.task, self.guidelines)
            tallies = pl.col("votes", "agreeing").fill_null(0)
            return aligned(ids, resolved).select(pl.struct("label", tallies))

        def now(events: pl.DataFrame) -> pl.DataFrame:
            return pending(among(events, ids), self.timeline, self.stamp)

        alone = outcome(now(self._events(given))).to_series()
        together = outcome(self._history(ids), now(events)).to_series()
        decided = given.filter(_kind != "vote")["id"]
        return without(ids.filter(alone.ne_missing(together)).to_frame(), decided)["id"]
