"""The labels that a commit's files give, task by task."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from lineage.errors import InputError, UsageError, quoted
from lineage.formats.layout import ANSWER_KIND, GOLD, PREDICTION
from lineage.formats.options import ReadOptions
from lineage.formats.records import Records
from lineage.history.file_reading import columns_of
from lineage.history.settings import Settings
from lineage.history.timeline import Timeline
from lineage.model.columns import AnnotatorKind, Task, TaskKind
from lineage.model.labels import (
    SEPARATORS,
    BadLabelError,
    canonical_labels,
    first_sequence,
    inferred_kind,
    split_labels,
)

# Where the files of one commit suggest different kinds, the first of these wins.
_KINDS: tuple[TaskKind, ...] = ("spans", "set", "number", "ordinal", "class")
_SAMPLED_LABELS = 5000


@dataclass
class GivenLabels:
    """By task key: every task of the commit, and the `label_lines` of those that the files fill."""

    tasks: dict[str, Task]
    labels: dict[str, pl.DataFrame] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def labels_of(
    files: Sequence[Records],
    options: ReadOptions,
    settings: Settings,
    tasks: Mapping[str, Task],
    timeline: Timeline,
    annotator_kinds: Mapping[str, AnnotatorKind],
) -> GivenLabels:
    given, separator = GivenLabels(dict(tasks)), options.get("label_separator")
    columns = [column for column in columns_of(files) if column.role == "label"]
    for column in columns:
        key, task = column.key, tasks.get(column.key)
        if separator is not None:
            split_at(separator, files, key, task, len(columns) == 1)
        if task is None:
            task = given.tasks[key] = new_task(column.name, files, key, separator is not None)
            given.warnings += kind_doubts(files, key, task)
        given.labels[key] = label_lines(files, key, task, settings.adjudicate)
        given.warnings += question_doubts(files, key, task, timeline)
    return given


def _columns(files: Sequence[Records], task_key: str) -> Iterator[tuple[Records, str]]:
    for file in files:
        yield from ((file, key) for key in file.labels if file.roles.columns[key].key == task_key)


def split_at(
    separator: str, files: Sequence[Records], task_key: str, task: Task | None, is_lone: bool
) -> None:
    """Beside other tasks, one that is not known to be a set is split only if it has the mark."""
    if not separator:
        raise UsageError("--label-separator is empty")
    columns = list(_columns(files, task_key))
    if task is None:
        has_mark = (f.labels[key].str.contains(separator, literal=True).any() for f, key in columns)
        applies = is_lone or any(has_mark)
    else:
        applies = task.kind == "set" or (is_lone and task.kind == "class")
    for file, key in columns if applies else ():
        file.labels[key] = split_labels(file.labels[key], separator)


def new_task(name: str, files: Sequence[Records], task_key: str, is_split: bool) -> Task:
    """The task of a label column that the store has not seen."""
    found = set()
    for file, key in _columns(files, task_key):
        told = file.table.layout.questions.get(key) if file.table.layout else None
        is_told = told is not None and not (is_split and told == "class")
        kind = told if is_told else inferred_kind(file.labels[key])
        if kind == "set" and not is_told and not is_split:
            _refuse_sequences(file, key)
        found.add(kind)
    return Task(name, next(kind for kind in _KINDS if kind in found))


def _refuse_sequences(file: Records, key: str) -> None:
    cells = file.labels[key]
    if (
        label := first_sequence(
            cells.drop_nulls().unique(maintain_order=True).head(_SAMPLED_LABELS)
        )
    ) is not None:
        raise InputError(
            f"{file.place((cells == label).arg_true()[0])}: the order of {quoted(label)} seems to "
            "matter, as in one-hot labels or tags of tokens, and a set of labels has none",
            "List the names of the labels that apply, or keep the column with --attribute. "
            "If these are sets, declare the task with `lineage init --kind set`.",
        )


def kind_doubts(files: Sequence[Records], task_key: str, task: Task) -> Iterator[str]:
    """For a new task, whose kind cannot change once it has labels."""
    if task.kind != "class":
        return
    cells = [file.labels[key].head(_SAMPLED_LABELS) for file, key in _columns(files, task_key)]
    labels = pl.concat(cells).drop_nulls().unique(maintain_order=True)
    numbers = labels.cast(pl.Float64, strict=False)
    if numbers.null_count() == 0 and (numbers % 1 != 0).any():
        yield (
            f"The labels of {quoted(task.name)} are fractions, but are read as classes. To have "
            "votes averaged, declare a task with `lineage init --kind number` before its first use."
        )
    for mark in SEPARATORS:
        joined = labels.filter(labels.str.contains(mark, literal=True))
        parts = joined.str.split(mark).explode().str.strip_chars()
        if len(joined) and parts.is_in(labels.implode()).sum() * 2 >= len(parts):
            yield (
                f"Labels such as {quoted(joined[0])} are each read as one class. "
                f"If they are several labels, pass --label-separator '{mark}'."
            )


def question_doubts(
    files: Sequence[Records], task_key: str, task: Task, timeline: Timeline
) -> Iterator[str]:
    """A tool's only question fills the store's only task, though it may ask something else."""
    for file, key in _columns(files, task_key):
        earlier = (c.body.column_names.get(f"label:{task_key}") for c in timeline.commits)
        if file.table.layout is None or key == task_key or (key,) in earlier or task.labels:
            continue
        used = timeline.labels(task.name, columns=["label"])["label"].drop_nulls()
        is_nominal = task.kind in ("class", "ordinal") and len(used) and file.labels[key].count()
        if is_nominal and not file.labels[key].is_in(used.unique().implode()).any():
            name = file.table.columns[key]
            yield (
                f"The answers to {quoted(name)} are recorded in the task {quoted(task.name)}, "
                f"which has none of their labels. If that is another question, pass --task {name}."
            )


def label_lines(
    files: Sequence[Records], task_key: str, task: Task, adjudicate: bool
) -> pl.DataFrame:
    """A task's `Intake.labels`, with each label's `cell` as the file has it."""
    parts = []
    for file, key in _columns(files, task_key):
        cells = file.labels[key]
        try:
            file.labels[key] = canonical_labels(cells, task)
        except BadLabelError as error:
            place = file.place((cells == error.label).arg_true()[0])
            raise InputError(f"{place}: {error.message}", error.hint) from None
        who = pl.lit(file.voters)
        if key in file.roles.vote_columns:
            who = pl.lit(file.table.columns[key] or key)
        kind = pl.when(who.is_null()).then(pl.lit("set")).otherwise(pl.lit("vote"))
        kind = pl.lit("adjudication") if adjudicate else kind
        annotator_kind = pl.lit(None, pl.String)
        if file.table.layout:
            answer = pl.col(ANSWER_KIND)
            kind = answer.replace({GOLD: "gold", PREDICTION: "vote"}).fill_null(kind)
            annotator_kind = pl.when(answer == PREDICTION).then(pl.lit("model"))
        part = file.lines.with_columns(
            record=pl.int_range(file.start, file.start + file.lines.height),
            kind=kind,
            label=file.labels[key],
            annotator=who,
            annotator_kind=annotator_kind,
            cell=cells,
        )
        columns = ("id", "record", "kind", "label", "annotator", "guideline", "reason")
        part = part.select(*columns, "labelled_at", "annotator_kind", "cell")
        parts.append(part.drop_nulls("label"))
    return pl.concat(parts)
