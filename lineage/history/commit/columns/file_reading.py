"""Reading the files of one commit, so that their order changes the role of no column."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, cast

from lineage.errors import InputError, UsageError, advice, quoted
from lineage.formats.columns.assigning import assign_roles
from lineage.formats.columns.claims import is_numbered, its_columns, key_of, no_column
from lineage.formats.columns.known import Known
from lineage.formats.columns.roles import Roles
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions, column_options, is_column_option, names
from lineage.formats.records.reading import Records, holds_votes, open_file, records_of
from lineage.formats.tables import header, usual_names
from lineage.formats.tables.spool import Spool
from lineage.formats.tables.table import Table
from lineage.history.commit.columns.answer_pairs import as_pairs
from lineage.history.commit.columns.answer_sides import Sides
from lineage.history.commit.columns.contents import DatasetContents
from lineage.history.commit.columns.returned_sheets import as_returned, settle_encoding
from lineage.history.commit.columns.structured_columns import mark_structured, remembered_types
from lineage.history.read.timeline import Timeline
from lineage.history.records.batches import Batch
from lineage.model.columns import Column, column_key


@dataclass
class _File:
    """`options` name only columns that this file has."""

    table: Table
    source: Source | None
    options: ReadOptions
    roles: Roles = field(default_factory=Roles)


def read_files(
    inputs: Sequence[Any],
    options: ReadOptions,
    known: Known,
    texts: Spool,
    of_votes: bool,
    all_new: bool,
    timeline: Timeline,
    batches: Sequence[Batch] = (),
) -> list[Records]:
    """Read a commit's files, after giving every column of every file its role."""
    for data in inputs if batches else ():
        settle_encoding(data, options)
    opened = [open_file(data, options, known) for data in inputs]
    tables = [table for table, _ in opened]
    files = [_File(table, source, _own_options(table, tables, options)) for table, source in opened]
    for file in files:
        file.table, file.options = as_returned(file.table, file.source, file.options, batches)
        file.table, file.options = as_pairs(file.table, file.options, known)
    by_name = _by_names_alone(files, known, of_votes) if len(files) > 1 else []
    known = replace(known, contents=DatasetContents(timeline, by_name))
    _assign(files, options, known, of_votes)
    mark_structured([(file.table, file.roles) for file in files], timeline)
    # A file of votes is read as if the files of rows had been committed before it.
    of_rows = [f.roles for f in files if not (of_votes or holds_votes(f.table, f.roles))]
    with_rows = _with(known, of_rows)
    preferences = [task.name for task in known.tasks.values() if task.kind == "preference"]
    read, sides = [], Sides(timeline, preferences)
    for file in files:
        seen = with_rows if of_votes or holds_votes(file.table, file.roles) else known
        table = sides.in_order(file.table, file.roles)
        given = (table, file.source, file.roles, file.options)
        read.append(records_of(*given, seen, texts, of_votes, all_new))
        _require_labels(read[-1])
    return read


def column_names(files: Sequence[Records]) -> dict[str, tuple[str, ...]]:
    """What the store is to remember of these files' columns."""
    each = [file.roles.remembered() for file in files]
    found = dict(sorted(pair for names in each for pair in names.items()))
    found |= remembered_types([(file.table, file.roles) for file in files])
    voters = dict.fromkeys(key for names in each for key in names.get("vote_columns", ()))
    return found | ({"vote_columns": tuple(voters)} if voters else {})


def columns_of(files: Sequence[Records]) -> list[Column]:
    """The store columns that the files fill."""
    columns: dict[str, Column] = {}
    for column in (column for file in files for column in file.roles.columns.values()):
        if columns.setdefault(column.key, column).role != column.role:
            raise InputError(f"the files give the column {quoted(column.name)} two roles")
    return list(columns.values())


