"""Labels that are lists of parts, which are voted on one by one: a set's members, and spans."""

import polars as pl

from lineage.model.columns import Task
from lineage.model.kinds.base import Kind


class Parts(Kind):
    compromises = True

    def encoded(self, parts: pl.Series) -> pl.Series:
        """Lists of parts as stored labels: the reverse of `decoded`."""
        raise NotImplementedError

    def parts(self, labels: pl.DataFrame) -> pl.DataFrame:
        """A line for each `part` of each `label`, in its place."""
        lists = labels.with_columns(self.decoded(pl.col("label"))).rename({"label": "part"})
        return lists.explode("part").drop_nulls("part")

    def tallied(self, votes: pl.DataFrame) -> pl.DataFrame:
        """Each `part` that a row was given, with its `support` among the row's `votes`."""
        counted = votes.select("id", "label", votes=pl.len().over("id"))
        return self.parts(counted).group_by("id", "part", "votes").len("support")

    def compromise(self, votes: pl.DataFrame, task: Task) -> pl.DataFrame:
        """The parts that over half gave. With none, a row is empty only if that is the commonest
        answer and no part is level: {a}, {b} and {c} agree on nothing, and not on []."""
        lead = 2 * pl.col("support").cast(pl.Int64) - pl.col("votes")
        parts = self.tallied(votes).group_by("id")
        kept = parts.agg(pl.col("part").filter(lead > 0), is_level=(lead == 0).any())
        answers, given = votes.group_by("id", "label").len(), pl.col("len")
        is_empty = pl.col("label") == "[]"
        lead = given.filter(is_empty).sum() > given.filter(~is_empty).max().fill_null(0)
        rows = answers.group_by("id").agg(mostly_empty=lead).join(kept, on="id", how="left")
        rows = rows.with_columns(pl.col("is_level").fill_null(False), pl.col("part").fill_null([]))
        stands = (pl.col("part").list.len() > 0) | (pl.col("mostly_empty") & ~pl.col("is_level"))
        return rows.select("id", "is_level", label=pl.when(stands).then(self.encoded(rows["part"])))
