"""Helpers that the kinds of task share for parsing labels and checking declared ones."""

import difflib
import re
from collections.abc import Callable, Iterable

import polars as pl

from lineage.errors import InputError, advice, listed, quoted
from lineage.model.columns import Task
from lineage.model.label_cells import dumped, names_in
from lineage.model.label_hints import init_with
from lineage.model.spellings import alike, label_keys

# What people and tools join several labels with.
SEPARATORS = "|;,#"
LIST_OF_NAMES = r"""^\[\s*(["']|\]$)"""
LIST_OF_SPANS = r"""(?s)^\[\s*(\{.*["']start(_offset|Offset)?["']\s*:|[\[(]\s*\d+\s*,\s*\d+\s*,)"""


class BadLabelError(InputError):
    """A label that its task cannot take. The reader adds where `label` stands."""

    def __init__(self, label: str, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.label = label


def are_abstentions(labels: pl.Series, task: Task) -> pl.Series:
    if task.abstain is None:
        return pl.repeat(False, len(labels), eager=True)
    return label_keys(labels).is_in(alike([task.abstain]))


def split_labels(labels: pl.Series, separator: str) -> pl.Series:
    """Cells such as `a|b` as JSON lists."""
    old = labels.drop_nulls().unique()
    lists = ((names_in(label), label) for label in old)
    new = dumped(label.split(separator) if names is None else names for names, label in lists)
    return labels.replace(old, new)


def members_of(label: str, task: Task) -> list[str]:
    if label in task.labels:
        return [label]
    # A mark with nothing on one side, as in C#, joins nothing.
    mark = re.search(f"(?<=[^{SEPARATORS}])[{SEPARATORS}](?=.*[^{SEPARATORS}])", label)
    if mark and not label.startswith("["):
        raise BadLabelError(
            label,
            f"{quoted(label)} may be one label or several",
            advice(
                "Pass {--label-separator} {mark} to part it there",
                ", or write it as a JSON list.",
                mark=quoted(mark[0]),
            ),
        )
    items = names_in(label) if label.startswith("[") else [label]
    if items is None or not all(isinstance(item, str) for item in items):
        raise BadLabelError(
            label, f"{quoted(label)} is not a set of labels", 'Write a JSON list: ["a", "b"].'
        )
    return [item.strip() for item in items if item.strip()]


def declared_spelling(
    names: Iterable[str], task: Task, also: tuple[str, ...] = ()
) -> Callable[[str, str], str]:
    """A function from a name, and the cell that holds it, to the name as the task declares it."""
    if not task.labels:
        return lambda name, _: name
    given, allowed = pl.Series(list(names), dtype=pl.String), (*task.labels, *also)
    folding = dict(zip(given, label_keys(given), strict=True))
    keys = label_keys(pl.Series(allowed))
    declared = dict(zip(keys, allowed, strict=True))
    exact, shared = set(allowed), set(keys.filter(keys.is_duplicated()))

    def spelling(name: str, cell: str) -> str:
        if name in exact:
            return name
        if folding[name] in shared:
            meant = (each for each, key in zip(allowed, keys, strict=True) if key == folding[name])
            raise BadLabelError(
                cell, f"{quoted(name)} may be any of {listed(meant)}", "Write it as one of them."
            )
        if folding[name] in declared:
            return str(declared[folding[name]])
        nearest = difflib.get_close_matches(folding[name][:200], declared, n=1, cutoff=0)[0]
        raise BadLabelError(
            cell,
            f"{quoted(name)} is not a label of the task {quoted(task.name)}; "
            f"the nearest is {quoted(declared[nearest])}",
            advice(
                "Its labels are {labels}.",
                "Correct the file, or declare the new label with {declaring}.",
                labels=listed(task.labels, most=12),
                declaring=init_with(task, "--labels", labels=[*task.labels, name]),
            ),
        )

    return spelling
