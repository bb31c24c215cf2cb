"""Check a commit's spans, and align their offsets with the stored texts."""

from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from lineage.errors import InputError, advice, counted, quoted
from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.history.commit.labels.masked_spans import MaskedView, bare_readings, masked_views
from lineage.history.commit.labels.span_offsets import cuts_a_word, fits, in_utf16, placed
from lineage.history.commit.labels.span_texts import on_named_texts
from lineage.history.commit.rows import repeats
from lineage.history.commit.rows.cell_damage import without_damage
from lineage.history.commit.rows.masked_rounds import Masks
from lineage.history.commit.rows.text_forms import is_in, numbered, texts_at
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task
from lineage.model.frames import aligned, among
from lineage.model.hashing import NO_TEXT, text_hashes
from lineage.model.kinds.base import canonical_labels
from lineage.model.kinds.spans import Span, spans_in, spans_label
from lineage.model.spreadsheets import is_error

# A text as the file shows it, and as the row will have it.
Copies = tuple[str, str]
_QUOTE_THEM = 'Give each span the words that it covers, as "text", or leave the row out.'


def spans_on_texts(
    lines: pl.DataFrame,
    task: Task,
    files: Sequence[Records],
    rows: pl.DataFrame,
    keys: Sequence[str],
    texts: Spool,
    timeline: Timeline,
    settings: CommitSettings,
    warnings: list[str],
) -> pl.DataFrame:
    """A task's label `lines`, with their offsets on the texts that their `rows` will have."""
    lines = on_named_texts(lines, task, files, keys, texts, timeline, warnings)
    if not keys:
        return lines
    given = lines.with_row_index().filter(pl.col("label").str.starts_with("[{"))
    masks, place = Masks(timeline), partial(repeats.place, files)
    edits_text = settings.update_text or settings.snapshot
    final = _final_texts(among(rows, given["id"]), keys, texts, masks, edits_text)
    final = _with_earlier_texts(given, aligned(given["id"], final).drop("id"), files, timeline)
    shown = texts_at(texts, given["record"], keys, as_read=True)
    shown = shown.select(pl.when(~is_error(pl.col(key))).then(key).alias(key) for key in keys)
    standing = timeline.labels(task.name, given["id"].unique(), ["label"])
    given = given.with_columns(
        standing=aligned(given["id"], standing)["label"],
        is_bare=shown.select(pl.all_horizontal(pl.all().is_null())).to_series(),
        differs=pl.any_horizontal(shown[key] != final[key] for key in keys).fill_null(False),
    )
    views = masked_views(given, keys, texts, masks, place)
    exported = bare_readings(given.filter("is_bare"), keys, masks)
    # A label that stands already may be stale, and an export of it must still be readable.
    is_news = given.select(
        pl.col("cell").ne_missing(pl.col("standing")) | pl.col("differs")
    ).to_series()
    is_news |= given["record"].is_in(pl.Series(list(views), dtype=pl.Int64).implode())
    given, shown, final = (each.filter(is_news) for each in (given, shown, final))
    of_tags = {n for f in files if f.table.taggings for n in given.filter(is_in(f))["record"]}

    mended: dict[int, str] = {}
    recounted = moved = 0
    both = zip(shown.iter_rows(), final.iter_rows(), strict=True)
    for line, cells in zip(given.iter_rows(named=True), both, strict=True):
        pairs = zip(keys, *cells, strict=True)
        copies = {key: (new or old, old) for key, new, old in pairs if old is not None}
        spans, view, standing = spans_in(line["cell"]), views.get(line["record"]), line["standing"]
        is_new_and_bare = line["is_bare"] and line["label"] != standing
        shown_masked = exported.get(line["id"], {}) if is_new_and_bare else {}
        try:
            right = _each_on_its_text(spans, copies, view, shown_masked, standing)
        except InputError as error:
            if view or line["label"] != standing:
                raise InputError(f"{place(line['record'])}: {error.message}", error.hint) from None
            continue
        if line["record"] in of_tags and _are_tags_of(right, standing, copies):
            mended[line["index"]] = standing
        elif view or set(right) != set(spans):
            mended[line["index"]] = spans_label(right)
            is_recounted = any(right == in_utf16(spans, text) for _, text in copies.values())
            recounted += is_recounted and not view
            moved += not (is_recounted or view)
    if recounted:
        warnings.append(
            f"Offsets in {counted(recounted, 'answer')} counted an emoji as two characters, "
            "and have been put right."
        )
    if moved:
        files[0].notes.append(
            f"Offsets in {counted(moved, 'answer')} were counted on another copy of the text, "
            "and have been moved to the same words in the row's."
        )
    if not mended:
        return lines
    labels = canonical_labels(pl.Series(list(mended.values())), task)
    return lines.with_columns(lines["label"].clone().scatter(list(mended), labels))


