"""Putting masks in the place of personal details, as rows are exported."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import polars as pl

from lineage.errors import UsageError, quoted
from lineage.history.records.masked_cells import MaskedCell, cells_with
from lineage.history.records.masked_exports import MARKS, MaskedRows
from lineage.model.columns import Column, Task, column_key
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.spans import Span, spans_in, spans_label
from lineage.model.kinds.text import passage_among, words_in
from lineage.release.pii.answers import masked_answers
from lineage.release.pii.cells import find_in
from lineage.release.pii.classes import MaskedClasses
from lineage.release.pii.finder import Finder


def masked_batches(
    batches: Iterable[pl.DataFrame],
    columns: Sequence[Column],
    tasks: Sequence[Task],
    classes: Sequence[MaskedClasses],
    finder: Finder,
    record: Callable[[MaskedRows], None],
) -> Iterator[pl.DataFrame]:
    """`record` is called after the last batch, and so before the file appears."""
    written = {task.name for task in tasks if kind_of(task).is_written}
    # Answers come last, since they follow the masks of their passage.
    searched = [column for column in columns if column.role != "label"]
    searched += [column for column in columns if column.name in written]
    texts = [column.name for column in columns if column.role == "text"]
    marks, rows = [MARKS.to_frame()], 0
    for batch in batches:
        finder.check_kept(batch["id"])
        rows += batch.height
        for each in classes:
            labels = batch[each.task.name]
            marks.append(_of_rows(each.found_in(labels), batch, column_key(each.task.name)))
            batch = batch.with_columns(each.masked(labels))
        passages: dict[int, MaskedCell] = {}
        for column in searched:
            # A phone number may be stored as a number, and its mask is none.
            cells = batch[column.name].cast(pl.String)
            words = words_in(cells) if column.name in written else cells
            found = find_in(words, column.structured, finder)
            masked = cells_with(found, words)
            if column.name == passage_among(texts):
                passages = masked
            if column.name in written:
                cells = masked_answers(cells, masked, passages)
            elif masked:
                cells = cells.clone().scatter(list(masked), [c.masked for c in masked.values()])
            batch = batch.with_columns(cells)
            if column.role == "text":
                spans = (batch[task.name] for task in tasks if kind_of(task).marks_text)
                batch = batch.with_columns(
                    _moved(each, masked, column.key, texts) for each in spans
                )
            marks.append(_of_rows(found, batch, column.key))
        yield batch
    keys = (*(c.key for c in searched), *(column_key(each.task.name) for each in classes))
    record(MaskedRows(rows, keys, finder.kinds, finder.regions, pl.concat(marks)))


def _of_rows(found: pl.DataFrame, batch: pl.DataFrame, key: str) -> pl.DataFrame:
    found = found.with_columns(id=batch["id"][found["index"]], column=pl.lit(key))
    return found.select(MARKS.names())


def _moved(
    labels: pl.Series, masked: dict[int, MaskedCell], key: str, texts: Sequence[str]
) -> pl.Series:
    """Spans, counted on the masked cells of the text `key` where they are on it."""
    moved = {}
    for index, cell in masked.items():
        if not (labels[index] or "").startswith("[{"):
            continue
        spans = spans_in(labels[index])
        if len(texts) > 1 and not all(span.on for span in spans):
            raise UsageError(
                f"the spans of {quoted(labels.name)} do not record which text they are on, "
                "so they cannot follow the masks",
                "Leave them out with --no-labels, or export another --task.",
            )
        moved[index] = spans_label(
            Span(*cell.shown(s), on=s.on) if s.on in (None, key) else s for s in spans
        )
    return labels.clone().scatter(list(moved), list(moved.values())) if moved else labels
