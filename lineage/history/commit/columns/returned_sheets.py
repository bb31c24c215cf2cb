"""Read a sheet that `assign` handed out as its annotator's answers to the rows behind its tickets.

Only the tickets and the answers are taken from the file. The texts are those that were handed out,
so nothing that a spreadsheet or a tool does to them can reach the store.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from lineage.errors import Flag, InputError, UsageError, advice, listed, quoted
from lineage.formats.columns.claims import its_columns
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions, column_options, names
from lineage.formats.records.reading import Records
from lineage.formats.tables.layout import ANSWER_KIND
from lineage.formats.tables.table import Table
from lineage.formats.tables.usual_names import DETAILS, EXPORTED_ID, SURE_LABELS
from lineage.history.commit.settings import CommitSettings
from lineage.history.read.timeline import Timeline
from lineage.history.records.batches import TICKET_OF_LINE, TICKET_PATTERN, Batch, named_in
from lineage.model.batches import ASSIGNED_UNDER, ASSIGNEE, IS_GOLD, SHEET, SHOWN_FIRST
from lineage.model.columns import LINE, Column, column_key
from lineage.model.kinds.preference import ANSWERS, other_sides
from lineage.model.origin import Origin

_CARRIED = (SHEET, SHOWN_FIRST, IS_GOLD, ASSIGNEE, ASSIGNED_UNDER)
_SEARCHED_LINES, _SEARCHED_BYTES = 100, 65_536
_SAVED_AS = (".csv", ".tsv", ".txt")
_ANY_BYTES = "iso8859-1"
# No column's key has a space.
_TICKET = "the ticket"


def without_instructions(
    inputs: Sequence[Any], batches: Sequence[Batch]
) -> tuple[list[Any], list[str]]:
    """The inputs but for what `assign` wrote beside its sheets, which `batch1/*` names too.

    Such a file is known by its name, and by its bytes or its batch's folder. Also gives notes.
    """

    def came_with_sheets(data: Any) -> bool:
        return isinstance(data, Source) and any(
            data.path.resolve().parent.name == batch.name or data.sha256() == file["sha256"]
            for batch in batches
            for file in batch.record.body.get("beside", ())
            if file["name"] == data.path.name
        )

    left_out = [data for data in inputs if came_with_sheets(data)]
    if not (kept := [data for data in inputs if not any(data is each for each in left_out)]):
        raise InputError(
            f"{left_out[0].name} came with a batch's sheets, and holds no answers",
            "Commit the sheets themselves.",
        )
    return kept, [f"Left out {data.name}, which came with the sheets." for data in left_out]


def settle_encoding(data: Any, options: ReadOptions) -> None:
    """Spreadsheets save CSV in local encodings. A sheet's texts are not read, so any will do."""
    if not isinstance(data, Source) or options.get("encoding") or data.suffix not in _SAVED_AS:
        return
    with data.bytes() as stream:
        start = stream.read(_SEARCHED_BYTES)
        if not re.search(TICKET_PATTERN.strip("^$").encode(), start.replace(b"\0", b"")):
            return
        try:
            (start + stream.read()).decode()
        except UnicodeDecodeError:
            is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            data.encoding = "utf-16" if is_wide else _ANY_BYTES