def _final_texts(
    rows: pl.DataFrame, keys: Sequence[str], texts: Spool, masks: Masks, edits_text: bool
) -> pl.DataFrame:
    """The texts that these `Intake.rows` will have. `edits_text` if even votes may change one."""
    timeline = masks.timeline
    stored_hash = aligned(rows["id"], timeline.rows(rows["id"]))["text_hash"]
    rows = rows.with_columns(stored_hash=stored_hash.fill_null(pl.Series([NO_TEXT])))
    may_edit = ~pl.col("of_votes") | edits_text | (pl.col("stored_hash") == NO_TEXT)
    new = rows.filter(may_edit, pl.col("text_hash") != pl.col("stored_hash"))
    given = new.select("id").hstack(texts_at(texts, new["record"], keys))
    stored = aligned(rows["id"], timeline.cells("texts", rows["id"], keys))
    shown = without_damage(aligned(rows["id"], masks.unmasked("texts", given)), stored)
    return pl.DataFrame([rows["id"], *(shown[key].fill_null(stored[key]) for key in keys)])


def _with_earlier_texts(
    lines: pl.DataFrame, final: pl.DataFrame, files: Sequence[Records], timeline: Timeline
) -> pl.DataFrame:
    """A late vote that shows a text which its row once had is recorded as a vote on that text."""
    if not timeline.commits:
        return final
    keys = final.columns
    lines = lines.select("id", "kind", text_hash=numbered(files)["text_hash"][lines["record"]])
    is_other = (pl.col("text_hash") != text_hashes(final, keys)) & (pl.col("text_hash") != NO_TEXT)
    late = lines.with_row_index().filter(is_other, pl.col("kind") != "set")
    had = Timeline(timeline.ancestry).lines("texts", late["id"].unique(), keys)
    had = had.select("id", text_hashes(had, keys), pl.struct(keys).alias("cells"))
    late = late.join(had.unique(["id", "text_hash"], keep="last"), on=["id", "text_hash"])
    cells = late["cells"].struct.unnest()
    return final.select(final[key].clone().scatter(late["index"], cells[key]) for key in keys)


def _each_on_its_text(
    spans: list[Span],
    copies: Mapping[str, Copies],
    view: Mapping[str, MaskedView] | None,
    exported: Mapping[str, Sequence[MaskedView]],
    standing: str | None,
) -> list[Span]:
    """A span is placed on the text that it names. One that names none may be on any."""
    stored = spans_in(standing) if standing and standing.startswith("[{") else []
    right: list[Span] = []
    for on in dict.fromkeys(span.on for span in spans):
        own = [span for span in spans if span.on == on]
        before = spans_label(span[:3] for span in stored if span.on == on)
        texts = [pair for key, pair in copies.items() if on in (None, key)]
        if view:
            own = _unmasked(own, [each for key, each in view.items() if on in (None, key)], before)
        elif masked := [v for key, views in exported.items() if on in (None, key) for v in views]:
            own = _on_either(own, texts, masked, before)
        else:
            own = _placed(own, texts, before)
        right += (span._replace(on=on) for span in own)
    return right


def _are_tags_of(spans: list[Span], standing: str | None, copies: Mapping[str, Copies]) -> bool:
    """Whether spans that were tags are the standing ones, less the spaces that no token has."""
    if not (standing and standing.startswith("[{") and len(copies) == 1):
        return False
    [(_, text)] = copies.values()
    trimmed = (
        (start + len(words) - len(words.lstrip()), start + len(words.rstrip()), label)
        for start, end, label, *_ in spans_in(standing)
        if (words := text[start:end]).strip()
    )
    return set(trimmed) == {span[:3] for span in spans}


