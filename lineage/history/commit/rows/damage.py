"""Warn about, or refuse, ids and numbers that a spreadsheet has damaged."""

from collections.abc import Iterator

import polars as pl

from lineage.errors import InputError, advice, counted, listed, quoted
from lineage.formats.records.reading import Records
from lineage.formats.registry import WORKBOOK_SUFFIXES
from lineage.formats.tables.spool import Spool
from lineage.history.commit.rows.cell_damage import DATE, WHOLE_DATE, is_damaged
from lineage.history.commit.rows.text_forms import texts_at
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Column
from lineage.model.frames import aligned, last_per_id, without

_ROUNDED = r"(^|\|)-?[0-9]([.,][0-9]+)?[eE]\+[0-9]{2,3}($|\|)"
_TOTALS = ("total", "grand total", "sum", "summe", "gesamt", "gesamtergebnis", "合計", "итого")
# A column with few cells is quicker to look at whole than to search a sample of.
_SAMPLED_CELLS, _FEW_CELLS = 1000, 30_000
_WAY_OUT = "Take them from the original file, and import that column into spreadsheets as text."
_id = pl.col("id")


def spreadsheet_damage(file: Records, texts: Spool, timeline: Timeline) -> Iterator[str]:
    """Warn of spreadsheet damage that cannot be undone; refuse any that would spoil the store."""
    if file.roles.id:
        _refuse_repeated_header(file)
        _refuse_second_header(file)
        _refuse_rounded(file)
    if file.has_own_ids:
        _refuse_totals(file, texts, timeline)
        yield from _long_ids(file, timeline)


def numbers_turned_into_dates(file: Records, timeline: Timeline) -> Iterator[str]:
    """Warn of stored numbers that a spreadsheet made into dates. The lines must have their ids."""
    stored = {column.key: column for column in timeline.head.columns}
    for key, column in file.roles.columns.items():
        if column.role == "text":
            continue
        cells = file.labels[key] if column.role == "label" else file.attributes[column.key]
        dates = _dates(cells, stored.get(column.key))
        if dates.is_empty():
            continue
        lines = file.lines.select("id", cell=cells).with_row_index()
        lines = lines.filter(pl.col("cell").is_in(dates.implode()))
        if column.role == "label":
            lines = _new_classes(lines, stored.get(column.key), timeline)
        else:
            lines = _new_cells(lines, column.key, timeline)
        if lines.height:
            first = lines.sort("spoils", descending=True, maintain_order=True).row(0, named=True)
            message = (
                f"{counted(lines.height, 'cell')} in {quoted(file.table.columns[key])} look like "
                f"numbers that a spreadsheet turned into dates, such as {quoted(first['cell'])} "
                f"({file.place(first['index'])})"
            )
            if first["spoils"]:
                raise InputError(
                    message, advice("{way_out} Or leave it out with {--ignore}.", way_out=_WAY_OUT)
                )
            yield f"{message}. {_WAY_OUT}"


def _new_classes(lines: pl.DataFrame, stored: Column | None, timeline: Timeline) -> pl.DataFrame:
    """The lines with a date that no label has been yet. It `spoils` a task of numbers."""
    if stored is not None:
        events = timeline.lines("events", columns=("task", "label")).filter(task=stored.name)
        lines = lines.filter(~pl.col("cell").is_in(events["label"].unique().implode()))
    return lines.with_columns(spoils=_holds_numbers(stored))


def _new_cells(lines: pl.DataFrame, key: str, timeline: Timeline) -> pl.DataFrame:
    """The lines with a date that would be stored. It `spoils` a number that it was not made of."""
    had = timeline.lines("attributes", lines["id"].unique(), [key]).select("id", cell=key)
    lines = lines.join(had, on=["id", "cell"], how="anti", maintain_order="left")
    pairs = lines.join(had, on="id")
    kept = pairs.filter(is_damaged(pairs["cell"], pairs["cell_right"]))["index"]
    lines = lines.filter(~pl.col("index").is_in(kept.implode()))
    now = aligned(lines["id"], last_per_id(had))["cell"]
    return lines.with_columns(spoils=now.cast(pl.Float64, strict=False).is_not_null())


def _refuse_repeated_header(file: Records) -> None:
    header, ids = file.table.columns, file.lines["id"]
    others = file.labels | {key: cells for key, cells in file.attributes.items() if key in header}
    for index in (ids == header[file.roles.id[0]]).arg_true() if others else ():
        if all(cells[index] == header[key] for key, cells in others.items()):
            raise InputError(
                f"{file.place(index)}: the header stands here again, as when files are joined",
                "Remove the line, or name the files one after the other.",
            )


