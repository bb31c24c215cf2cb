"""A file as the records that it states: ids, texts, attributes, and labels with who gave them."""

import shlex
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePath
from typing import Any

import polars as pl

from lineage.errors import InputError, advice, quoted
from lineage.formats.columns.assigning import assign_roles
from lineage.formats.columns.claims import its_columns
from lineage.formats.columns.known import Known
from lineage.formats.columns.known_paths import with_known_paths
from lineage.formats.columns.printed_chats import with_printed_chats
from lineage.formats.columns.roles import Roles
from lineage.formats.files import memory
from lineage.formats.files.source import Source
from lineage.formats.json.repeated_keys import stored_cells
from lineage.formats.json.values import require_shallow
from lineage.formats.options import ReadOptions, names
from lineage.formats.readers import open_answers
from lineage.formats.records.gaps import Gaps
from lineage.formats.records.gathering import gather
from lineage.formats.records.lines import ID, TEXT_HASH, lines_of
from lineage.formats.records.warnings import error_cells, error_warnings, table_warnings
from lineage.formats.tables.ahead import read_ahead
from lineage.formats.tables.cells import joined_ids, trimmed
from lineage.formats.tables.layout import ANSWER_KIND
from lineage.formats.tables.spool import Spool
from lineage.formats.tables.table import Table
from lineage.formats.tables.usual_names import ORIGIN
from lineage.model import progress
from lineage.model.batches import SHEET
from lineage.model.columns import LINE, column_key
from lineage.model.frames import are_distinct
from lineage.model.hashing import text_hashes
from lineage.model.records import SourceFile
from lineage.model.structured import string_cells, text_cells
from lineage.model.tagging import TOKEN_COLUMNS
from lineage.store import parquet

# Planning needs at least half as much again as what stays in memory of a file.
_BYTES_A_CELL, _UNWATCHED_BYTES = 16, 64_000_000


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
    # Whose vote each line is, once options and the store have had their say.
    voters: pl.Series | None = None
    # Where each line was exported from, if the file says.
    origins: pl.Series | None = None
    # The `VOTES` of its gathered columns.
    votes: pl.DataFrame | None = None
    carried: dict[str, pl.Series] = field(default_factory=dict)

    @property
    def is_returned(self) -> bool:
        """Whether it is a sheet of a batch."""
        return SHEET in self.carried

    @property
    def has_own_ids(self) -> bool:
        return bool(self.roles.id) and not self.roles.has_tool_ids

    def place(self, index: int) -> str:
        return self.table.place(self.lines[LINE][index])

    def ignore(self, key: str) -> None:
        """Leave out an attribute column."""
        del self.attributes[self.roles.columns.pop(key).key]
        self.roles.ignored.append(key)


def read_records(data: Any, options: ReadOptions, known: Known, texts: Spool) -> Records:
    table, source = open_file(data, options, known)
    roles = assign_roles(table, options, known)
    return records_of(table, source, roles, options, known, texts)


def open_file(data: Any, options: ReadOptions, known: Known) -> tuple[Table, Source | None]:
    own_columns = [column.key for column in known.columns]
    # A store that holds lists of tokens as they are goes on doing so.
    held = {*own_columns, *chain(*known.column_names.get("text:text", ()))}
    keeps_lists = not known.taggings and not held.isdisjoint(TOKEN_COLUMNS)
    table, source = open_answers(
        data, options, own_columns, None if keeps_lists else known.taggings
    )
    return with_known_paths(with_printed_chats(table, known), options, known), source


def holds_votes(table: Table, roles: Roles) -> bool:
    """Beside their texts, votes that are gathered into a line are those of a file of rows."""
    is_bare = roles.vote_keys and not roles.keys("text")
    has_voter = "annotator" in roles.details or SHEET in table.carried
    return has_voter or bool(roles.vote_columns or is_bare or table.layout)


def records_of(
    table: Table,
    source: Source | None,
    roles: Roles,
    options: ReadOptions,
    known: Known,
    texts: Spool,
    of_votes: bool = False,
    all_new: bool = False,
) -> Records:
    """`all_new` says that every row of the file is about to be stored."""
    if not table.columns:
        raise InputError(f"{table.name} has no rows")
    if not roles.id and not roles.keys("text"):
        raise InputError(
            f"{table.name} has neither an id column nor a text column",
            advice("{columns} Name them with {--id} and {--text}.", columns=its_columns(table)),
        )
    start = texts.height
    of_votes = of_votes or holds_votes(table, roles)
    is_line_a_row = "annotator" not in roles.details and not table.layout
    packs = all_new and is_line_a_row and bool(roles.id and roles.keys("text"))
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(source.sha256) if source else None
        cells, errors = _read(table, roles, texts, packs)
    cells, votes = gather(table, roles, known, cells, options.get("label_separator"))
    gaps = Gaps(table, roles, known, cells)
    gaps.settle_errors()
    gaps.settle_na(of_votes)
    gaps.settle_undecided()
    cells = gaps.cells
    count = cells[LINE].n_unique() if table.layout else cells.height
    name = PurePath(table.name).name
    records = Records(
        table,
        roles,
        SourceFile(name, digest.result() if digest else None, count),
        of_votes,
        lines_of(table, roles, cells, options.get("day_first"), known.contents is not None),
        {roles.columns[key].key: cells[key] for key in roles.keys("attribute")},
        {key: cells[key] for key in roles.keys("label")},
        [*table.notes, *roles.notes, *gaps.notes],
        [*table.warnings, *gaps.warnings, *error_warnings(table, errors)],
        start,
        votes=votes,
        carried={name: cells[name] for name in table.carried},
    )
    if ORIGIN in records.attributes:
        records.origins = trimmed(records.attributes[ORIGIN])
        records.ignore(ORIGIN)
    elif table.origin:
        records.origins = pl.repeat(table.origin, cells.height, eager=True)
    if not options.get("id"):
        _refuse_shared_ids(records, cells)
    records.warnings += table_warnings(table, roles, known, options)
    _drop_what_is_no_attribute(records, known, names(options.get("attribute")))
    return records


