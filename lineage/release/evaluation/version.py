"""The version that predictions are scored against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lineage.errors import InputError
from lineage.history.query.cells import cells_in, cells_of, split_columns
from lineage.history.query.selection import ids_where, task_of
from lineage.history.query.votes import TaskVotes
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Column, Task, keys_of
from lineage.model.frames import among
from lineage.model.kinds.base import kind_of
from lineage.release.evaluation import bootstrap
from lineage.release.evaluation.answers import TrueLabels, answers_of, written_answers_of
from lineage.release.evaluation.entries import Predictions
from lineage.release.evaluation.metrics import Figures, Scorer
from lineage.release.evaluation.submission import Scope
from lineage.release.subgroups import Members, columns_named, groupings, subgroups
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


@dataclass(frozen=True)
class Measured:
    """One file on some of a version's rows, which stand at `places` in it."""

    places: pl.Series
    rows: pl.DataFrame
    groups: list[Members]
    scorer: Scorer
    figures: Figures
    samples: Figures


@dataclass(frozen=True)
class ScoredVersion:
    """Each of `grouped` is aligned with the rows of `scope`, and of `answers`."""

    answers: TrueLabels | None
    scope: Scope
    grouped: dict[str, pl.Series]

    def measure(self, entry: Predictions, chosen: pl.Series, resamples: int, seed: int) -> Measured:
        assert self.answers is not None  # or no row could be chosen
        places = chosen.arg_true()
        if resamples:  # they draw rows by their places, which must not depend on any file's order
            places = places.gather(self.scope.rows["id"].gather(places).arg_sort())
        found = subgroups({name: cells.gather(places) for name, cells in self.grouped.items()})
        # Rows without a value are only background.
        groups = [each for each in found if each.identity or each.value is not None]
        members = [each.rows.to_numpy().astype(np.intp) for each in groups]
        rows = entry.rows[places]
        scorer = Scorer(rows, self.answers, entry.positive, members)
        samples = bootstrap.resampled(scorer, resamples, seed)
        return Measured(places, rows, groups, scorer, scorer.figures(), samples)


def _deciding_votes(catalog: Catalog, commit: Commit, task: Task) -> pl.DataFrame:
    states = Timeline.at(catalog, commit).labels(task.name, columns=["votes"])
    return among(TaskVotes(catalog, commit, task).counted, states.filter(pl.col("votes") > 0)["id"])


def read_version(
    catalog: Catalog, commit: Commit, task_name: str | None, by: Sequence[str], where: str | None
) -> ScoredVersion:
    named, ids = columns_named(commit, by), ids_where(catalog, commit, None)
    answers, labelled = None, pl.repeat(False, len(ids), eager=True)
    if task_name is not None or keys_of(commit.body.columns, "label"):
        task = task_of(catalog, commit, task_name)
        labels = cells_in(catalog, commit, ids, Column(task.name, "label"))
        if kind_of(task).is_written:
            answers = written_answers_of(task, ids, labels, _deciding_votes(catalog, commit, task))
        elif labels.count():
            answers = answers_of(task, ids, labels)
        labelled = answers.rows["label"].is_not_null() if answers else labelled
        answers = answers if labelled.any() else None
    parts = split_columns(commit)
    cells = cells_of(catalog, commit, ids, list(dict.fromkeys([*named, *parts])))
    rows = pl.DataFrame({"id": ids, "labelled": labelled, **{c.key: cells[c.name] for c in parts}})
    chosen = None
    if where is not None:
        chosen = ids.is_in(ids_where(catalog, commit, where).implode())
        if not chosen.any():
            raise InputError(f"no row of {commit.version} meets the condition")
    grouped = groupings({column.name: cells[column.name] for column in named})
    return ScoredVersion(answers, Scope(rows, catalog.erased_ids, chosen), grouped)
