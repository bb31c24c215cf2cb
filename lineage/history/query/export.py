"""Export a version's rows."""

import os
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

import polars as pl

from lineage.errors import NotFoundError, UsageError, listed, quoted
from lineage.formats.arrow.json_columns import as_json, with_values
from lineage.formats.registry import FORMATS
from lineage.formats.tables.usual_names import ORIGIN
from lineage.formats.tables.writing import Details
from lineage.formats.tools.task_files import Dataset
from lineage.formats.writers import escaped, output_format, write_rows, write_tasks
from lineage.history.query.selection import ids_where, shuffled
from lineage.history.query.tagged_export import as_tokens, taggings_for
from lineage.history.query.training_records import as_committed, blanks_of, is_for_training
from lineage.history.query.transforms import Batches, Transform, each_batch
from lineage.history.query.verdicts import as_verdicts
from lineage.history.read.assembly import assembled
from lineage.history.read.timeline import Timeline
from lineage.model import progress
from lineage.model.cell_words import cells_in_words
from lineage.model.columns import Column, Task, column_key, keys_of
from lineage.model.kinds.base import classes_in_order, kind_of
from lineage.model.origin import Origin
from lineage.model.results import ExportResult
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit


@dataclass(frozen=True)
class Selection:
    """Which of a version's rows and columns are wanted."""

    task: str | None = None
    where: str | None = None
    sample: int | None = None
    seed: int = 0
    labels: bool = True
    # Whether the user asked for the labels, and did not merely leave them in.
    labels_asked: bool = False
    ids: pl.Series | None = None
    columns: Sequence[str] | None = None
    attributes: bool = True
    # Whether the rows will be changed on their way out, so that only an id can find them again.
    masked: bool = False

    @property
    def needs_id(self) -> bool:
        """Whether a record has an id even if its file had none."""
        if self.columns is not None:
            return "id" in map(column_key, self.columns) or not self.labels
        return self.masked or not self.labels


def exported_columns(
    catalog: Catalog, commit: Commit, task: str | None, empty: Sequence[Task] = ()
) -> list[Column]:
    """`empty` are tasks that the version lacks, and that get a column all the same."""
    columns = [*commit.body.columns, *(Column(each.name, "label") for each in empty)]
    if task is None:
        return columns
    wanted = catalog.task_named(task).name
    columns = [c for c in columns if c.role != "label" or c.name == wanted]
    if not any(column.role == "label" for column in columns):
        raise NotFoundError(f"{commit.version} has no task {quoted(task)}")
    return columns


def selected_columns(catalog: Catalog, commit: Commit, selection: Selection) -> list[Column]:
    columns = exported_columns(catalog, commit, selection.task, catalog.awaiting_labels(commit))
    if selection.columns is None:
        return [column for column in columns if selection.attributes or column.role != "attribute"]
    known = {column.key: column for column in columns}
    wanted = {column_key(name): name for name in selection.columns if column_key(name) != "id"}
    for key, name in wanted.items():
        if key not in known:
            of_task = "" if selection.task is None else f" for the task {quoted(selection.task)}"
            raise NotFoundError(
                f"{commit.version} has no column {quoted(name)}{of_task}",
                f"It has {listed(['id', *(column.name for column in columns)], most=20)}.",
            )
    return [known[key] for key in wanted]


def selected_ids(catalog: Catalog, commit: Commit, selection: Selection) -> pl.Series:
    ids = ids_where(catalog, commit, selection.where)
    if selection.sample is not None:
        ids = _sampled(ids, selection.sample, selection.seed)
    return ids if selection.ids is None else ids.filter(ids.is_in(selection.ids.implode()))


def rows_of(
    catalog: Catalog,
    commit: Commit,
    columns: list[Column],
    where: str | None = None,
    typed: bool = True,
    ids: pl.Series | None = None,
) -> Iterator[pl.DataFrame]:
    """Yield a version's rows in one batch or more. `where` is SQL on the `dataset` view."""
    if where is not None:
        ids = selected_ids(catalog, commit, Selection(where=where, ids=ids))
    return _reported(assembled(Timeline.at(catalog, commit), columns, typed, ids), commit.body.rows)


