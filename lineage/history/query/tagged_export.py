"""Which of an export's tasks go out as tagged tokens, and how."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from lineage.errors import UsageError, advice, listed, quoted
from lineage.formats.arrow.json_columns import as_json
from lineage.formats.registry import Format
from lineage.formats.tokens.tags import all_tags
from lineage.formats.tokens.writing import with_tags
from lineage.history.query.transforms import Transform, each_batch
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Column, Task, column_key, keys_of
from lineage.model.kinds.base import classes_in_order, kind_of
from lineage.model.tagging import Tagging
from lineage.store.commits import Commit, began_as_tokens, taggings_of


def taggings_for(
    format: Format, commit: Commit, columns: Sequence[Column], tasks: Sequence[Task], named: bool
) -> tuple[dict[str, Tagging], tuple[str, ...]]:
    """By task name; and any warnings. Columns that the user `named` stay as they are stored."""
    if format.tags_only:
        return _asked_for(commit, columns, tasks), ()
    if format.typed and (format.folder or not named) and began_as_tokens(commit):
        return _as_they_came(commit, columns, tasks)
    return {}, ()


def as_tokens(taggings: Mapping[str, Tagging], columns: Sequence[Column], typed: bool) -> Transform:
    """The text as tokens, and its spans as their tags: lists, where the format is `typed`."""
    text = next(column.name for column in columns if column.role == "text")
    lists = {name for each in taggings.values() for name in (each.tokens, each.tags) if typed}
    step = each_batch(lambda rows: as_json(with_tags(rows, text, taggings), lists))
    return replace(step, describe=lambda dataset: replace(dataset, taggings=taggings))


def _asked_for(
    commit: Commit, columns: Sequence[Column], tasks: Sequence[Task]
) -> dict[str, Tagging]:
    marking = [task for task in tasks if kind_of(task).marks_text]
    texts = [column.name for column in columns if column.role == "text"]
    if not (marking and texts):
        raise UsageError(
            f"CoNLL columns hold a text's spans, and this export of {commit.version} has none",
            "Export JSON Lines or CSV.",
        )
    if len(texts) > 1:
        raise UsageError(
            f"CoNLL columns hold one text, and {commit.version} has {listed(texts)}",
            advice("Choose one, as in {--columns} {both}.", both=f"{texts[-1]},{marking[0].name}"),
        )
    if len(marking) > 1 and not all(column_key(t.name) in taggings_of(commit) for t in marking):
        names = listed(task.name for task in marking)
        raise UsageError(f"{names} each have spans", advice("Say which to write with {--task}."))
    for task in marking if len(keys_of(commit.body.columns, "text")) > 1 else ():
        spans = _spans(commit, task)
        if len(ids := spans.filter(pl.col("on").ne_missing(column_key(texts[0])))["id"]):
            raise UsageError(
                f"row {quoted(ids[0])} has a span that is not known to be on {quoted(texts[0])}",
                "JSON Lines holds any spans.",
            )
    return _completed(commit, columns, marking)


def _as_they_came(
    commit: Commit, columns: Sequence[Column], tasks: Sequence[Task]
) -> tuple[dict[str, Tagging], tuple[str, ...]]:
    tagged = [task for task in tasks if column_key(task.name) in taggings_of(commit)]
    if len(keys_of(columns, "text")) != 1 or len(keys_of(commit.body.columns, "text")) != 1:
        return {}, ()
    for task in tagged:
        spans = _spans(commit, task)
        before = pl.col("end").cum_max().shift().over("id")
        if len(ids := spans.filter(pl.col("start") < before)["id"]):
            return {}, (
                f"Spans overlap in row {quoted(ids[0])}, and a token has one tag, "
                "so the export has spans in place of tokens and tags.",
            )
    return _completed(commit, columns, tagged), ()


def _spans(commit: Commit, task: Task) -> pl.DataFrame:
    labels = Timeline(commit.line).labels(task.name, columns=["label"])
    labels = labels.filter(pl.col("label").str.starts_with("[{"))
    return labels.select("id", kind_of(task).decoded(pl.col("label"))).explode("label").unnest()


def _completed(
    commit: Commit, columns: Sequence[Column], tasks: Sequence[Task]
) -> dict[str, Tagging]:
    """With every tag of the version numbered, and with names that no other column has."""
    taken = {column.key for column in columns if column.name not in {t.name for t in tasks}}
    found = {}
    for task in tasks:
        tagging = taggings_of(commit).get(column_key(task.name), Tagging())
        labels = Timeline(commit.line).labels(task.name, columns=["label"])["label"]
        classes = classes_in_order(labels.filter(labels.str.starts_with("[")), task)
        own = {name: _free(name, taken) for name in (tagging.tokens, tagging.tags)}
        found[task.name] = replace(
            tagging,
            tokens=own[tagging.tokens],
            tags=own[tagging.tags],
            columns=tuple(own.get(name, name) for name in tagging.columns),
            names=tuple(all_tags(classes, tagging)),
        )
        taken.add(column_key(own[tagging.tags]))
    return found


def _free(name: str, taken: set[str]) -> str:
    return _free(f"{name}_", taken) if column_key(name) in taken else name
