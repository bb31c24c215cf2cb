"""Map spans that were labelled on a masked text back to the stored text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from lineage.errors import InputError
from lineage.formats.tables.spool import Spool
from lineage.history.commit.labels.span_offsets import aligned_spans
from lineage.history.commit.rows.masked_rounds import Masks, copy_shown, is_masked
from lineage.history.commit.rows.text_forms import texts_at
from lineage.history.records.masked_cells import MaskedCell
from lineage.model.frames import aligned, among
from lineage.model.kinds.spans import Span, spans_in

_WAY_OUT = "Leave this row out of the file, and export it again to have it labelled."


@dataclass(frozen=True)
class MaskedView:
    """A `text` as its annotator saw it, and the export's `cell` if it was masked."""

    text: str
    cell: MaskedCell | None

    def restored(self, spans: Sequence[Span], standing: str | None) -> list[Span]:
        """Map `spans` on `text` to the original. The export's own return as they were."""
        cell, shown = self.cell, self.text
        if cell is None:
            return [span._replace(words=None) for span in spans]
        if shown != cell.masked:
            spans = aligned_spans(spans, shown, cell.masked)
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
) -> dict[int, dict[str, MaskedView]]:
    """By record and key, the texts of those `lines` (id and record) that show a masked one."""
    if not masks.timeline.commits:
        return {}
    records = lines.select("id", "record").unique("record").sort("record")
    shown = texts_at(texts, records["record"], keys, as_read=True)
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
            views[record] = {
                key: MaskedView(text or "", cell)
                for key, text, cell in zip(keys, row, cells, strict=True)
            }
    return views


def bare_readings(
    lines: pl.DataFrame, keys: Sequence[str], masks: Masks
) -> dict[str, dict[str, list[MaskedView]]]:
    """By id and key, what masked exports showed of the rows whose `lines` give no text."""
    ids = among(masks.marks, lines["id"])["id"].unique()
    stored = masks.timeline.cells("texts", ids, keys)
    views: dict[str, dict[str, list[MaskedView]]] = {}
    for key in keys:
        present = dict(stored.select("id", key).iter_rows())
        for id, cells in masks.exported("texts", key, ids).items():
            own = (cell for cell in cells if cell.original == present.get(id))
            views.setdefault(id, {})[key] = [MaskedView(cell.masked, cell) for cell in own]
    return views
