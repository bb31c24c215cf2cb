"""A version's votes and known answers, for the statistics that are computed on them."""

from functools import cached_property

import polars as pl

from lineage.history import rules
from lineage.history.query.selection import ids_where
from lineage.history.read.timeline import Timeline
from lineage.history.records.batches import known_answers
from lineage.model.batches import GOLD_VOTE
from lineage.model.columns import DEPTH, Task
from lineage.model.frames import among, last_per_id
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


class TaskVotes:
    """One task's votes on the rows of a version that meet `where`.

    Each frame of votes has id, annotator (by today's name), label, annotator_kind, guideline,
    reason, shown_first, time and `DEPTH`.
    """

    def __init__(
        self, catalog: Catalog, commit: Commit, task: Task, where: str | None = None
    ) -> None:
        self.task = task
        self._timeline = Timeline.at(catalog, commit).with_aliases(catalog.aliases)
        events = self._timeline.events(None, task.name)
        if any(c.record.body["counts"]["removed"] for c in self._timeline.ancestry):
            events = among(events, ids_where(catalog, commit, None))
        self._everywhere = events
        self.events = events if where is None else among(events, ids_where(catalog, commit, where))

    @cached_property
    def counted(self) -> pl.DataFrame:
        """The votes that the label rules count, on adjudicated rows too."""
        return _named(rules.counted_votes(self.events, self.task, self._timeline.guidelines))

    @property
    def by_machines(self) -> pl.Series:
        """The rows whose counted votes are those of models or rules."""
        return self.counted.filter(pl.col("annotator_kind") != "person")["id"].unique()

    @cached_property
    def latest(self) -> pl.DataFrame:
        """Each annotator's latest on each row, counted or not, abstentions included."""
        return _named(rules.latest_votes(self._live("vote")))

    @property
    def latest_everywhere(self) -> pl.DataFrame:
        """Like `latest`, whatever `where` says."""
        if self.events is self._everywhere:
            return self.latest
        return _named(rules.latest_votes(rules.live(self._everywhere).filter(kind="vote")))

    @cached_property
    def latest_by_guideline(self) -> pl.DataFrame:
        """Like `latest`, within each guideline."""
        votes = self._live("vote")
        parts = [rules.latest_votes(part) for part in votes.partition_by("guideline")]
        return _named(pl.concat([votes.clear(), *parts]))

    @cached_property
    def gold(self) -> pl.DataFrame:
        """id and label of the rows that have a known answer."""
        return last_per_id(self._live("gold")).select("id", "label")

    @cached_property
    def with_gold_votes(self) -> pl.DataFrame:
        """Like `latest`, with the answers on the gold rows of batches."""
        if self._live(GOLD_VOTE).is_empty():
            return self.latest
        return _named(rules.latest_votes(pl.concat([self._live("vote"), self._live(GOLD_VOTE)])))

    @cached_property
    def gold_of_batches(self) -> pl.DataFrame:
        """id and label of the gold rows on which batches have brought answers."""
        events = among(self.events, self._live(GOLD_VOTE)["id"])
        return known_answers(self._timeline, self.task, events).select("id", "label")

    @cached_property
    def corrected(self) -> pl.Series:
        """The rows where all that people did was to put a plain label over a machine's vote."""
        is_vote, is_plain = pl.col("kind") == "vote", pl.col("kind") == "set"
        by_machine = is_vote & (pl.col("annotator_kind") != "person")
        events = rules.live(self.events).filter(pl.col("kind") != "consensus")
        first_plain, first_vote = (pl.when(each).then(DEPTH).min() for each in (is_plain, is_vote))
        rows = events.group_by("id").agg(
            is_so=(by_machine | is_plain).all() & (first_vote < first_plain)
        )
        return rows.filter("is_so")["id"]

    def _live(self, kind: str) -> pl.DataFrame:
        return rules.live(self.events).filter(pl.col("kind") == kind)


def _named(votes: pl.DataFrame) -> pl.DataFrame:
    details = ("label", "annotator_kind", "guideline", "reason", "shown_first", "time", DEPTH)
    return votes.select("id", pl.col("voter").alias("annotator"), *details)
