"""Settle which of a row's texts each of a commit's spans is on."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from lineage.errors import quoted
from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.history.commit.labels.span_offsets import fits
from lineage.history.commit.rows.text_forms import texts_at
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task
from lineage.model.frames import aligned
from lineage.model.kinds.spans import NAMES_TEXT, Span, as_cell, spans_in, spans_label


def on_named_texts(
    lines: pl.DataFrame,
    task: Task,
    files: Sequence[Records],
    keys: Sequence[str],
    texts: Spool,
    timeline: Timeline,
    warnings: list[str],
) -> pl.DataFrame:
    """A task's label `lines`, with `on` as the key of a text, and only where there are several."""
    given = lines.with_row_index().filter(pl.col("label").str.contains(NAMES_TEXT, literal=True))
    if given.height:
        quoting = [spans_in(cell) for cell in given["cell"]]
        meant = _meant(given, quoting, files, keys, texts, timeline) if len(keys) > 1 else {}
        unnamed = _unnamed_before(given["id"], task, timeline) if meant else set()
        cells, labels = [], []
        for id, label, spans in zip(given["id"], given["label"], quoting, strict=True):
            stored = spans_in(label)
            # The same answer is no new one for naming its text now.
            names = {} if (id, spans_label(span[:3] for span in stored)) in unnamed else meant
            labels.append(spans_label(span._replace(on=names.get(span.on)) for span in stored))
            cells.append(as_cell(span._replace(on=names.get(span.on)) for span in spans))
        changed = {"cell": cells, "label": labels}
        lines = lines.with_columns(
            lines[name].clone().scatter(given["index"], new) for name, new in changed.items()
        )
    is_unnamed = lines["label"].str.contains(r'"label":"(?:[^"\\]|\\.)*","start"')
    if (
        len(keys) > 1
        and is_unnamed.any()
        and timeline.labels(task.name, columns=["label"]).is_empty()
    ):
        warnings.append(
            f"Spans of {quoted(task.name)} do not say which of a row's texts they are on. "
            f'Give each its column, as in "on": "{keys[-1]}".'
        )
    return lines


def _meant(
    lines: pl.DataFrame,
    spans: Sequence[Sequence[Span]],
    files: Sequence[Records],
    keys: Sequence[str],
    texts: Spool,
    timeline: Timeline,
) -> dict[str | None, str]:
    """The text that each name stands for: a column's name, or a tool's own for what it shows."""
    meant: dict[str | None, str] = {key: key for key in keys}
    meant |= {key: f.roles.columns[key].key for f in files for key in f.roles.keys("text")}
    if all(span.on in meant for each in spans for span in each):
        return meant
    shown = texts_at(texts, lines["record"], keys, as_read=True)
    stored = aligned(lines["id"], timeline.cells("texts", lines["id"].unique(), keys))
    fitting: dict[str | None, Counter[str]] = {}
    for key in keys:
        for own, text in zip(spans, shown[key].fill_null(stored[key]), strict=True):
            for span in (span for span in own if span.on and span.words):
                fitting.setdefault(span.on, Counter())[key] += fits(span, text or "")
    for name, counts in fitting.items():
        (key, most), (_, next_most) = counts.most_common(2)
        if most > next_most:
            meant.setdefault(name, key)
    return meant


def _unnamed_before(ids: pl.Series, task: Task, timeline: Timeline) -> set[tuple[str, str]]:
    """The answers that these rows have had, if their spans name no text."""
    events = timeline.lines("events", ids.unique(), columns=("id", "task", "label"))
    names_none = ~pl.col("label").str.contains(NAMES_TEXT, literal=True)
    return set(events.filter(names_none, task=task.name).select("id", "label").iter_rows())
