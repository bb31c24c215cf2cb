"""Spans that were labelled on a masked text, carried back to the stored one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from lineage.errors import InputError, counted, listed
from lineage.formats.spool import Spool
from lineage.history.masked_cells import MaskedCell
from lineage.history.masked_rounds import Masks, copy_shown, is_masked, texts_at
from lineage.model.frames import aligned
from lineage.model.labels import Span, spans_in

_WAY_OUT = "Leave this row out of the file, and export it again to have it labelled."


@dataclass(frozen=True)
class MaskedView:
    """A line's `texts` as its annotator saw them; `cells` has the export's cell for masked ones."""

    texts: Sequence[str]
    cells: Sequence[MaskedCell | None]

    def restored(self, spans: Sequence[Span], text: int, standing: str | None) -> list[Span]:
        """`spans` are on `texts[text]`. Those that the export itself gave return as they were."""
        cell, shown = self.cells[text], self.texts[text]
        if cell is None:
            return [span._replace(words=None) for span in spans]
        if shown != cell.masked:
            spans = [_undamaged(span, shown, cell.masked) for span in spans]
        given = spans_in(standing) if (standing or "").startswith("[{") and standing else []
        return [
            each
            for span in spans
            for each in [old for old in given if cell.shown(old) == span[:3]]
            or [Span(*cell.restored(span))]
        ]


def masked_views(
    lines: pl.DataFrame,
    keys: Sequence[str],
    texts: Spool,
    masks: Masks,
    place: Callable[[int], str],
    warnings: list[str],
) -> dict[int, MaskedView]:
    """By record, for those of `lines` (id, record and cell) that show a masked text."""
    if not masks.timeline.commits:
        return {}
    records = lines.select("id", "record", "cell").unique("record").sort("record")
    shown = texts_at(texts, records["record"], keys)
    is_bare = shown.select(pl.all_horizontal(pl.all().is_null())).to_series()
    _doubt_bare(records.filter(is_bare), masks.marks.filter(pl.col("column").is_in(keys)), warnings)
    is_suspect = shown.select(pl.any_horizontal(pl.all().str.contains(masks.trace))).to_series()
    records, shown = records.filter(is_suspect), shown.filter(is_suspect)
    ids = records["id"]
    stored = aligned(ids, masks.timeline.cells("texts", ids, keys)).drop("id")
    exported = [masks.exported("texts", key, ids) for key in keys]
    views = {}
    for id, record, row, now in zip(
        ids, records["record"], shown.iter_rows(), stored.iter_rows(), strict=True
    ):
        cells: list[MaskedCell | None] = []
        for text, present, copies in zip(row, now, exported, strict=True):
            masked = text is not None and is_masked(text, present, copies.get(id, ()))
            cell = copy_shown(text, present, copies.get(id, ())) if masked else None
            if masked and (cell is None or present not in (None, cell.original)):
                why = "is not what this store exported" if cell is None else "was edited since"
                raise InputError(
                    f"{place(record)}: these spans are on a masked text that {why}, "
                    "so they cannot be placed on the stored text",
                    _WAY_OUT,
                )
            cells.append(cell)
        if any(cells):
            views[record] = MaskedView([text or "" for text in row], cells)
    return views


def _doubt_bare(records: pl.DataFrame, marks: pl.DataFrame, warnings: list[str]) -> None:
    """Offsets up to a row's first mask mean the same on either text."""
    first = marks.group_by("id").agg(pl.min("start"))
    lines = records.join(first, on="id").select("id", "cell", "start").iter_rows()
    ids = sorted({id for id, cell, start in lines if any(s.end > start for s in spans_in(cell))})
    if ids:
        warnings.append(
            f"The file gives spans without texts for {counted(len(ids), 'row')} that an export "
            f"masked, and they are read as offsets in the stored text: {listed(ids)}. If they were "
            "labelled on the masked text, keep that column in the file."
        )


def _undamaged(span: Span, damaged: str, text: str) -> Span:
    from rapidfuzz.distance import Levenshtein

    edits = Levenshtein.opcodes(damaged, text)

    def moved(offset: int) -> int:
        edit = next(each for each in edits if each.src_start <= offset < each.src_end)
        return min(edit.dest_start + offset - edit.src_start, edit.dest_end)

    start = min(moved(span.start), len(text) - 1)
    kept = next(e for e in edits if e.src_start < span.end <= e.src_end).tag != "delete"
    return span._replace(start=start, end=max(start + 1, moved(span.end - 1) + kept))