def _read(
    table: Table, roles: Roles, texts: Spool, packs: bool
) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """What `lines_of` needs, the trimmed labels and the attributes; and any `error_cells`.

    The texts go to the spool.
    """
    text_keys = {key: roles.columns[key].key for key in roles.keys("text")}
    others = [*roles.keys("attribute"), *roles.keys("label"), *roles.details.values()]
    others += [*table.carried, *(roles.gathered.columns if roles.gathered else ())]
    if layout := table.layout:
        others += [ANSWER_KIND, *(key for key in table.columns if key == layout.tool_id)]
        others = [key for key in others if key not in roles.ignored]
    schema = {LINE: pl.Int64(), TEXT_HASH: pl.Binary()} | dict.fromkeys([ID, *others], pl.String())
    kept = {name: [pl.Series(name, dtype=kind)] for name, kind in schema.items()}
    # Among labels and ids, `Gaps` settles them.
    errors, read = list[pl.DataFrame](), [*text_keys, *roles.keys("attribute")]
    held = 0.0
    with progress.step(f"Reading {table.name}") as advance:
        for batch in read_ahead(parquet.in_parts(table.batches())):
            batch = as_stored(batch, table, roles)
            errors += error_cells(batch, read) if read else ()
            text = batch.select(LINE, *(pl.col(key).alias(new) for key, new in text_keys.items()))
            ids = (
                joined_ids(batch, roles.id, roles.id_prefix)
                if roles.id
                else pl.lit(None, pl.String)
            )
            batch = batch.with_columns(
                ids.alias(ID),
                text_hashes(text, text_keys.values()).alias(TEXT_HASH),
                *(trimmed(batch[key]).alias(key) for key in roles.keys("label")),
            )
            if packs and not batch[ID].has_nulls() and text.estimated_size() >= parquet.LARGE_BYTES:
                texts.pack(batch[ID], text.drop(LINE))
            else:
                texts.append(text)
            for name, parts in kept.items():
                parts.append(batch[name])
                held += parts[-1].estimated_size() + _BYTES_A_CELL * batch.height
            if held > _UNWATCHED_BYTES and held / 2 > memory.free_bytes():
                raise memory.too_large(table.name)
            advance(batch.height)
    # One column at a time, so that they are never all there twice.
    return pl.DataFrame([pl.concat(kept.pop(name), rechunk=True) for name in schema]), errors


def as_stored(batch: pl.DataFrame, table: Table, roles: Roles) -> pl.DataFrame:
    """`batch` with JSON spelled as the store's columns hold it, so that equal values hash alike."""
    structured = {key for key, c in roles.columns.items() if c.structured and c.role != "label"}
    require_shallow(batch, sorted(structured - table.strings), table)
    return batch.with_columns(
        *(stored_cells(batch, key, table) for key in structured - table.strings),
        *(string_cells(batch[key]) for key in structured & table.strings),
        *(text_cells(batch[key]) for key in table.structured - structured),
    )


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
            advice(
                "Say which columns make the id with {--id}, or pass {--attribute} {name} to have "
                "rows known by their text.",
                name=shlex.quote(name),
            ),
        )


def _drop_what_is_no_attribute(records: Records, known: Known, asked: Iterable[str]) -> None:
    asked_keys = {column_key(name) for name in asked}
    header = records.table.columns
    for key in records.roles.keys("attribute"):
        column = records.roles.columns[key]
        cells = records.attributes[column.key]
        if key in asked_keys:
            continue
        if not (header[key] or records.roles.by_number):
            # Spreadsheets leave empty columns behind, and pandas writes its row numbers first.
            is_index = key == "column_1" and cells.str.contains("^[0-9]+$").all(ignore_nulls=False)
            if is_index or not cells.count() or trimmed(cells).is_null().all():
                records.ignore(key)
        elif records.of_votes and known.with_role("text") and known.named(column.key) is None:
            records.ignore(key)
