"""Committing a round that was labelled on masked texts, which never replace their originals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from lineage.errors import InputError, counted, quoted
from lineage.formats.records.reading import Records
from lineage.formats.tables.spool import Spool
from lineage.history.commit.rows.text_forms import texts_at
from lineage.history.read.timeline import Timeline
from lineage.history.records.masked_cells import (
    MaskedCell,
    cells_with,
    exported_cells,
    gist,
    trace_of,
)
from lineage.history.records.masked_exports import BUILT_IN, MARKS, ShownMasks, masks_shown
from lineage.model.cell_words import cell_in_words
from lineage.model.columns import DEPTH, LINE, Task, column_key, keys_of
from lineage.model.frames import aligned, among
from lineage.model.kinds.text import words_in
from lineage.model.tables import TableName
from lineage.model.wide import by_column

_BUILT_IN_MASK = rf"\[(?:{'|'.join(BUILT_IN)})\]"


@dataclass
class Masks:
    """The masks in the store's exports, for a commit that builds on `timeline`.

    `kept` collects the rows that `unmasked` found masked. In those `edited`, the file differs from
    the export by more than a tool's damage; in those `outdated`, the stored text does.
    """

    timeline: Timeline
    kept: set[str] = field(default_factory=set)
    edited: set[str] = field(default_factory=set)
    outdated: set[str] = field(default_factory=set)

    @cached_property
    def _shown(self) -> ShownMasks:
        return masks_shown(self.timeline)

    @cached_property
    def marks(self) -> pl.DataFrame:
        return pl.concat(
            [MARKS.to_frame(), *(m.select(MARKS.names()) for _, m in self._shown.lines)]
        )

    @cached_property
    def trace(self) -> str:
        """A pattern that every masked cell matches."""
        kinds = self._shown.kinds
        return f"{_BUILT_IN_MASK}|{trace_of(kinds)}" if kinds else _BUILT_IN_MASK

    def exported(self, table: TableName, key: str, ids: pl.Series) -> dict[str, list[MaskedCell]]:
        found: dict[str, list[MaskedCell]] = {}
        for line, marks in self._shown.lines:
            for id, cells in exported_cells(line, among(marks, ids), table, key).items():
                found.setdefault(id, []).extend(cells)
        return found

    def exported_answers(self, task: Task, ids: pl.Series) -> dict[str, list[MaskedCell]]:
        """As `exported`, for the words of a task's written answers."""
        found: dict[str, list[MaskedCell]] = {}
        for line, every in self._shown.lines:
            own = among(every, ids).filter(column=column_key(task.name))
            for marks in own.sort("export", "id", "start").partition_by("export"):
                rows = marks["id"].unique(maintain_order=True)
                then = line.until(marks[DEPTH][0]).labels(task.name, rows, ["label"])
                marks = marks.with_columns(index=pl.col("id").rle_id())
                for n, cell in cells_with(marks, words_in(aligned(rows, then)["label"])).items():
                    found.setdefault(rows[n], []).insert(0, cell)
        return found

    def unmasked(self, table: TableName, given: pl.DataFrame) -> pl.DataFrame:
        """Replace each masked cell of `given` with the stored cell."""
        filled = [c for c in given.get_columns()[1:] if self.timeline.commits and c.count()]
        for is_suspect in by_column(filled, lambda cells: cells.str.contains(self.trace)):
            if not is_suspect.any():
                continue
            key = is_suspect.name
            lines = given.select("id", shown=key).with_row_index("line").filter(is_suspect)
            stored = aligned(lines["id"], self.timeline.cells(table, lines["id"], [key]))[key]
            lines = lines.with_columns(stored=stored).filter(pl.col("shown").ne_missing(stored))
            exported = self.exported(table, key, lines["id"])
            masked = [
                self._is_masked(table, id, shown, stored, exported.get(id, ()))
                for _, id, shown, stored in lines.iter_rows()
            ]
            if any(masked):
                lines = lines.filter(pl.Series(masked))
                given = given.with_columns(
                    given[key].clone().scatter(lines["line"], lines["stored"])
                )
        return given

    def _is_masked(
        self,
        table: TableName,
        id: str,
        shown: str,
        stored: str | None,
        exported: Sequence[MaskedCell],
    ) -> bool:
        if not is_masked(shown, stored, exported):
            return False
        self.kept.add(id)
        if (cell := copy_shown(shown, stored, exported)) is None:
            self.edited.add(id)
        elif table == "texts" and cell.original != stored:
            self.outdated.add(id)
        return True

    def rows_shown(self, file: Records, texts: Spool) -> pl.DataFrame:
        """For a file without ids: each masked `text_hash` in it, with the `row`s that it can be."""
        found = pl.DataFrame(schema={"text_hash": pl.Binary, "row": pl.String})
        keys = [file.roles.columns[key].key for key in file.roles.keys("text")]
        keys = [key for key in keys if key in keys_of(self.timeline.head.columns, "text")]
        if not (keys and self._shown.kinds):
            return found
        lines = file.lines.with_columns(record=pl.int_range(file.start, file.start + pl.len()))
        lines = lines.filter(pl.col("id").is_null() | pl.col("tool_id").is_not_null())
        stored = self.timeline.lines("rows", columns=["text_hash"])
        lines = lines.join(stored, on="text_hash", how="anti").unique("text_hash", keep="first")
        lines = lines.sort("record")
        shown = texts_at(texts, lines["record"], keys)
        is_suspect = shown.select(pl.any_horizontal(pl.all().str.contains(self.trace))).to_series()
        lines, shown = lines.filter(is_suspect), shown.filter(is_suspect)
        if lines.is_empty():
            return found
        exact, loose = self._rows_by_text(keys)
        rows = [exact.get(row) or loose.get(_gists(row), set()) for row in shown.iter_rows()]
        names = "|".join(self._shown.kinds)
        masks = shown.select(pl.coalesce(pl.all().str.extract(rf"(?i)\[(?:{names})\]", 0)))
        is_lost = masks.to_series().is_not_null() & pl.Series([not each for each in rows])
        if len(lost := is_lost.arg_true()):
            raise InputError(
                f"{file.table.place(lines[LINE][lost[0]])}: this text has the mask "
                f"{quoted(masks.item(lost[0], 0))}, but is not what any export showed, so its row "
                f"cannot be found ({counted(len(lost), 'text')} in all)",
                "Keep the export's id column in the file. If the row was erased, delete the line.",
            )
        pairs = zip(lines["text_hash"], rows, strict=True)
        return pl.DataFrame([(h, r) for h, each in pairs for r in each], found.schema, orient="row")

    def _rows_by_text(self, keys: Sequence[str]) -> list[dict[tuple[str | None, ...], set[str]]]:
        """The rows by their masked texts, and by the gists of those."""
        exact: dict[tuple[str | None, ...], set[str]] = {}
        loose: dict[tuple[str | None, ...], set[str]] = {}
        exports = (
            (line.until(marks[DEPTH][0]), marks)
            for line, every in self._shown.lines
            for marks in every.filter(pl.col("column").is_in(keys)).partition_by("export")
        )
        for then, marks in exports:
            masked = [exported_cells(then, marks, "texts", key) for key in keys]
            for id, *cells in then.cells("texts", marks["id"].unique(), keys).iter_rows():
                row = tuple(
                    each[id][0].masked if id in each else cell
                    for each, cell in zip(masked, cells, strict=True)
                )
                exact.setdefault(row, set()).add(id)
                loose.setdefault(_gists(row), set()).add(id)
        return [exact, loose]


def is_masked(shown: str, stored: str | None, exported: Sequence[MaskedCell]) -> bool:
    """The built-in masks count without a record too: the export may be another copy's."""
    if shown == stored:
        return False
    if any(cell.is_hidden_in(shown) for cell in exported):
        return True

    def gained(pattern: str) -> int:
        return len(re.findall(pattern, shown)) - len(re.findall(pattern, stored or ""))

    return gained(_BUILT_IN_MASK) > 0 and (gained("[@＠]") < 0 or gained(r"\d") <= -4)


def copy_shown(shown: str, stored: str | None, exported: Sequence[MaskedCell]) -> MaskedCell | None:
    """The exported cell that `shown` is, but for a tool's damage."""
    exported = sorted(exported, key=lambda cell: cell.original != stored)
    exact = next((cell for cell in exported if cell.masked == shown), None)
    # Tools and review sheets show a structured cell in words.
    copies = (
        (cell, each) for cell in exported for each in (cell.masked, cell_in_words(cell.masked))
    )
    return exact or next((cell for cell, each in copies if gist(each) == gist(shown)), None)


def _gists(row: Sequence[str | None]) -> tuple[str, ...]:
    return tuple(gist(cell or "") for cell in row)