def _reported(batches: Iterator[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    yield next(batches)  # only the columns, which may be all that is wanted
    with progress.step("Reading rows", rows) as advance:
        for batch in batches:
            yield batch
            advance(batch.height)


def structured_names(columns: Sequence[Column]) -> list[str]:
    return [column.name for column in columns if column.structured]


def _as_values(catalog: Catalog, commit: Commit, columns: Sequence[Column]) -> Transform:
    """Structured cells, empty strings, and written answers where a task stores all as JSON."""
    timeline, names = Timeline.at(catalog, commit), {column.name for column in columns}
    types = {
        task.name: kind_of(task).value_type(timeline.labels(task.name, columns=["label"])["label"])
        for task in commit.body.tasks
        if task.name in names and kind_of(task).is_written
    }
    answers = [pl.col(name).str.json_decode(kind) for name, kind in types.items() if kind]
    values = [*answers, *blanks_of(columns, catalog.column_names)]
    return each_batch(lambda rows: as_json(rows.with_columns(values), structured_names(columns)))


def frame_of(catalog: Catalog, commit: Commit, task: str | None, where: str | None) -> pl.DataFrame:
    """A version's rows, with structured cells as values."""
    columns = exported_columns(catalog, commit, task, catalog.awaiting_labels(commit))
    batches = rows_of(catalog, commit, columns, where)
    return with_values(_as_values(catalog, commit, columns).apply(batches))


def _sampled(ids: pl.Series, size: int, seed: int) -> pl.Series:
    if size < 0:
        raise UsageError("a sample cannot have fewer than 0 rows")
    return shuffled(ids, seed).head(min(size, len(ids)))


def export(
    catalog: Catalog,
    commit: Commit,
    target: str | os.PathLike[str] | BinaryIO,
    selection: Selection,
    format: str | None,
    spreadsheet_safe: bool = False,
    transforms: Sequence[Transform] = (),
) -> ExportResult:
    format = output_format(target, format, of_version=True)
    chosen = FORMATS[format]
    if spreadsheet_safe and not chosen.spreadsheet:
        raise UsageError(f"--spreadsheet-safe is for CSV and TSV, not {format}")
    columns = selected_columns(catalog, commit, selection)
    names = {column.name for column in columns if column.role == "label"}
    tasks = [t for t in (*commit.body.tasks, *catalog.awaiting_labels(commit)) if t.name in names]
    taggings, warnings = taggings_for(chosen, commit, columns, tasks, selection.columns is not None)
    as_records = format in ("json", "jsonl") and is_for_training(commit)
    needs_id = selection.needs_id or not keys_of(columns, "text")
    is_plain = selection.labels and not any(each.adds for each in transforms)
    is_whole = selection.columns is None or chosen.folder
    wanted = (
        None if selection.labels else _without_labels(tasks),
        *transforms,
        as_tokens(taggings, columns, chosen.typed) if taggings else None,
        _in_words(columns, tasks) if chosen.tool else None,
        _as_values(catalog, commit, columns) if chosen.typed else None,
        as_committed(columns, catalog.column_names, needs_id) if as_records else None,
        as_verdicts(chosen, columns, tasks) if is_plain and is_whole else None,
        each_batch(escaped) if spreadsheet_safe and chosen.runs_formulas else None,
    )
    steps, heights = [step for step in wanted if step], list[int]()

    def batches() -> Batches:
        narrowed = selection.where is not None or selection.sample is not None
        ids = selected_ids(catalog, commit, selection) if narrowed else selection.ids
        changed = rows_of(catalog, commit, columns, typed=chosen.typed and not as_records, ids=ids)
        for step in steps:
            changed = step.apply(changed)
        for rows in changed:
            heights.append(rows.height)
            yield rows

    if chosen.write_dataset:
        added = [Column(name, "attribute") for step in steps for name in step.adds]
        dataset = dataset_of(catalog, commit, [*columns, *added], tasks, selection.labels_asked)
        for step in steps:
            dataset = step.describe(dataset)
        write_tasks(format, batches(), target, dataset)
    else:
        nested = [t.name for t in tasks if kind_of(t).is_list and t.name not in taggings]
        origin = _origin(commit, blank=not selection.labels)
        details = Details(nested, origin, as_records and selection.labels)
        write_rows(batches(), target, format, details)
    warnings += tuple(warning for step in steps for warning in step.warnings())
    erased = len(Timeline.at(catalog, commit).erased_rows()) if catalog.erased_ids else 0
    return ExportResult(
        commit.version, commit.body.dataset_hash, sum(heights), erased, warnings=warnings
    )


def export_for_editing(
    catalog: Catalog,
    commit: Commit,
    target: str | os.PathLike[str] | BinaryIO,
    ids: pl.Series | None,
    format: str | None,
) -> ExportResult:
    """A file that names its base. Without one, a few rows would come back as a new round."""
    format = output_format(target, format, of_version=True)
    base = pl.lit(_origin(commit)).alias(ORIGIN)
    # A workbook has a hidden sheet for it.
    transforms = [] if format == "xlsx" else [each_batch(lambda rows: rows.with_columns(base))]
    return export(catalog, commit, target, Selection(ids=ids), format, True, transforms)


def _origin(commit: Commit, blank: bool = False) -> str:
    return Origin(commit.id, blank, export=secrets.token_hex(4)).written(commit.version)


def _without_labels(tasks: Sequence[Task]) -> Transform:
    """The empty column is where an annotator writes."""
    blank = [pl.lit(None, pl.String).alias(task.name) for task in tasks]
    return each_batch(lambda rows: rows.with_columns(blank))


def _in_words(columns: Sequence[Column], tasks: Sequence[Task]) -> Transform | None:
    """A labelling tool shows texts to people, but spans count in the stored ones."""
    if any(kind_of(task).marks_text for task in tasks):
        return None
    names = [column.name for column in columns if column.structured and column.role == "text"]
    return each_batch(lambda rows: rows.with_columns(cells_in_words(rows[n]) for n in names))


def dataset_of(
    catalog: Catalog, commit: Commit, columns: list[Column], tasks: list[Task], labels_asked: bool
) -> Dataset:
    timeline = Timeline(commit.line)
    choices = {task.name: _choices(catalog.task_named(task.name), timeline) for task in tasks}
    texts = [column.name for column in columns if column.role == "text"]
    attributes = [column.name for column in columns if column.role == "attribute"]
    used = {key: name for each in commit.versions for key, name in each.body.controls.items()}
    controls = {t.name: used[column_key(t.name)] for t in tasks if column_key(t.name) in used}
    return Dataset(commit.version, texts, attributes, tasks, choices, controls, labels_asked)


def _choices(task: Task, timeline: Timeline) -> list[str]:
    """The whole version's labels, so that a class has one number in every part exported."""
    if not kind_of(task).classifies:
        return []
    return classes_in_order(timeline.labels(task.name, columns=["label"])["label"], task)