def as_returned(
    table: Table, source: Source | None, options: ReadOptions, batches: Sequence[Batch]
) -> tuple[Table, ReadOptions]:
    """A returned sheet with its rows' ids and texts, and the options that read it so."""
    if not batches or (key := _ticket_column(table, batches)) is None:
        return table, options
    cells = pl.concat(table.batches(), how="diagonal").with_columns(pl.col(key).str.strip_chars())
    codes = set(cells[key].str.extract(TICKET_PATTERN).drop_nulls())
    own = named_in(batches, codes)
    if not own:
        raise _unknown_batch(table)
    if len(tasks := {batch.task.name for batch in own}) > 1:
        raise InputError(
            f"{table.name} has sheets of several tasks: {listed(sorted(tasks))}",
            "Commit each sheet as a file of its own.",
        )
    task = own[0].task.name
    texts = {c.key: c for batch in own for c in batch.commit.body.columns if c.role == "text"}
    handed = pl.concat((_handed(batch, codes) for batch in own), how="diagonal")
    read = _reading(table, options, key, task, own[0], texts)
    answers = [column_key(name) for name in names(read.get("label"))]
    _refuse_strays(table, cells, key, answers, handed)
    _refuse_shifted(table, cells, key, texts, handed)
    if source and source.encoding == _ANY_BYTES and not options.get("encoding"):
        written = [*answers, *map(column_key, names(read.get("reason_column")))]
        _refuse_unreadable(table, cells.select(LINE, *written), own[0].task.labels)

    def lines() -> Iterator[pl.DataFrame]:
        for batch in table.batches():
            tickets = batch[key].str.strip_chars().alias(_TICKET)
            given = batch.drop(key, *handed.columns, strict=False).with_columns(tickets)
            yield given.join(handed, on=_TICKET, maintain_order="left").drop(_TICKET)

    columns = {EXPORTED_ID: table.columns[key]} | {k: c.name for k, c in texts.items()}
    columns |= {k: name for k, name in table.columns.items() if k != key and k not in columns}
    returned = replace(
        table,
        columns=columns,
        batches=lines,
        origin=None,
        structured=table.structured - texts.keys() | {k for k, c in texts.items() if c.structured},
        strings=table.strings - texts.keys(),
        carried=_CARRIED,
        warnings=(*table.warnings, *_on_lone_remarks(table, cells, answers, read)),
        # The batch says whose the answers are, so a reader's guess at that would be untrue.
        notes=tuple(note for note in table.notes if Flag("--annotator") not in note),
    )
    return returned, read


def _ticket_column(table: Table, batches: Sequence[Batch]) -> str | None:
    """The column of tickets, under whatever name. A tool may have put its own numbers in `id`."""
    top = next(table.batches(), pl.DataFrame()).head(_SEARCHED_LINES)
    for key in sorted(table.columns, key=lambda key: key != EXPORTED_ID) if top.height else ():
        if top[key].str.strip_chars().str.contains(TICKET_PATTERN).any():
            return key
    export = (origin := Origin.read(table.origin)) and origin.export
    if export and any(code.startswith(export) for batch in batches for code in batch.sheets):
        raise InputError(
            f"{table.name} was handed out by `assign`, but has lost its ids",
            "Copy the column id back from a blank sheet, or ask for the file again.",
        )
    return None


def _handed(batch: Batch, codes: set[str]) -> pl.DataFrame:
    """For each ticket of these sheets, its row's id and texts and the `_CARRIED` columns."""
    lines = batch.lines.filter(pl.col("sheet").is_in(list(codes)))
    keys = [column.key for column in batch.commit.body.columns if column.role == "text"]
    texts = Timeline(batch.commit.line).cells("texts", lines["id"].unique(), keys)
    facts = lines.select(
        "id",
        TICKET_OF_LINE.alias(_TICKET),
        pl.col("sheet").alias(SHEET),
        pl.col("shown_first").alias(SHOWN_FIRST),
        pl.when("gold").then(pl.lit("gold")).alias(IS_GOLD),
        pl.col("sheet").replace(batch.sheets).alias(ASSIGNEE),
        pl.lit(batch.record.body["guideline"], pl.String).alias(ASSIGNED_UNDER),
    )
    return facts.join(texts, on="id", how="left").rename({"id": EXPORTED_ID})


def _reading(
    table: Table, options: ReadOptions, key: str, task: str, batch: Batch, texts: dict[str, Column]
) -> ReadOptions:
    read = options.copy()
    read |= {"id": (), "text": list(texts), "task": task}
    stored = {column.key for column in batch.commit.body.columns}
    others = [other for other in table.columns if other not in (key, EXPORTED_ID, *texts)]
    if table.layout:
        shown = {"text", *table.layout.texts} - table.layout.questions.keys()
        read["ignore"] = [*names(options.get("ignore")), *(k for k in others if k in shown)]
        return read
    if not options.get("label"):
        answers = [k for k in (column_key(task), *SURE_LABELS) if k in others]
        if not answers:
            raise InputError(
                f"{table.name} has lost its column {quoted(task)}",
                advice(
                    "{columns} Name the one with the answers with {--label}.",
                    columns=its_columns(table),
                ),
            )
        read["label"] = answers[0]
    reasons = [k for k in DETAILS["reason"] if k in others and k not in {*stored, column_key(task)}]
    read["reason_column"] = options.get("reason_column") or next(iter(reasons), None)
    named = set(map(column_key, column_options(read)))
    read["ignore"] = [*names(options.get("ignore")), *(k for k in others if k not in named)]
    return read