def _placed(spans: list[Span], copies: Sequence[Copies], standing: str | None) -> list[Span]:
    """The spans on the text that the row will have, whichever of its texts they are on."""
    same = [text for shown, text in copies if shown == text]
    as_they_are = all(any(fits(span, text) for text in same) for span in spans)
    if not copies or (as_they_are and len(same) == len(copies)):
        return spans
    # A text that they fit as it is shown goes before one that they have to be counted anew for.
    fitting = [pair for pair in copies if all(fits(span, pair[0]) for span in spans)]
    readings = [each for pair in fitting or copies if (each := _reading(spans, *pair, standing))]
    if not readings:
        raise _misplaced(spans, copies)
    if any(reading != readings[0] for reading in readings):
        raise InputError(
            "these spans could be on either of the row's texts, which the file shows otherwise "
            "than the store has them",
            _QUOTE_THEM,
        )
    return readings[0]


def _reading(spans: list[Span], shown: str, text: str, standing: str | None) -> list[Span] | None:
    """An export's own spans stay, though its text has gained an apostrophe or other line ends."""
    right = placed(spans, shown, text)
    if right == spans or not (standing or "").startswith("[{"):
        return right
    stored = {span[:3] for span in spans_in(standing or "")}
    shifted = [span for span in spans if right is None or span not in right]
    if not any(span.words is None and span[:3] in stored for span in shifted):
        return right
    if not all(fits(span, text) for span in spans):
        return right
    # Unless they were stored on the wrong characters before.
    cut = [sum(cuts_a_word(span, text) for span in each) for each in (spans, right or spans)]
    return right if cut[0] and not cut[1] else spans


def _misplaced(spans: Sequence[Span], copies: Sequence[Copies]) -> InputError:
    shown, text = max(copies, key=lambda pair: len(pair[1]))
    span = next((each for each in spans if placed([each], shown, text) is None), None)
    span = span or next((each for each in spans if not fits(each, text)), spans[0])
    name = f"the span {span.start} to {span.end}"
    edited = advice(
        "If the file was labelled on an edited text, give that text too, with {--update-text}."
    )
    if span.end > len(text):
        return InputError(
            f"{name} ends beyond the text, which has {counted(len(text), 'character')}",
            advice("Offsets count characters from 0.", "{edited}", edited=edited),
        )
    found = quoted(shown[span.start : span.end])
    if fits(span, shown):
        return InputError(f"{name} covers {found}, which the stored text lacks there", edited)
    return InputError(
        f"{name} quotes {quoted(span.words)} and points at {found}",
        advice(
            'Correct its offsets, which count characters from 0, or remove its "text".',
            "{edited}",
            edited=edited,
        ),
    )


def _on_either(
    spans: list[Span], copies: Sequence[Copies], views: Sequence[MaskedView], standing: str | None
) -> list[Span]:
    """Spans without their text may have been counted on the stored one, or on a masked export's."""
    readings = [
        view.restored(spans, standing)
        for view in views
        if all(fits(span, view.text) for span in spans)
    ]
    if not readings or all(any(fits(span, text) for _, text in copies) for span in spans):
        readings.append(_placed(spans, copies, standing))
    if len({spans_label(span[:3] for span in reading) for reading in readings}) > 1:
        raise InputError(
            "these spans come without a text, and may have been counted on the stored one or on "
            "the one that an export masked",
            "Keep the text column in the file, as the annotator saw it.",
        )
    return readings[0]


def _unmasked(spans: list[Span], views: Sequence[MaskedView], standing: str | None) -> list[Span]:
    spans = _placed(spans, [(view.text, view.text) for view in views], None)
    fitting = (view for view in views if all(fits(span, view.text) for span in spans))
    readings = [view.restored(spans, standing) for view in fitting]
    if not readings or any(reading != readings[0] for reading in readings):
        why = "could be on either of its texts" if readings else "do not fit the words they quote"
        raise InputError(
            f"this row is masked, and its spans {why}, so they cannot be placed on the stored text",
            _QUOTE_THEM,
        )
    return readings[0]
