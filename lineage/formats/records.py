"""A file as the records that it states: ids, texts, attributes, and labels with who gave them."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import polars as pl

from lineage.errors import InputError, listed, quoted
from lineage.formats.ahead import read_ahead
from lineage.formats.doubts import doubts, error_cells, error_warnings
from lineage.formats.layout import ANSWER_KIND
from lineage.formats.options import ReadOptions, names
from lineage.formats.readers import open_answers
from lineage.formats.roles import Known, Roles, assign_roles
from lineage.formats.spool import Spool
from lineage.formats.table import Table
from lineage.formats.times import parse_times
from lineage.model import progress
from lineage.model.columns import LINE, column_key
from lineage.model.frames import are_distinct
from lineage.model.hashing import is_no_text, text_hashes
from lineage.model.records import SourceFile


@dataclass
class Records:
    """One line a record in `lines`, `attributes` and `labels`, which are aligned.

    `lines` has `LINE`, id (null in a file without ids), text_hash, annotator, guideline, reason,
    labelled_at, tool_id (set where `id` is only a tool's) and `ANSWER_KIND`. `attributes` has the
    store's keys and `labels` the file's. Texts are in the spool, from the index `start`.
    """

    table: Table
    roles: Roles
    source: SourceFile
    of_votes: bool
    lines: pl.DataFrame
    attributes: dict[str, pl.Series]
    labels: dict[str, pl.Series]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    start: int = 0

    @property
    def has_own_ids(self) -> bool:
        return bool(self.roles.id) and not self.roles.has_tool_ids

    def place(self, index: int) -> str:
        return self.table.place(self.lines[LINE][index])

    def ignore(self, key: str) -> None:
        """Leave out an attribute column."""
        del self.attributes[self.roles.columns.pop(key).key]
        self.roles.ignored.append(key)


def read_records(
    data: Any, options: ReadOptions, known: Known, texts: Spool, of_votes: bool = False
) -> Records:
    table, source = open_answers(data, options, [column.key for column in known.columns])
    roles = assign_roles(table, options, known, of_votes)
    if not roles.id and not roles.keys("text"):
        raise InputError(
            f"{table.name} has neither an id column nor a text column",
            f"Its columns are {listed(table.columns.values(), most=20)}. "
            "Name them with --id and --text.",
        )
    start = texts.height
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(source.sha256) if source else None
        cells, hashes, errors = _read(table, roles, texts)
    name = PurePath(table.name).name
    records = Records(
        table,
        roles,
        SourceFile(name, digest.result() if digest else None, cells.height),
        of_votes or "annotator" in roles.details or bool(roles.vote_columns or table.layout),
        _lines(table, roles, cells, hashes, options.get("day_first")),
        {roles.columns[key].key: cells[key] for key in roles.keys("attribute")},
        {key: trimmed(cells[key]) for key in roles.keys("label")},
        list(table.notes),
        [*table.warnings, *error_warnings(table, errors)],
        start,
    )
    if not options.get("id"):
        _refuse_shared_ids(records, cells)
    records.warnings += doubts(records, known, options)
    _drop_what_is_no_attribute(records, known, names(options.get("attribute")))
    return records


def trimmed(cells: pl.Series) -> pl.Series:
    cell = pl.col("cell").str.strip_chars()
    if cells.str.contains("\r", literal=True).any():
        cell = cell.str.replace_all("\r+\n", "\n")
    return cells.to_frame("cell").select(pl.when(cell != "").then(cell)).to_series()


def joined_ids(cells: pl.DataFrame, keys: Sequence[str]) -> pl.Series:
    """Several id columns are joined by `|`, escaped so that different ids never meet."""
    if len(keys) == 1:
        return trimmed(cells[keys[0]]).alias("id")
    parts = pl.DataFrame({key: trimmed(cells[key]) for key in keys})
    escaped = (pl.col(key).str.replace_all(r"[\\|]", r"\${0}").fill_null("") for key in keys)
    any_given = pl.any_horizontal(pl.all().is_not_null())
    return parts.select(id=pl.when(any_given).then(pl.concat_str(escaped, separator="|")))["id"]


def _read(
    table: Table, roles: Roles, texts: Spool
) -> tuple[pl.DataFrame, pl.Series, list[pl.DataFrame]]:
    """Every column but the texts, which go to the spool; the texts' hashes; any `error_cells`."""
    text_keys = {key: roles.columns[key].key for key in roles.keys("text")}
    others = [key for key in table.columns if key not in text_keys and key not in roles.ignored]
    others += [ANSWER_KIND] if table.layout else []
    schema = {LINE: pl.Int64()} | dict.fromkeys(others, pl.String())
    kept, hashes = [pl.DataFrame(schema=schema)], [pl.Series("text_hash", dtype=pl.Binary)]
    errors, read = list[pl.DataFrame](), [key for key in table.columns if key not in roles.ignored]
    with progress.step(f"Reading {table.name}") as advance:
        for batch in read_ahead(table.batches()):
            kept.append(batch.select(list(schema)))
            text = batch.select(LINE, *(pl.col(key).alias(new) for key, new in text_keys.items()))
            texts.append(text)
            hashes.append(text_hashes(text, text_keys.values()))
            errors += error_cells(batch, read)
            advance(batch.height)
    return pl.concat(kept, rechunk=True), pl.concat(hashes, rechunk=True), errors


def _lines(
    table: Table, roles: Roles, cells: pl.DataFrame, hashes: pl.Series, day_first: bool | None
) -> pl.DataFrame:
    lines = cells.select(LINE).with_columns(
        hashes,
        *(
            pl.lit(None, pl.String).alias(name)
            for name in ("id", "annotator", "guideline", "reason", "tool_id", ANSWER_KIND)
        ),
        labelled_at=pl.lit(None, pl.Datetime("us")),
    )

    def refuse_first(bad: pl.Series, message: str, hint: str) -> None:
        if bad.any():
            raise InputError(f"{table.place(lines[LINE].filter(bad)[0])}: {message}", hint)

    if table.layout:
        lines = lines.with_columns(cells[ANSWER_KIND])
    if roles.id:
        lines = lines.with_columns(joined_ids(cells, roles.id))
        if table.layout and (tool_id := table.layout.tool_id) in cells.columns:
            # Rows that were added in the tool have no id but the tool's.
            lacks_own = pl.col("id").is_null() | roles.has_tool_ids
            lines = lines.with_columns(tool_id=pl.when(lacks_own).then(trimmed(cells[tool_id])))
            lines = lines.with_columns(pl.col("id").fill_null(pl.col("tool_id")))
        refuse_first(lines["id"].is_null(), "the id is empty", "Give every row an id.")
    else:
        hint = "Without an id column a row is known by its text. Remove it, or name ids with --id."
        refuse_first(is_no_text(hashes), "the text is empty", hint)
    for detail, key in roles.details.items():
        values = trimmed(cells[key])
        if detail == "time":
            lines = lines.with_columns(labelled_at=_times(table, key, values, lines, day_first))
        else:
            lines = lines.with_columns(values.alias(detail))
    return lines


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
                "Say which with --day-first or --month-first.",
            )
        raise InputError(
            f"{where(bad[0])} is not a time, or has day and month in another order than the rest",
            "Write times as 2025-03-31 14:05, or leave the column out with --ignore.",
        )
    return times


