"""On our sheets and exported workbooks, labels may be written as people read them."""

from collections.abc import Mapping, Sequence

import polars as pl

from lineage.errors import InputError
from lineage.formats.options import ReadOptions
from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.formats.tables.usual_names import REVIEW_OWN, REVIEW_PREFIX
from lineage.history import rules
from lineage.history.commit.rows.text_forms import texts_at
from lineage.history.read.timeline import Timeline
from lineage.history.records.batches import Batch, named_in
from lineage.model.batches import SHEET
from lineage.model.columns import Task
from lineage.model.kind_registry import reads_as_stored
from lineage.model.kinds.base import kind_of
from lineage.model.labels import BadLabelError, are_abstentions
from lineage.model.wording import NO_TEXTS, Texts


def is_sheet(file: Records, timeline: Timeline) -> bool:
    new = set(file.table.columns) - {column.key for column in timeline.head.columns}
    return set(REVIEW_OWN) <= {key.replace(REVIEW_PREFIX, "") for key in new}


def read_labels_in_words(
    files: Sequence[Records],
    options: ReadOptions,
    tasks: Mapping[str, Task],
    timeline: Timeline,
    batches: Sequence[Batch],
    texts: Spool,
) -> None:
    """Rewrite the labels of such sheets as cells that any file could hold."""
    if options.get("label_separator") or not timeline.commits:
        return
    for file in files:
        shown, is_export = timeline, False
        if file.is_returned and file.table.layout is None:
            # Spans count in the texts that were handed out.
            for batch in named_in(batches, set(file.carried[SHEET].unique()))[-1:]:
                shown = timeline.back_to(batch.commit)
        elif not is_sheet(file, timeline):
            if file.table.origin is None:
                continue
            is_export = True
        for key, cells in file.labels.items():
            task = tasks.get(file.roles.columns[key].key)
            if task and is_export:
                file.labels[key] = _read_edits(cells, task, file, timeline, texts)
            elif task and not reads_as_stored(task.kind):
                file.labels[key] = _read(cells, task, file, shown)


def _read_edits(
    cells: pl.Series, task: Task, file: Records, timeline: Timeline, texts: Spool
) -> pl.Series:
    """An export has JSON, among which somebody may have typed what a page shows."""
    kind = kind_of(task)
    if kind.is_set:  # its members are parted as in any file
        return cells.replace(kind.in_words("[]", NO_TEXTS), "[]")
    if not kind.marks_text:
        return cells
    places = (~cells.str.contains(r"^\s*\[") & ~are_abstentions(cells, task)).arg_true()
    # The text beside the words may have been edited too.
    names = _text_names(timeline)
    shown = texts_at(texts, places.cast(pl.Int64) + file.start, list(names), as_read=True)
    read = [
        _from_words(cells[place], task, dict(zip(names.values(), row, strict=True)), file, place)
        for place, row in zip(places, shown.iter_rows(), strict=True)
    ]
    return cells.clone().scatter(places, pl.Series(read, dtype=pl.String))


def _read(cells: pl.Series, task: Task, file: Records, timeline: Timeline) -> pl.Series:
    kind = kind_of(task)
    places = (cells.is_not_null() & ~are_abstentions(cells, task)).arg_true()
    ids = file.lines["id"][places]
    texts = _texts(timeline, ids) if kind.marks_text else {}
    # Words may leave something out, such as where an answer starts, so a copy means its original.
    given = rules.live(
        timeline.events(ids.clear() if kind.marks_text else ids).filter(task=task.name)
    )
    copies = {
        (id, kind.in_words(label, NO_TEXTS)): label
        for id, label in given.select("id", "label").drop_nulls().iter_rows()
        if label != task.abstain
    }
    read = [
        copies.get((id, cell)) or _from_words(cell, task, texts.get(id, NO_TEXTS), file, place)
        for place, id, cell in zip(places, ids, cells[places], strict=True)
    ]
    return cells.clone().scatter(places, pl.Series(read, dtype=pl.String))


def _from_words(cell: str, task: Task, texts: Texts, file: Records, place: int) -> str:
    try:
        return kind_of(task).from_words(cell, task, texts)
    except BadLabelError as error:
        raise InputError(f"{file.place(place)}: {error.message}", error.hint) from None


def _text_names(timeline: Timeline) -> dict[str, str]:
    return {column.key: column.name for column in timeline.head.columns if column.role == "text"}


def _texts(timeline: Timeline, ids: pl.Series) -> dict[str, Texts]:
    names = _text_names(timeline)
    lines = timeline.cells("texts", ids.unique(), list(names)).rows()
    return {id: dict(zip(names.values(), cells, strict=True)) for id, *cells in lines}
