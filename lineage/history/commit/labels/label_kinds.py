"""Infer a task's kind from its labels, and check new labels against an existing kind."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lineage.errors import advice, quoted
from lineage.formats.columns.written_answers import are_written
from lineage.history.commit.labels.stored_labels import StoredLabels
from lineage.model import fractions
from lineage.model.columns import Task
from lineage.model.joined_labels import has_lists, parted, reordered, separator_of
from lineage.model.kind_registry import KINDS, TaskKind
from lineage.model.kinds.base import inferred_kind, kind_of
from lineage.model.label_cells import dumped, names_in
from lineage.model.label_hints import declaring, declaring_kind
from lineage.model.labels import SEPARATORS, BadLabelError, split_labels
from lineage.model.sequences import are_rankings, first_sequence
from lineage.model.spellings import label_keys

# Joined cells that are rarer than this may be typos, and a task's kind is for good.
_RARE_SHARE, _RARE_CELLS = 0.02, 3
_cell = pl.col("cell")


@dataclass(frozen=True)
class LabelColumn:
    """One column of a file: its `name`, the kind that its tool `told`, and its distinct `cells`.

    cells: cell and count, without abstentions.
    """

    name: str
    told: TaskKind | None
    cells: pl.DataFrame


def kind_shown(columns: Sequence[LabelColumn], task: Task) -> TaskKind | None:
    """The kind of a task that has none yet, if these columns show one."""
    found = {column.told for column in columns if column.told}
    untold = [column.cells for column in columns if not column.told and column.cells.height]
    found |= {inferred_kind(cells["cell"]) for cells in untold}
    is_plain = found <= {"class", "set"}
    # Level items are lists in a list, as spans may be.
    if untold and (is_plain or not any(column.told for column in columns)):
        counts = pl.concat(untold).group_by("cell").sum().sort("cell")
        names = " ".join(column.name for column in columns)
        if are_rankings(counts["cell"], int(counts["count"].sum()), _speaks_of_ranks(names)):
            found.add("ranking")
        elif is_plain and not task.labels and are_written(names, counts):
            found.add("text")
        elif found <= {"class"}:
            found.add(_plain_kind(counts, task))
    if task.labels:
        found = {kind if kind_of(kind).names_classes else "class" for kind in found}
        # Tools give a single choice as a list of one.
        lists = (names_in(cell) or () for cells in untold for cell in cells["cell"] if "[" in cell)
        sizes = set(map(len, lists))
        if sizes == {1} and not any(column.told for column in columns):
            found = {"class" if kind_of(kind).is_set else kind for kind in found}
    return next((kind for kind in reversed(KINDS) if kind in found), None)


def _plain_kind(counts: pl.DataFrame, task: Task) -> TaskKind:
    cells, rows = counts["cell"], int(counts["count"].sum())
    as_classes = declaring_kind(task, "class")
    reading = "classes" if task.labels else fractions.reading_of(cells, rows)
    mark = separator_of(cells, pl.Series(task.labels, dtype=pl.String))
    # `8,20` is a fraction only where no label is a list of more.
    if reading == "numbers" and not (mark and _are_whole_classes(cells)):
        return "number"
    if reading == "either" and not mark:
        raise BadLabelError(
            cells[0],
            f"labels such as {quoted(cells[0])} may be codes or measured numbers",
            advice(
                "For codes, first run {as_classes}.",
                "To have votes averaged, run {as_numbers}.",
                as_classes=as_classes,
                as_numbers=declaring_kind(task, "number"),
            ),
        )
    if mark is None:
        return "set" if has_lists(cells.filter(~cells.is_in(list(task.labels)))) else "class"
    joined = counts.join(parted(cells, mark), on="cell").sort("cell")
    is_rare = joined["count"].sum() < rows * _RARE_SHARE and joined.height < _RARE_CELLS
    # Pairs such as en|de, and rankings, never stand alone and are all of one length.
    are_tuples = joined.height == len(cells) and joined["parts"].list.len().n_unique() == 1
    if (
        is_rare
        or (are_tuples and not task.labels)
        or first_sequence(split_labels(cells, mark), rows)
    ):
        raise BadLabelError(
            joined["cell"][0],
            f"{quoted(joined['cell'][0])} may be one label or several",
            advice(
                "If {mark} joins labels in any order, pass {--label-separator} {mark}.",
                "If it joins votes, name the column with {--votes}.",
                "If not, correct the file."
                if task.labels
                else "To keep each cell whole, first run {as_classes}.",
                mark=quoted(mark),
                as_classes=as_classes,
            ),
        )
    return "set"


def _are_whole_classes(cells: pl.Series) -> bool:
    """Whether most numbers after a comma are labels by themselves."""
    after = cells.str.extract(r",([0-9]+)$").drop_nulls().unique()
    return bool(after.is_in(cells.implode()).sum() * 2 > len(after))


def as_lists(cells: pl.Series, stored: StoredLabels) -> tuple[pl.Series, str | None]:
    """The distinct cells of a set task, with joined labels as lists; and the mark that joined."""
    known = pl.Series([*stored.classes["name"], *stored.task.former_names], dtype=pl.String)
    mark = separator_of(cells, known)
    is_whole = label_keys(cells).is_in(label_keys(known).implode())
    if mark:
        is_whole |= ~cells.is_in(parted(cells, mark)["cell"].implode()) & ~cells.str.starts_with(
            "["
        )
    whole = cells.filter(is_whole)
    lists = cells.replace(whole, dumped([cell] for cell in whole))
    return split_labels(lists, mark) if mark else lists, mark


def _speaks_of_ranks(name: str) -> bool:
    return re.search(r"(?i)(?<![a-z])rank(s|ed|ings?)?(?![a-z])", name) is not None


def refuse_sequences(column: LabelColumn, task: Task, is_first: bool) -> None:
    cells, rows = column.cells["cell"], int(column.cells["count"].sum())
    label = first_sequence(cells, rows, _speaks_of_ranks(column.name))
    # Sorted already, but no task has only the classes 0 and 1, and both on every row.
    if is_first and len(cells) == 1 and names_in(cells[0]) == ["0", "1"]:
        label = cells[0]
    if label is not None:
        raise BadLabelError(
            label,
            f"the order of {quoted(label)} seems to matter, as in a ranking, one-hot labels or "
            "tags of tokens, and a set of labels has none",
            advice(
                "List the names of the labels that apply, or keep the column whole with "
                "{--attribute}.",
                "For a list of votes, name the column with {--votes}.",
                "For rankings, declare a task with {as_rankings}.",
                "If order and repeats mean nothing here, pass {--label-separator ','}.",
                as_rankings=declaring_kind(task if is_first else Task(column.name), "ranking"),
            ),
        )


def refuse_fractions(counts: pl.DataFrame, stored: StoredLabels) -> None:
    """Refuse measured numbers that would give a class task hundreds of new classes."""
    held, task = stored.labels, stored.task
    new = counts.filter(~label_keys(counts["cell"]).is_in(label_keys(held["label"]).implode()))
    if held.is_empty() or fractions.reading_of(new["cell"], int(new["count"].sum())) != "numbers":
        return
    # Codes go on as they began, and so do many fractions that were declared to be classes.
    labels, rows = held["label"], int(held["count"].sum())
    are_codes = fractions.are_codes(pl.concat([labels, new["cell"]]))
    if not are_codes and fractions.reading_of(labels, rows) == "classes":
        cell = new["cell"].sort()[0]
        raise BadLabelError(
            cell,
            f"labels such as {quoted(cell)} are measured numbers, "
            f"and the task {quoted(task.name)} has classes",
            advice(
                "Record them under a new task, with {--task} NAME.",
                "If they are classes, first run {declaring}.",
                declaring=declaring(task, [*held["label"], *new["cell"]]),
            ),
        )


def joins_labels(stored: StoredLabels, mark: str) -> bool:
    """Whether a class task holds joined labels, each as one class."""
    return bool(parted(stored.labels["label"], mark).height)


def in_stored_order(cells: pl.Series, stored: StoredLabels, separator: str | None) -> pl.Series:
    """The distinct cells of a class task that has labels, with `b#a` as its `a#b`.

    Several of its classes in one cell are refused, unless it holds such cells already.
    """
    held, task = stored.classes["name"], stored.task
    is_new = ~label_keys(cells).is_in(label_keys(held).implode())
    new = cells.filter(is_new & ~cells.str.contains(r"""^\[\s*["'\[{]"""))
    if new.is_empty():
        return cells
    for mark in [separator] if separator else SEPARATORS:
        if (given := parted(new, mark)).is_empty():
            continue
        old = parted(held, mark)
        if old.is_empty():
            known = pl.element().is_in(label_keys(held).implode())
            several = given.filter(pl.col("parts").list.eval(known).list.all())
            if several.height and separator_of(several["cell"].str.strip_chars("[]"), held):
                raise BadLabelError(
                    cell := several["cell"][0],
                    f"{quoted(cell)} is several labels, and the task {quoted(task.name)} takes one",
                    advice(
                        "Record them under a new task, with {--task} NAME.",
                        "If it is one class, first run {declaring}.",
                        declaring=declaring(task, [*held, *new]),
                    ),
                )
        twins = reordered(pl.concat([old, given]))
        if twins.is_empty() or (reordered(old).height and not separator):
            continue
        if not separator and old.height == len(held) and old["parts"].list.len().n_unique() == 1:
            one, other = twins.filter(pl.col("set") == twins["set"][-1])["cell"].gather([0, -1])
            raise BadLabelError(
                other,
                f"{quoted(other)} may be the label {quoted(one)} in another order",
                advice(
                    "If so, pass {--label-separator} {mark}.",
                    "If they are two classes, first run {declaring}.",
                    mark=quoted(mark),
                    declaring=declaring(task, [*held, *new]),
                ),
            )
        first = twins.with_columns(first=_cell.first().over("set"))
        first = first.filter(_cell.is_in(new.implode()))
        cells = cells.replace(first["cell"], first["first"])
    return cells
