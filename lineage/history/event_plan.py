"""Which of a file's labels are news, and so become events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from lineage.errors import counted, listed
from lineage.history import rules
from lineage.history.draft import clearing, pending
from lineage.history.intake import Settings
from lineage.history.timeline import Timeline
from lineage.model.columns import DEPTH, AnnotatorKind, Task
from lineage.model.frames import aligned, among, are_distinct, is_among, last_per_id, without
from lineage.model.records import Stamp
from lineage.model.tables import conform

_kind, _label, _status = pl.col("kind"), pl.col("label"), pl.col("status")


@dataclass
class EventPlan:
    """For one task. `rows` is what `RowPlan` found; `given` is the task's `Intake.labels`."""

    timeline: Timeline
    base: Timeline | None
    task: Task
    given: pl.DataFrame
    rows: pl.DataFrame
    settings: Settings
    stamp: Stamp
    guidelines: Sequence[str]
    annotator_kinds: Mapping[str, AnnotatorKind]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def run(self) -> pl.DataFrame:
        given = self.given.hstack(aligned(self.given["id"], self.rows).drop("id"))
        given = self._differing_from_base(given.drop_nulls("added"))
        gold, given = given.filter(_kind == "gold"), given.filter(_kind != "gold")
        votes = given.filter(_kind == "vote")
        decisions = self._new_decisions(given.filter(_kind != "vote"))
        events = self._events(pl.concat([decisions, self._new_votes(votes), self._new_gold(gold)]))
        if not self.settings.snapshot or not self.timeline.commits:
            return events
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

    @cached_property
    def _present(self) -> pl.DataFrame:
        return self.timeline.labels(self.task.name, columns=("label", "status", "stale"))

    def _history(self, ids: pl.Series) -> pl.DataFrame:
        return self.timeline.events(ids).filter(pl.col("task") == self.task.name)

    def _events(self, labels: pl.DataFrame) -> pl.DataFrame:
        """Labels as events, with the commit's own details where the file gave none."""
        settings, kinds = self.settings, self.annotator_kinds
        kind = pl.lit("person")
        if kinds:
            stated = pl.col("annotator").replace_strict(kinds, default="person")
            kind = pl.when(_kind != "set").then(stated).otherwise(kind)
        events = labels.with_columns(
            pl.col("annotator").fill_null(self.stamp.author),
            pl.col("guideline").fill_null(pl.lit(settings.guideline, pl.String)),
            pl.col("reason").fill_null(pl.lit(settings.reason, pl.String)),
            task=pl.lit(self.task.name),
            annotator_kind=pl.col("annotator_kind").fill_null(kind),
            snapshot=(_kind == "set") & settings.snapshot,
        )
        return conform(events, "events")

    def _differing_from_base(self, given: pl.DataFrame) -> pl.DataFrame:
        if self.base is None:
            return given
        then = aligned(given["id"], self.base.labels(self.task.name, columns=["label"]))["label"]
        now = aligned(given["id"], self._present)["label"]
        edited = given["label"].ne_missing(then)
        both = given["id"].filter(edited & now.ne_missing(then) & given["label"].ne_missing(now))
        if len(both := both.unique(maintain_order=True)):
            self.warnings.append(
                f"{counted(len(both), 'label')} changed both in the file and in the store since "
                f"{self.settings.base}, and the file's is recorded: {listed(both, len(both))}."
            )
        return given.filter(edited)

    def _new_decisions(self, given: pl.DataFrame) -> pl.DataFrame:
        """The sets and adjudications that say something new."""
        if self.settings.confirm or given["added"].all():
            return given
        state = aligned(given["id"], self._present).drop("id").rename({"label": "present"})
        settled = (
            pl.when(_kind == "set").then(_status != "tied").otherwise(_status == "adjudicated")
        )
        same = (_label == pl.col("present")) & settled & ~pl.col("stale") & ~pl.col("text_edited")
        if not are_distinct(given["id"]):
            same &= pl.col("id").is_unique()
        new = given.hstack(state).filter(~same.fill_null(False))
        # These leave another label standing than they name, so only the events show a repeat.
        may_repeat = _status.is_in(["tied", "contested"]) | _label.eq_missing(self.task.abstain)
        if self.settings.snapshot:
            may_repeat &= pl.col("present").is_null() | (_kind != "set")
        repeated = self._repeating_last_commit(among(new, new.filter(may_repeat)["id"]))
        return without(new, repeated).select(given.columns)

    def _repeating_last_commit(self, given: pl.DataFrame) -> pl.Series:
        def said(events: pl.DataFrame) -> pl.DataFrame:
            what = pl.concat_str(_kind, pl.col("text_hash").bin.encode("hex"), _label.fill_null(""))
            return events.group_by("id").agg(said=what.sort().str.join("\0"))

        if given.is_empty():
            return given["id"]
        history = rules.live(self._history(given["id"]))
        last = history.filter(pl.col(DEPTH) == pl.col(DEPTH).max().over("id"))
        return said(given).join(said(last), on=["id", "said"])["id"]

    def _new_gold(self, given: pl.DataFrame) -> pl.DataFrame:
        if given.is_empty():
            return given
        stored = last_per_id(rules.live(self._history(given["id"])).filter(_kind == "gold"))
        return last_per_id(given).join(
            stored, on=["id", "label"], how="anti", maintain_order="left"
        )

    def _new_votes(self, given: pl.DataFrame) -> pl.DataFrame:
        if given.is_empty():
            return given
        same_vote = ["id", "voter", "label", "labelled_at"]
        given = given.with_columns(self.timeline.voter)
        is_timed = pl.col("labelled_at").is_not_null()
        given = given.filter(~is_timed | pl.struct(same_vote).is_last_distinct())
        # A row that is added again starts afresh.
        history = self._history(given.filter(~pl.col("added"))["id"])
        stored = rules.live(history).filter(_kind == "vote")
        timed = given.filter(is_timed).join(stored, on=same_vote, how="anti")
        untimed = given.filter(~is_timed)
        if stored.height and not self.settings.confirm:
            changed = among(untimed, self._with_a_changed_vote(untimed, stored))
            if changed.height < untimed.height:
                self.notes.append(
                    f"{counted(untimed.height - changed.height, 'vote')} only repeated the "
                    "annotator's latest and went unrecorded; --confirm records them as rechecked."
                )
            untimed = changed
        if known := given.filter(is_timed).height - timed.height:
            self.notes.append(f"The store already held {counted(known, 'vote')} of these.")
        return pl.concat([timed, untimed]).sort("record", maintain_order=True).drop("voter")

    def _with_a_changed_vote(self, given: pl.DataFrame, stored: pl.DataFrame) -> pl.Series:
        latest = given.filter(pl.struct("id", "voter").is_last_distinct()).join(
            rules.latest_votes(stored), on=["id", "voter"], how="left", suffix="_stored"
        )

        def differs(name: str) -> pl.Expr:
            return pl.col(name).ne_missing(pl.col(f"{name}_stored"))

        return latest.filter(
            differs("label")
            | (differs("guideline") & pl.col("guideline").is_not_null())
            | (differs("text_hash") & (pl.col("shown") | pl.col("text_edited")))
        )["id"]

    def _emptied(self) -> pl.Series:
        """The rows to which a snapshot gives no label, though they have one."""
        labelled_ids = self.given.filter(_kind != "gold")["id"]
        if labelled_ids.equals(self.rows["id"]):
            return labelled_ids.clear()
        blank = without(self.rows, labelled_ids)["id"]
        if self.base is not None:
            blank = self.base.labels(self.task.name, blank, ["label"]).drop_nulls()["id"]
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
