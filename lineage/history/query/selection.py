"""Resolve the task and the rows that `--task` and `--where` select."""

import polars as pl
from xxhash import xxh3_64_intdigest

from lineage.errors import InputError, NotFoundError, UsageError, advice, listed, quoted
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task, column_key, keys_of
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


def task_of(catalog: Catalog, commit: Commit, name: str | None) -> Task:
    """The task named, else the only one, else `label`; with its labels as now declared."""
    keys = keys_of(commit.body.columns, "label")
    if name is not None:
        task = catalog.task_named(name, commit)
        if column_key(task.name) not in keys:
            raise NotFoundError(f"{commit.version} has no task {quoted(name)}")
        return task
    if not keys:
        raise InputError(f"{commit.version} has no labels", "Commit some, or name another version.")
    usual, tasks = column_key(Task().name), catalog.tasks_at(commit)
    if len(keys) > 1 and usual not in keys:
        names = listed(tasks[key].name for key in keys)
        raise UsageError(
            f"{commit.version} has several tasks: {names}", advice("Say which with {--task}.")
        )
    return tasks[usual if usual in keys else keys[0]]


def ids_where(catalog: Catalog, commit: Commit, where: str | None) -> pl.Series:
    """A version's rows that meet a user's SQL condition on the `dataset` view, in no set order."""
    if where is None:
        return Timeline.at(catalog, commit).rows()["id"]
    from lineage.history.sql.query import ids_meeting

    return ids_meeting(catalog, commit, where)


def shuffled(ids: pl.Series, seed: object) -> pl.Series:
    """By a hash of each id, so that a seed gives the same order anywhere, whatever they came in."""
    draws = [xxh3_64_intdigest(key) for key in (f"{seed}:" + ids).cast(pl.Binary)]
    drawn = pl.DataFrame({"id": ids, "draw": pl.Series(draws, dtype=pl.UInt64)})
    return drawn.sort("draw", "id")["id"]
