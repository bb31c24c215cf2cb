"""Holding spans against the text that they will be stored on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from lineage.errors import InputError, counted, quoted
from lineage.formats.records import Records
from lineage.formats.spool import Spool
from lineage.history import repeats
from lineage.history.masked_rounds import Masks, texts_at
from lineage.history.masked_spans import MaskedView, masked_views
from lineage.history.settings import Settings
from lineage.history.timeline import Timeline
from lineage.model.columns import Task
from lineage.model.frames import aligned, among
from lineage.model.hashing import NO_TEXT
from lineage.model.labels import Span, canonical_labels, spans_in, spans_label


@dataclass(frozen=True)
class Texts:
    """`final` has each row's id and texts once it is committed, and `shown` each record's."""

    final: pl.DataFrame
    shown: Spool
    masks: Masks


def spans_on_texts(
    lines: pl.DataFrame,
    task: Task,
    files: Sequence[Records],
    rows: pl.DataFrame,
    keys: Sequence[str],
    texts: Spool,
    timeline: Timeline,
    settings: Settings,
    warnings: list[str],
) -> pl.DataFrame:
    """A task's label `lines`, with their offsets on the texts that their `rows` will have."""
    edits_text = settings.update_text or settings.snapshot
    final = final_texts(among(rows, lines["id"]), keys, texts, timeline, edits_text)
    return checked_spans(lines, task, final, timeline, partial(repeats.place, files), warnings)


def final_texts(
    rows: pl.DataFrame, keys: Sequence[str], texts: Spool, timeline: Timeline, edits_text: bool
) -> Texts:
    """The texts that these `Intake.rows` will have. `edits_text` if even votes may change one."""
    stored_hash = aligned(rows["id"], timeline.rows(rows["id"]))["text_hash"]
    rows = rows.with_columns(stored_hash=stored_hash.fill_null(pl.Series([NO_TEXT])))
    may_edit = ~pl.col("of_votes") | edits_text | (pl.col("stored_hash") == NO_TEXT)
    new = rows.filter(may_edit, pl.col("text_hash") != pl.col("stored_hash")).sort("record")
    masks, given = Masks(timeline), new.select("id").hstack(texts_at(texts, new["record"], keys))
    shown = aligned(rows["id"], masks.unmasked("texts", given))
    stored = aligned(rows["id"], timeline.cells("texts", rows["id"], keys))
    final = pl.DataFrame([rows["id"], *(shown[key].fill_null(stored[key]) for key in keys)])
    return Texts(final, texts, masks)


def checked_spans(
    labels: pl.DataFrame,
    task: Task,
    texts: Texts,
    timeline: Timeline,
    place: Callable[[int], str],
    warnings: list[str],
) -> pl.DataFrame:
    """`labels`, with offsets that were counted in UTF-16, as browsers count, put right."""
    lines = labels.with_row_index().filter(pl.col("label").str.starts_with("[{"))
    # A label that stands already may be stale, and an export of it must still be readable.
    standing = timeline.labels(task.name, lines["id"].unique(), ["label"])
    lines = lines.with_columns(standing=aligned(lines["id"], standing)["label"])
    keys = texts.final.columns[1:]
    views = masked_views(lines, keys, texts.shown, texts.masks, place, warnings)
    is_masked = pl.col("record").is_in(pl.Series(list(views), dtype=pl.Int64).implode())
    lines = lines.filter(pl.col("label").ne_missing(pl.col("standing")) | is_masked)
    shown = aligned(lines["id"], texts.final).drop("id")
    if (
        shown.width > 1
        and lines.height
        and not timeline.labels(task.name, columns=["label"]).height
    ):
        warnings.append(
            f"The spans of {quoted(task.name)} do not record which of a row's texts they are on. "
            "Keep to one text in each task."
        )
    mended: dict[int, str] = {}
    misplaced: list[tuple[int, Span, str]] = []
    recounted = 0
    described = lines.select("index", "record", "cell", "standing").iter_rows()
    for (index, record, cell, stands), row in zip(described, shown.iter_rows(), strict=True):
        view, given = views.get(record), spans_in(cell)
        candidates = view.texts if view else [text for text in row if text is not None]
        spans = _placed(given, candidates, record, place, misplaced)
        recounted += spans is not given
        if view:
            spans = _unmasked(spans, view, stands, record, place)
        if spans is not given:
            mended[index] = spans_label(span[:3] for span in spans)
    if misplaced:
        record, span, found = misplaced[0]
        warnings.append(
            f"The offsets of {counted(len(misplaced), 'span')} do not point at the words that the "
            f"file quotes, and are stored as they are. The first, at {place(record)}, "
            f"quotes {quoted(span.words)} and points at {quoted(found)}."
        )
    if recounted:
        warnings.append(
            f"Offsets in {counted(recounted, 'answer')} counted an emoji as two characters, "
            "and have been put right."
        )
    if not mended:
        return labels
    right = canonical_labels(pl.Series(list(mended.values())), task)
    return labels.with_columns(labels["label"].clone().scatter(list(mended), right))


def _placed(
    spans: list[Span],
    candidates: Sequence[str],
    record: int,
    place: Callable[[int], str],
    misplaced: list[tuple[int, Span, str]],
) -> list[Span]:
    """`spans` themselves, unless they have to be counted anew."""
    faulty = [span for span in spans if not any(_fits(span, text) for text in candidates)]
    if not faulty or not candidates:
        return spans
    text = max(candidates, key=len)
    if recounted := _from_utf16(spans, text):
        return recounted
    if outside := [span for span in faulty if span.end > len(text)]:
        raise InputError(
            f"{place(record)}: the span {outside[0].start} to {outside[0].end} ends beyond the "
            f"text, which has {counted(len(text), 'character')}",
            "Offsets count characters from 0. If the file was labelled on an edited text, "
            "give that text too, with --update-text.",
        )
    misplaced += [(record, span, text[span.start : span.end]) for span in faulty]
    return spans


def _unmasked(
    spans: list[Span],
    view: MaskedView,
    standing: str | None,
    record: int,
    place: Callable[[int], str],
) -> list[Span]:
    fitting = [n for n, text in enumerate(view.texts) if all(_fits(s, text) for s in spans)]
    readings = [view.restored(spans, number, standing) for number in fitting]
    if not readings or any(reading != readings[0] for reading in readings):
        why = "could be on either of its texts" if readings else "do not fit the words they quote"
        raise InputError(
            f"{place(record)}: this row is masked, and its spans {why}, "
            "so they cannot be placed on the stored text",
            'Give each span the words that it covers, as "text", or leave the row out.',
        )
    return readings[0]


def _fits(span: Span, text: str) -> bool:
    if span.end > len(text):
        return False
    found = text[span.start : span.end]
    return span.words is None or span.words == found or _bare(span.words) == _bare(found)


def _bare(words: str) -> str:
    """Tools trim what they quote, and Label Studio writes a line break as a backslash and an n."""
    return "".join(words.replace("\\n", "").split())


def _from_utf16(spans: list[Span], text: str) -> list[Span] | None:
    """The spans counted anew, if only that makes them all fit."""
    offsets, units = {0: 0}, 0
    for index, character in enumerate(text, 1):
        units += 2 if character > "\uffff" else 1
        offsets[units] = index
    if not all(span.start in offsets and span.end in offsets for span in spans):
        return None
    recounted = [s._replace(start=offsets[s.start], end=offsets[s.end]) for s in spans]
    return recounted if all(_fits(span, text) for span in recounted) else None
