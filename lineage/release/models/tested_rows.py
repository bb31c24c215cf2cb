"""Making sure that an evaluation recorded with a model is of that model's test rows."""

from dataclasses import replace

import polars as pl

from lineage.errors import InputError, counted, quoted
from lineage.history.query.cells import cells_in, split_columns
from lineage.history.query.selection import ids_where, task_of
from lineage.model.columns import Column
from lineage.release.models.metrics import Metrics
from lineage.release.scored_rows import rows_hash
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

_BY_HAND = "To record a figure of other rows, give it by name, as in --metric dev_f1=0.8."


def part_scored(catalog: Catalog, commit: Commit, evaluation: Metrics) -> pl.Series | None:
    """The ids of the split or fold that was scored, if it was one, and not the training split."""
    rows = _labels(catalog, commit, evaluation, ids_where(catalog, commit, None))
    for column in split_columns(commit):
        cells = cells_in(catalog, commit, rows["id"], column).alias("part")
        for (name,), part in rows.with_columns(cells).drop_nulls("part").group_by("part"):
            is_likely = part["label"].count() == evaluation.rows and name.strip().lower() != "train"
            if is_likely and rows_hash(part["id"], part["label"]) == evaluation.rows_hash:
                return part["id"]
    return None


def of_test_rows(catalog: Catalog, commit: Commit, evaluation: Metrics, test: pl.Series) -> Metrics:
    """The evaluation's figures for the rows `test`: its own, or those of one of its folds."""
    rows = _labels(catalog, commit, evaluation, test)
    wanted = rows_hash(rows["id"], rows["label"])
    for each in (evaluation, *evaluation.folds):
        if each.rows_hash == wanted:
            return replace(evaluation, values=each.values)

    labelled = counted(rows["label"].count(), "labelled test row")
    problem = f"the evaluation scored {counted(evaluation.rows or 0, 'row')}, "
    problem += f"which are not the model's {labelled} as {commit.version} has them"
    if not evaluation.ok:
        hint = "Its predictions failed eval's checks: mend them, and evaluate again."
    elif evaluation.dataset_hash != commit.body.dataset_hash:
        versions = catalog.versions_with(evaluation.dataset_hash or "")
        hint = f"Evaluate with --at {commit.version}"
        hint += (
            f", or if the model saw {versions[-1]}, add it --at {versions[-1]}."
            if versions
            else "."
        )
    else:
        hint = (
            "Evaluate the test rows alone, with eval's --where, or name the rows that were scored "
            "with --test-where or --test-ids."
        )
    raise InputError(problem, f"{hint} {_BY_HAND}")


def require_task(evaluation: Metrics, task: str | None) -> None:
    if task is not None and evaluation.task != task:
        raise InputError(
            f"the evaluation is of the task {quoted(evaluation.task)}, not {quoted(task)}",
            "Give eval and the model the same --task.",
        )


def _labels(catalog: Catalog, commit: Commit, evaluation: Metrics, ids: pl.Series) -> pl.DataFrame:
    column = Column(task_of(catalog, commit, evaluation.task).name, "label")
    return pl.DataFrame({"id": ids, "label": cells_in(catalog, commit, ids, column)})
