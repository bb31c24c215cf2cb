"""Try a commit, and show how its file was read even where the commit is refused."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from lineage.errors import (
    ConflictError,
    InputError,
    LineageError,
    LockedError,
    NotFoundError,
    UsageError,
)
from lineage.formats.columns.assigning import assign_roles
from lineage.formats.columns.known import Known
from lineage.formats.columns.roles import Roles
from lineage.formats.records.reading import open_file
from lineage.formats.tables.table import Table
from lineage.history.commit.columns.contents import DatasetContents
from lineage.history.commit.committing import Committing, columns_by_role
from lineage.history.read.timeline import Timeline
from lineage.model.columns import Task
from lineage.model.results import CommitResult
from lineage.store.transaction import Transaction

_ROWS, _CHARACTERS = 5, 200
# What another option, or another file, may mend.
REFUSALS = (InputError, UsageError, NotFoundError, ConflictError, LockedError)


@dataclass(frozen=True)
class FirstRows:
    """The start of a file, with long cells cut. `roles` are as a `FileReading`'s `columns`."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str | None, ...], ...]
    roles: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Trial:
    """There is a `result` or a `refusal`. A file that cannot be opened has no `first_rows`.

    `tasks` are those that the file fills. `parent` is the commit that it was tried on.
    """

    author: str
    parent: str | None
    first_rows: FirstRows | None
    tasks: tuple[Task, ...]
    result: CommitResult | None
    refusal: LineageError | None


def try_commit(transaction: Transaction, committing: Committing) -> Trial:
    """`transaction` is a dry run's, and `committing` has one file."""
    catalog, result, refusal = transaction.catalog, None, None
    try:
        result = committing(transaction)
    except REFUSALS as error:
        refusal = error
    first_rows, tasks = None, committing.tasks_filled()
    with suppress(*REFUSALS):
        known, options = committing.known, committing.options
        table, _ = open_file(committing.inputs[0], options, known)
        names = tuple(name or key for key, name in table.columns.items())
        first_rows = FirstRows(names, (), {})
        first_rows = replace(first_rows, rows=_start_of(table))
        if result:
            roles = result.read[0].columns
        else:
            roles_with = partial(
                assign_roles, table, options, of_votes=committing.settings.gives_votes
            )
            try:
                found = roles_with(
                    replace(known, contents=DatasetContents(Timeline.of(catalog), []))
                )
            except REFUSALS:
                found = roles_with(known)  # by their names alone
            roles, tasks = columns_by_role(table, found), tasks or _tasks_of(found, known)
        first_rows = replace(first_rows, roles=roles)
    parent = next((commit.id for commit in catalog.commits[-1:]), None)
    return Trial(transaction.stamp.author, parent, first_rows, tasks, result, refusal)


def _start_of(table: Table) -> tuple[tuple[str | None, ...], ...]:
    for batch in (batch for batch in table.batches() if batch.height):
        rows = batch.head(_ROWS).select(list(table.columns)).rows()
        return tuple(tuple(map(_cut, row)) for row in rows)
    return ()


def _cut(cell: str | None) -> str | None:
    return f"{cell[:_CHARACTERS]}…" if cell and len(cell) > _CHARACTERS else cell


def _tasks_of(roles: Roles, known: Known) -> tuple[Task, ...]:
    names = {c.key: c.name for c in roles.columns.values() if c.role == "label"}
    return tuple(known.tasks.get(key) or Task(name, open_kind=True) for key, name in names.items())