def _refuse_strays(
    table: Table, cells: pl.DataFrame, key: str, answers: list[str], handed: pl.DataFrame
) -> None:
    """A line without a ticket may be somebody's remark, but an answer must not be lost."""
    strays = cells.filter(~pl.col(key).is_in(handed[_TICKET].implode()).fill_null(False))
    if answers:
        strays = strays.filter(pl.any_horizontal(pl.col(answers).is_not_null()))
    if strays.height:
        raise InputError(
            f"{table.place(strays[LINE][0])}: the id {quoted(strays[key][0] or '')} was not handed "
            "out, as the file's others were",
            "Put back an id that was changed, or commit that line in a file of its own.",
        )


def _on_lone_remarks(
    table: Table, cells: pl.DataFrame, answers: list[str], read: ReadOptions
) -> Iterator[str]:
    """A reason is stored with its answer. One without is often a question for the lead."""
    for reason in map(column_key, names(read.get("reason_column"))) if answers else ():
        lone = cells.filter(pl.all_horizontal(pl.col(answers).is_null())).drop_nulls(reason)
        if lone.height:
            yield (
                f"{table.place(lone[LINE][0])}: a remark without an answer is not stored: "
                f"{listed(lone[reason], lone.height)}."
            )


def _refuse_shifted(
    table: Table, cells: pl.DataFrame, key: str, texts: dict[str, Column], handed: pl.DataFrame
) -> None:
    """To sort only some of a sheet's columns parts the answers from their tickets."""
    for text in (each for each in texts if each in cells.columns and each not in ANSWERS):
        shown = cells.select(LINE, pl.col(key).alias(_TICKET), pl.col(text).alias("the cell"))
        moved = shown.join(handed, on=_TICKET, maintain_order="left").filter(
            pl.col("the cell").str.strip_chars() != pl.col(text).str.strip_chars(),
            pl.col("the cell").is_in(handed[text].implode()),
        )
        if moved.height > 1:
            raise InputError(
                f"{table.place(moved[LINE][0])}: the text is that of another id, so it is unknown "
                "which rows the answers are about",
                "The sheet may have been sorted without its column id. Undo that, and save it.",
            )


def _refuse_unreadable(table: Table, cells: pl.DataFrame, labels: Sequence[str]) -> None:
    """In an unknown encoding, only ASCII and the declared labels are surely read right."""
    cell = pl.exclude(LINE)
    doubtful = cells.filter(
        pl.any_horizontal(False, cell.str.contains(r"[^\x00-\x7f]") & ~cell.is_in(list(labels)))
    )
    if doubtful.height:
        raise InputError(
            f"{table.place(doubtful[LINE][0])}: the text is not UTF-8",
            advice(
                "Save the sheet as a workbook, or pass {--encoding} with its own, such as cp1252."
            ),
        )


def _unknown_batch(table: Table) -> InputError:
    return InputError(
        f"{table.name} is a sheet of a batch that is not known here",
        "Commit it to the store that handed it out, or pull from there first.",
    )


def credit_answers(files: Sequence[Records], settings: CommitSettings) -> None:
    """Give each returned line its annotator and guideline, and its label the store's sides."""
    for file in files:
        if not file.is_returned:
            if file.lines["id"].head(1).str.contains(TICKET_PATTERN).any():
                raise _unknown_batch(file.table)
            continue
        if settings.snapshot:
            raise UsageError(
                f"{file.table.name} is a sheet of a batch", advice("Leave out {--snapshot}.")
            )
        user, by_person = pl.col("annotator"), pl.col(ANSWER_KIND).is_null()
        # Where several users of a tool have answered one sheet, the tool knows better who they are.
        is_alone = user.filter(by_person).drop_nulls().n_unique().over(SHEET) <= 1
        is_theirs = by_person & is_alone & ("=" not in (settings.annotator or ""))
        guideline = pl.lit(settings.guideline, pl.String).fill_null(pl.col(ASSIGNED_UNDER))
        credited = file.lines.with_columns(**file.carried).select(
            pl.when(is_theirs).then(ASSIGNEE).otherwise(user).alias("annotator"),
            pl.col("guideline").fill_null(guideline),
        )
        file.lines = file.lines.with_columns(credited)
        is_swapped = file.carried[SHOWN_FIRST].eq_missing("b")
        for key, cells in file.labels.items() if is_swapped.any() else ():
            file.labels[key] = other_sides(cells, is_swapped)