def _own_options(table: Table, tables: Sequence[Table], options: ReadOptions) -> ReadOptions:
    """An option may name a column that only some of the files have."""
    own: dict[str, Any] = dict(options)
    for option in filter(is_column_option, options):
        wanted = names(own[option])
        had = [[name for name in wanted if key_of(each, name)] for each in tables]
        present = [name for name in wanted if key_of(table, name)]
        for name in (name for name in wanted if name not in present):
            # A part of an id, or half of a pair, is not the whole.
            is_part = option in ("id", "text") and present and wanted in had
            if is_part or not any(name in each for each in had):
                raise no_column(table, name)
        if len(present) < len(wanted):
            own[option] = present or None
    if any(is_numbered(table, key) for key in table.columns) and not column_options(options):
        batch = next(table.batches()).select(list(table.columns)).fill_null("")
        rows = list(islice(batch.iter_rows(), header.COMPARED_ROWS))
        raise InputError(
            f"{table.name} has no header, and no option says what its columns hold",
            advice("Name them by number, {how}.", how=header.numbered_options(rows)),
        )
    return cast(ReadOptions, own)


def _by_names_alone(
    files: Sequence[_File], known: Known, of_votes: bool
) -> list[tuple[Table, Roles]]:
    found = []
    for file in files:
        with suppress(InputError, UsageError):  # the cells may yet settle it
            found.append((file.table, assign_roles(file.table, file.options, known, of_votes)))
    return found


def _assign(files: Sequence[_File], options: ReadOptions, known: Known, of_votes: bool) -> None:
    """The files that say most plainly what they hold go first, and the others follow them."""
    if len(tasks := names(options.get("label"))) > 1 and not options.get("task"):
        lone = [names(file.options.get("label")) for file in files]
        earlier = {key for each in known.column_names.values() for keys in each for key in keys}
        apart = [name for name in tasks if [name] in lone and column_key(name) not in earlier]
        new = [Column(name, "label") for name in apart if not known.named(column_key(name))]
        known = replace(known, columns=[*known.columns, *new])
    for file in sorted(files, key=_plainest_first):
        file.roles = assign_roles(file.table, file.options, known, of_votes)
        _require_named_roles(file, options, known)
        known = _with(known, [file.roles])


def _plainest_first(file: _File) -> tuple[object, ...]:
    keys = sorted(file.table.columns)
    ranks = (
        min((usual_names.rank(key, tiers) for key in keys), default=0)
        for tiers in (usual_names.TEXTS, usual_names.LABELS)
    )
    named = len(column_options(file.options))
    return file.table.layout is not None, -named, *ranks, -len(keys), keys, file.table.name


def _with(known: Known, files: Sequence[Roles]) -> Known:
    """What the store would know once files with these roles were committed."""
    columns, earlier = {column.key: column for column in known.columns}, dict(known.column_names)
    for roles in files:
        for column in roles.columns.values():
            columns.setdefault(column.key, column)
        for target, keys in roles.remembered().items():
            earlier[target] = [keys, *earlier.get(target, ())]
    return replace(known, columns=list(columns.values()), column_names=earlier)


def _require_named_roles(file: _File, options: ReadOptions, known: Known) -> None:
    """A file that lacks what an option names may hold it in a column that nothing explains."""
    roles, kept = file.roles, set(map(column_key, column_options(file.options)))
    unexplained = [
        file.table.columns[key] or key
        for key in roles.keys("attribute")
        if key not in kept and known.named(roles.columns[key].key) is None
    ]
    filled = {
        "id": roles.id,
        "text": roles.keys("text"),
        "label": roles.keys("label"),
        "vote_columns": roles.keys("label"),
        "annotator_column": holds_votes(file.table, roles) or not roles.keys("label"),
    }
    for option, is_filled in filled.items():
        wanted = names(cast(Any, options).get(option))
        if wanted and unexplained and not is_filled:
            way_out = advice("Commit it by itself, or name its other columns with {--attribute}.")
            raise no_column(file.table, wanted[0], way_out)


def _require_labels(file: Records) -> None:
    if file.of_votes and not file.labels and file.table.layout is None:
        raise InputError(
            f"{file.table.name} has no label column, so it holds no votes or decisions",
            advice("{columns} Name one with {--label}.", columns=its_columns(file.table)),
        )
