"""A task's votes at each version along a line, from one reading of the store."""

from functools import cached_property

import polars as pl

from lineage.history import rules
from lineage.history.read.timeline import Timeline
from lineage.model.columns import DEPTH, RANK, Task
from lineage.model.frames import is_among
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

# What `rules.live` and `rules.latest_votes` look at, besides the row and the voter.
_RULED = ("kind", "label", "basis", "annotator", "time", RANK, "target_commit", "target_seq")


class PastVotes:
    """Rows and annotators are numbered once, and the rules run again only on the rows touched."""

    def __init__(self, catalog: Catalog, newest: Commit, task: Task) -> None:
        self._timeline = Timeline.at(catalog, newest).with_aliases(catalog.aliases)
        self._task = task
        self._depth, self._latest = 0, list[pl.DataFrame]()

    def latest(self, commit: Commit) -> pl.DataFrame:
        """As `TaskVotes.latest`, with numbers as `id` and `annotator`.

        It is quickest for a commit near the one that was last asked for.
        """
        is_made, events = pl.col(DEPTH) <= commit.depth, self._events.drop("name")
        older, newer = sorted((self._depth, commit.depth))
        is_between = pl.col(DEPTH).is_between(older, newer, closed="right")
        is_touched = is_among(events.select("id", DEPTH).filter(is_between)["id"])
        is_touched = is_touched if self._depth else pl.lit(True)
        new = rules.latest_votes(rules.live(events.filter(is_made, is_touched)))
        new = new.select("id", "label", "annotator_kind", "guideline", annotator="voter")
        self._latest = [*(part.filter(~is_touched) for part in self._latest), new]
        self._depth, votes = commit.depth, pl.concat(self._latest)
        if not any(each.body.counts.removed for each in commit.versions):
            return votes
        rows = self._rows.filter(is_made).filter(pl.col("id").is_last_distinct())
        return votes.filter(is_among(rows.filter("present")["id"]))

    @cached_property
    def _events(self) -> pl.DataFrame:
        events = self._timeline.events_of_kinds(("vote", *rules.MARKS))
        return events.filter(pl.col("task") == self._task.name).select(
            *_RULED,
            *rules.EVENT,
            "annotator_kind",
            "guideline",
            DEPTH,
            name="id",
            id=_numbered("id"),
            voter=_numbered("voter"),
        )

    @cached_property
    def _rows(self) -> pl.DataFrame:
        """Whether each line of a row that has votes leaves it `present`."""
        lines = self._timeline.lines("rows", columns=("id", "text_hash"))
        lines = lines.select(DEPTH, name="id", present=pl.col("text_hash").is_not_null())
        numbers = self._events.select("name", "id").filter(pl.col("id").is_first_distinct())
        return lines.join(numbers, on="name", maintain_order="left").drop("name")


def _numbered(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.Categorical(pl.Categories.random())).to_physical()
