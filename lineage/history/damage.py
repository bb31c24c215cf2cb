"""What a trip through a spreadsheet does to ids and numbers, named before it is stored."""

from collections.abc import Iterator

import polars as pl

from lineage.errors import InputError, counted, listed, quoted
from lineage.formats.records import Records
from lineage.history.timeline import Timeline, reading_store
from lineage.model.columns import Column, keys_of

_ROUNDED = r"(^|\|)-?[0-9]([.,][0-9]+)?[eE]\+[0-9]{2,3}($|\|)"
_DAY_OF_MONTH = (
    r"(?i)^([0-9]{1,2}(\. ?|-| )\p{L}{3}\.?|\p{L}{3}[-. ] ?[0-9]{2}|[0-9]{1,2}月[0-9]{1,2}日)$"
)
_MONTH = r"(?i)jan|feb|mar|mrz|mär|apr|ma[yi]|ju[nl]|aug|sep|o[ck]t|nov|de[cz]|月"
_WHOLE_DATE = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4})( 0?0:00(:00)?)?$"
_SAMPLED_CELLS = 1000
_WAY_OUT = "Take them from the original file, and import that column into spreadsheets as text."
_id = pl.col("id")


def spreadsheet_damage(file: Records, timeline: Timeline) -> Iterator[str]:
    """Warnings. Ids that can no longer be told apart are an error."""
    if file.roles.id:
        _refuse_repeated_header(file)
        _refuse_second_header(file)
        _refuse_rounded(file)
    if file.has_own_ids:
        yield from _respelled_ids(file, timeline)
        yield from _total_row(file)
    stored = {column.key: column for column in timeline.head.columns}
    for key, column in file.roles.columns.items():
        if column.role != "text":
            cells = file.labels[key] if column.role == "label" else file.attributes[column.key]
            if len(dates := _turned_into_dates(cells, stored.get(column.key))):
                yield (
                    f"{counted(len(dates), 'cell')} in {quoted(file.table.columns[key])} look like "
                    f"numbers that a spreadsheet turned into dates, such as {quoted(dates[0])} "
                    f"({file.place((cells == dates[0]).arg_true()[0])}). {_WAY_OUT}"
                )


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
    is_sheet = file.table.name.lower().endswith((".xlsx", ".xlsm", ".xls", ".ods"))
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


def _respelled_ids(file: Records, timeline: Timeline) -> Iterator[str]:
    ids = file.lines.select("id")
    if ids["id"].gather_every(ids.height // _SAMPLED_CELLS + 1).str.contains("^[0-9]").not_().all():
        return
    pointed = ids.filter(_id.str.ends_with(".0")).filter(_id.str.contains(r"^[0-9]+\.0$"))
    long = ids.filter(_id.str.len_bytes() > 16).filter(_id.str.contains("^[0-9]+$"))
    cut = long.filter(_id.str.contains("^[0-9]{15}0+$"))
    changed = _changed_from_stored(ids, pl.concat([pointed, cut]), timeline)
    if changed.height:
        new, old = changed.row(0)
        place = file.place((ids["id"] == new).arg_true()[0])
        message = (
            f"{place}: the id {quoted(new)} is not in the store, but {quoted(old)} is; "
            f"a spreadsheet may have changed {counted(changed['id'].n_unique(), 'id')} so"
        )
        has_texts = keys_of(timeline.head.columns, "text") and not file.roles.keys("text")
        if has_texts or new in cut["id"]:
            raise InputError(message, _WAY_OUT)
        yield f"{message}. They are read as new rows. {_WAY_OUT}"
    elif pointed.height == ids.height and timeline.rows(pointed["id"].head(1)).is_empty():
        yield (
            f"The ids end in .0, as whole numbers do once they were read as fractions, "
            f"and are kept so: {listed(pointed['id'], pointed.height)}."
        )
    elif cut.height == long.height and cut["id"].n_unique() > 1:
        yield (
            "Every long id has only zeros after 15 digits, where a spreadsheet rounds them: "
            f"{listed(cut['id'], cut.height)}. {_WAY_OUT}"
        )


def _changed_from_stored(
    ids: pl.DataFrame, suspects: pl.DataFrame, timeline: Timeline
) -> pl.DataFrame:
    """The file's new ids that are, as a spreadsheet's numbers, stored ones that the file lacks."""
    if not timeline.commits:
        return pl.DataFrame()
    bare = _id.str.strip_suffix(".0").str.strip_chars_start("0")
    number = bare.str.head(15) + ":" + bare.str.len_bytes().cast(pl.String)
    stored = timeline.scan("rows").select("id")
    if suspects.is_empty():
        stored = stored.filter(_id.str.starts_with("0") | _id.str.ends_with(".0"))
    is_number = _id.str.contains(r"^[0-9]+(\.0)?$")
    with reading_store():
        old = stored.collect().filter(is_number)
    if old.is_empty():
        return pl.DataFrame()
    old = old.join(ids, on="id", how="anti").select(old="id", number=number)
    # Long ids that share their first digits are alike only if one has been cut.
    new = ids.filter(is_number, (_id.str.len_bytes() <= 15) | _id.is_in(suspects["id"].implode()))
    pairs = new.with_columns(number=number).join(old, on="number", maintain_order="left")
    present = timeline.rows(pl.concat([pairs["id"], pairs["old"]]).unique())["id"].implode()
    return pairs.filter(~_id.is_in(present), pl.col("old").is_in(present)).select("id", "old")


def _total_row(file: Records) -> Iterator[str]:
    last = file.lines.height - 1
    if last > 0 and file.lines["id"][last].lower().rstrip(":s") in ("total", "grand total", "sum"):
        name = quoted(file.lines["id"][last])
        yield f"{file.place(last)}: {name} is read as a row. If it is a line of totals, remove it."


def _turned_into_dates(cells: pl.Series, stored: Column | None) -> pl.Series:
    """The dates in a column that otherwise holds numbers, or did until now."""

    def is_day(texts: pl.Series) -> pl.Series:
        return texts.str.contains(_DAY_OF_MONTH) & texts.str.contains(_MONTH)

    was_numeric = stored is not None and stored.integers + stored.floats > stored.filled / 2
    sample = cells.gather_every(len(cells) // _SAMPLED_CELLS + 1)
    if not (was_numeric or sample.cast(pl.Float64, strict=False).count() or is_day(sample).any()):
        return cells.clear()
    numbers = cells.cast(pl.Float64, strict=False)
    others = cells.filter(numbers.is_null()).drop_nulls()
    if others.is_empty():
        return others
    is_date = is_day(others)
    if was_numeric or (numbers % 1 != 0).any():
        is_date |= others.str.contains(_WHOLE_DATE)
    dates = others.filter(is_date)
    only_those = len(others) - len(dates) <= cells.count() / 10
    return dates if only_those and (was_numeric or numbers.count()) else dates.clear()