def _refuse_second_header(file: Records) -> None:
    is_sheet = file.table.name.lower().endswith(WORKBOOK_SUFFIXES)
    if is_sheet and file.lines["id"].first() == file.table.columns[file.roles.id[0]]:
        raise InputError(
            f"{file.place(0)}: the header goes on here, as when its cells are merged over two rows",
            "Give each column its name in one row.",
        )


def _refuse_rounded(file: Records) -> None:
    ids = file.lines["id"]
    if ids.str.contains("+", literal=True).any() and (rounded := ids.str.contains(_ROUNDED)).any():
        index = rounded.arg_true()[0]
        raise InputError(
            f"{file.place(index)}: the id {quoted(ids[index])} has been rounded, as spreadsheets "
            f"do to long numbers ({counted(int(rounded.sum()), 'id')} in all)",
            _WAY_OUT,
        )


def _long_ids(file: Records, timeline: Timeline) -> Iterator[str]:
    """A spreadsheet keeps 15 digits of a number, and fills the rest with zeros."""
    long = file.lines.select("id", "text_hash").filter(_id.str.len_bytes() > 16)
    long = long.filter(_id.str.contains("^[0-9]+$"))
    cut = long.filter(_id.str.contains("^[0-9]{15}0+$"))
    cut = without(cut, timeline.lines("rows", cut["id"], columns=["id"])["id"])
    if cut.is_empty():
        return
    digits = (_id.str.head(15) + _id.str.len_bytes().cast(pl.String)).alias("digits")
    stored = without(timeline.rows().filter(_id.str.contains("^[0-9]{17,}$")), long["id"])
    changed = cut.select("id", digits).join(
        stored.select(digits, old="id"), on="digits", maintain_order="left"
    )
    if changed.height:
        new, old = changed.select("id", "old").row(0)
        raise InputError(
            f"{file.place((file.lines['id'] == new).arg_true()[0])}: the id {quoted(new)} is not "
            f"in the store, but {quoted(old)} is; a spreadsheet may have changed "
            f"{counted(changed['id'].n_unique(), 'id')} so",
            _WAY_OUT,
        )
    if cut.height == long.height and cut["id"].n_unique() > 1:
        yield (
            "Every long id has only zeros after 15 digits, where a spreadsheet rounds them: "
            f"{listed(cut['id'], cut.height)}. {_WAY_OUT}"
        )


def _refuse_totals(file: Records, texts: Spool, timeline: Timeline) -> None:
    """A last line is one of totals if it is named so, and its id or its text is unlike a row's."""
    ids, last = file.lines["id"], file.lines.height - 1
    if last < 1 or ids[last].lower().rstrip(":s") not in _TOTALS:
        return
    is_odd = ids.head(last).str.contains("[0-9]").all()
    if keys := [file.roles.columns[key].key for key in file.roles.keys("text")]:
        cells = texts_at(texts, pl.Series([file.start + last]), keys).row(0)
        is_odd = is_odd or not any(map(str.isalpha, "".join(cell or "" for cell in cells)))
    if is_odd and timeline.lines("rows", ids.tail(1), columns=["id"]).is_empty():
        raise InputError(
            f"{file.place(last)}: {quoted(ids[last])} looks like a line of totals, not a row",
            "Remove the line. If it is a row, move it up.",
        )


def _holds_numbers(stored: Column | None) -> bool:
    return stored is not None and stored.integers + stored.floats > stored.filled / 2


def _dates(cells: pl.Series, stored: Column | None) -> pl.Series:
    """The dates in a column that otherwise holds numbers, or did until now."""
    was_numeric = _holds_numbers(stored)
    step = len(cells) // _SAMPLED_CELLS + 1 if cells.count() > _FEW_CELLS else 1
    sample = cells.gather_every(step) if step > 1 else cells
    is_suspect = sample.cast(pl.Float64, strict=False).count() or (
        step > 1 and sample.str.contains(DATE).any()  # the rest may have numbers
    )
    if not (was_numeric or is_suspect):
        return cells.clear()
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.count() == cells.count():
        return cells.clear()
    others = cells.filter(numbers.is_null()).drop_nulls()
    is_date = others.str.contains(DATE)
    if was_numeric or (numbers % 1 != 0).any():
        is_date |= others.str.contains(WHOLE_DATE)
    dates = others.filter(is_date)
    only_those = len(others) - len(dates) <= cells.count() / 10
    return dates if only_those and (was_numeric or numbers.count()) else dates.clear()
