"""Handle labels that one side of a merge gave to a text that the other side has replaced."""

from collections.abc import Iterator, Mapping

import polars as pl

from lineage.history import rules
from lineage.history.merging.rows import MergedRows
from lineage.history.merging.sides import Sides
from lineage.history.rules import EVENT
from lineage.model.columns import Task
from lineage.model.frames import aligned, among, without
from lineage.model.hashing import NO_TEXT

_text = pl.col("text_hash")


def late_labels(
    sides: Sides, rows: MergedRows, live: pl.DataFrame, tasks: Mapping[str, Task]
) -> Iterator[pl.DataFrame]:
    """The events of `live` without which a row's label is one given to its merged text.

    The rules take the text last labelled for the newest. That holds along one line of history, but
    not between two sides. A set that differs from the other side's label is never among them.
    """
    texts = rows.texts_apart.filter(_text != NO_TEXT)
    for task in tasks.values():
        events = among(live.filter(task=task.name), texts["id"])
        if (late := _on_other_texts(sides, events, texts, task)).height:
            rest = events.join(late, on=EVENT, how="anti", maintain_order="left")
            before, after = (_labelled(each, texts, task) for each in (events, rest))
            yield without(among(late, after), before)


def _on_other_texts(
    sides: Sides, events: pl.DataFrame, texts: pl.DataFrame, task: Task
) -> pl.DataFrame:
    found = []
    for parent, other in sides.either_way:
        own = events.join(parent.own_events, on=EVENT, how="semi")
        own = own.filter(_text != aligned(own["id"], texts)["text_hash"], _text != NO_TEXT)
        theirs = aligned(own["id"], other.timeline.labels(task.name, own["id"].unique()))["label"]
        kind = pl.col("kind")
        found.append(own.filter((kind == "vote") | (kind == "set") & (pl.col("label") == theirs)))
    return pl.concat(found)


def _labelled(events: pl.DataFrame, texts: pl.DataFrame, task: Task) -> pl.Series:
    """The rows whose outcome is about these texts. The order of guidelines has no part in that."""
    guidelines = events["guideline"].drop_nulls().unique().to_list()
    outcome = rules.resolve(events, task, guidelines).filter(pl.col("status") != "unlabelled")
    return outcome.join(texts, on=["id", "text_hash"], how="semi")["id"]