def _refuse_shared_ids(records: Records, cells: pl.DataFrame) -> None:
    """An id that was taken from a tool's data may be a document's, which many tasks share."""
    layout = records.table.layout
    if layout is None or not records.has_own_ids or layout.tool_id not in cells.columns:
        return
    lines = records.lines.select("id", "text_hash", LINE, task=cells[layout.tool_id])
    tasks = lines.filter(pl.col("task").is_first_distinct())
    if are_distinct(tasks["id"]):
        return
    texts = tasks.filter(pl.struct("id", "text_hash").is_first_distinct())
    if (shared := texts.filter(~pl.col("id").is_first_distinct())).height:
        name = records.table.columns[records.roles.id[0]]
        raise InputError(
            f"{records.table.place(shared[LINE][0])}: {quoted(name)} is "
            f"{quoted(shared['id'][0])} here and in an earlier task with another text",
            f"Say which columns make the id with --id, or pass --attribute {name} to have rows "
            "known by their text.",
        )


def _drop_what_is_no_attribute(records: Records, known: Known, asked: Iterable[str]) -> None:
    asked_keys = {column_key(name) for name in asked}
    header = records.table.columns
    for key in records.roles.keys("attribute"):
        column = records.roles.columns[key]
        cells = records.attributes[column.key]
        if key in asked_keys:
            continue
        if not header[key]:
            # Spreadsheets leave empty columns behind, and pandas writes its row numbers first.
            is_index = key == "column_1" and cells.str.contains("^[0-9]+$").all(ignore_nulls=False)
            if is_index or trimmed(cells).is_null().all():
                records.ignore(key)
        elif records.of_votes and known.with_role("text") and known.named(column.key) is None:
            records.ignore(key)
