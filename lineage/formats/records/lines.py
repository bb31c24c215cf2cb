"""Each record's id, and who labelled it, when and why."""

import polars as pl

from lineage.errors import InputError, advice, quoted
from lineage.formats.columns.roles import Roles
from lineage.formats.records.times import latest_time, parse_times
from lineage.formats.tables.cells import trimmed
from lineage.formats.tables.layout import ANSWER_KIND
from lineage.formats.tables.table import Table
from lineage.model.columns import LINE
from lineage.model.hashing import is_no_text

# No column's key has a space.
ID, TEXT_HASH = "joined id", "text hash"
DERIVED_ID_PATTERN = "^t[0-9a-f]{16}(-[0-9]+)?$"


def lines_of(
    table: Table, roles: Roles, cells: pl.DataFrame, day_first: bool | None, has_store: bool
) -> pl.DataFrame:
    """`cells` has `LINE`, `ID`, `TEXT_HASH` and the file's columns of details.

    With a store to find it in, a text among rows that are known by their texts needs no id.
    """
    lines = cells.select(LINE, text_hash=TEXT_HASH, id=ID).with_columns(
        *(
            pl.lit(None, pl.String).alias(name)
            for name in ("annotator", "guideline", "reason", "tool_id", ANSWER_KIND)
        ),
        labelled_at=pl.lit(None, pl.Datetime("us")),
    )

    def refuse_first(bad: pl.Series, message: str, hint: str) -> None:
        if bad.any():
            raise InputError(f"{table.place(lines[LINE].filter(bad)[0])}: {message}", hint)

    if table.layout:
        lines = lines.with_columns(cells[ANSWER_KIND])
    if roles.id:
        if table.layout and (tool_id := table.layout.tool_id) in cells.columns:
            # Rows that were added in the tool have no id but the tool's.
            lacks_own = pl.col("id").is_null() | roles.has_tool_ids
            lines = lines.with_columns(tool_id=pl.when(lacks_own).then(trimmed(cells[tool_id])))
            lines = lines.with_columns(pl.col("id").fill_null(pl.col("tool_id")))
        lacks_id = lines["id"].is_null()
        if has_store and 0 < lacks_id.sum() < len(lacks_id) and _are_derived(lines["id"]):
            lacks_id &= is_no_text(lines["text_hash"])
        refuse_first(lacks_id, "the id is empty", "Give every row an id.")
    else:
        hint = advice(
            "Without an id column a row is known by its text.",
            "Remove it, or name ids with {--id}.",
        )
        refuse_first(is_no_text(lines["text_hash"]), "the text is empty", hint)
    for detail, key in roles.details.items():
        values = trimmed(cells[key])
        if detail == "time":
            lines = lines.with_columns(labelled_at=_times(table, key, values, lines, day_first))
        else:
            lines = lines.with_columns(values.alias(detail))
    return lines


def _are_derived(ids: pl.Series) -> bool:
    return ids.str.contains(DERIVED_ID_PATTERN).all()


def _times(
    table: Table, key: str, cells: pl.Series, lines: pl.DataFrame, day_first: bool | None
) -> pl.Series:
    def where(cell: str) -> str:
        place = table.place(lines[LINE].filter(cells == cell)[0])
        return f"{place}: {quoted(cell)} in {quoted(table.columns[key])}"

    times = parse_times(cells, day_first)
    if len(bad := cells.filter(times.is_null()).drop_nulls()):
        if all(parse_times(bad[:1], order).count() for order in (True, False)):
            raise InputError(
                f"{where(bad[0])} may have the day or the month first",
                advice("Say which with {--day-first} or {--month-first}."),
            )
        is_date = any(parse_times(bad[:1], order).count() for order in (True, False))
        fault = "has day and month in another order than the rest" if is_date else "is not a time"
        raise InputError(
            f"{where(bad[0])} {fault}",
            advice("Write times as 2025-03-31 14:05, or leave the column out with {--ignore}."),
        )
    if len(late := (times > latest_time()).arg_true()):
        raise InputError(
            f"{where(cells[late[0]])} is read as {times[late[0]]:%Y-%m-%d}, which is in the "
            "future, and would outrank every vote until then",
            advice(
                "Correct it, writing times as 2025-03-31 14:05, or leave the column out with "
                "{--ignore}."
            ),
        )
    return times
