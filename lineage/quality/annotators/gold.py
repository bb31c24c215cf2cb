"""The rows whose right answer is known: from the store, from decisions, and from the user."""

import os
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from lineage.errors import NotFoundError, UsageError, listed, quoted
from lineage.formats.options import ReadOptions
from lineage.formats.tables.cells import trimmed
from lineage.history.query.cells import cells_in
from lineage.history.query.votes import TaskVotes
from lineage.history.read.timeline import Timeline
from lineage.history.rules import IS_DECIDED
from lineage.model.columns import Column, Task, column_key
from lineage.model.frames import last_per_id
from lineage.model.results import FileReading
from lineage.quality.annotators.gold_file import read_gold, spelt_as_votes
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_NOBODY = pl.lit(None, pl.List(pl.String)).alias("deciders")


@dataclass
class Gold:
    """`answers` has id, label, and the `deciders` of a row that was adjudicated."""

    answers: pl.DataFrame
    read: list[FileReading] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def gold_of(
    catalog: Catalog,
    commit: Commit,
    votes: TaskVotes,
    given: Any,
    options: ReadOptions,
    adjudicated: bool,
) -> Gold:
    """`given` is a file, table or column. It outranks the store's gold, and that decisions."""
    timeline, task = Timeline.at(catalog, commit), votes.task
    gold = Gold(votes.gold.with_columns(_NOBODY))
    sources = [votes.gold_of_batches.with_columns(_NOBODY), gold.answers]
    if adjudicated:
        sources.insert(1, _decisions(timeline, task, catalog))
        if sources[1].is_empty():
            gold.warnings.append(f"{commit.version} has no adjudicated rows.")
    column = _column_named(commit, task, given)
    if (given is None or column) and set(options) - {"task"}:
        raise UsageError("the reading options are for a file of gold labels", "Pass --gold FILE.")
    if column:
        sources.append(_of_column(catalog, commit, task, column).with_columns(_NOBODY))
    elif given is not None:
        answers, reading = read_gold(catalog, timeline, task, given, options, gold.warnings)
        sources.append(answers.with_columns(_NOBODY))
        gold.read.append(reading)
    known = pl.concat(sources).drop_nulls("label").filter(pl.col("label").ne_missing(task.abstain))
    gold.answers = last_per_id(known)
    return gold


def _column_named(commit: Commit, task: Task, given: Any) -> Column | None:
    if not isinstance(given, str) or given == "-" or os.path.exists(given):  # noqa: PTH110
        return None
    columns = {c.key: c for c in commit.body.columns if c.role != "text" and c.name != task.name}
    if column_key(given) not in columns:
        names = listed((column.name for column in columns.values()), most=20)
        raise NotFoundError(
            f"there is no file {quoted(given)}, and {commit.version} has no such column",
            f"Its other columns are {names}." if columns else "Name a file of ids and labels.",
        )
    return columns[column_key(given)]


def _of_column(catalog: Catalog, commit: Commit, task: Task, column: Column) -> pl.DataFrame:
    timeline = Timeline.at(catalog, commit)
    ids = timeline.rows()["id"]
    cells = trimmed(cells_in(catalog, commit, ids, column))
    answers = pl.DataFrame({"id": ids, "label": cells}).drop_nulls().sort("id")

    def place(line: int) -> str:
        return f"the column {quoted(column.name)} of the row {quoted(answers['id'][line])}"

    return answers.with_columns(label=spelt_as_votes(answers["label"], task, timeline, place))


def _decisions(timeline: Timeline, task: Task, catalog: Catalog) -> pl.DataFrame:
    labels = timeline.labels(task.name, columns=["label", "status", "stale", "annotators"])
    stands = IS_DECIDED & pl.col("stale").ne_missing(True)
    deciders = pl.col("annotators").list.eval(pl.element().replace(dict(catalog.aliases)))
    return labels.filter(stands).select("id", "label", deciders=deciders)
