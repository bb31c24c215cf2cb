"""Read a file's gathered columns as one task's labels or votes."""

import polars as pl

from lineage.errors import InputError, advice, quoted
from lineage.formats.columns.gathered import Gathered, as_cells, published_labels
from lineage.formats.columns.known import Known
from lineage.formats.columns.roles import Roles
from lineage.formats.tables.cells import trimmed
from lineage.formats.tables.table import Table
from lineage.model.batches import SHOWN_FIRST
from lineage.model.columns import LINE, Task
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.preference import other_sides


def gather(
    table: Table, roles: Roles, known: Known, cells: pl.DataFrame, separator: str | None
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """`cells`, in which the first gathered column stands for all; and their `VOTES`, if any."""
    _refuse_lists_of_names(table, roles, cells)
    found, votes, classes = roles.gathered, None, list[str]()
    voted = [cells[key] for key in roles.vote_columns]
    if found is not None:
        given = cells.select(LINE, *(trimmed(cells[key]).alias(key) for key in found.columns))
        task = known.tasks.get(roles.columns[found.keys[0]].key, Task(open_kind=True))
        swaps = _swaps(cells, (task.kind, table.kinds.get(roles.published or "")))
        if found.has_votes:
            votes, classes = found.votes(table, given, separator), found.classes(table)
            votes = votes.with_columns(other_sides(votes["cell"], swaps[votes["index"]]))
            voted = [votes["cell"]]
            joined = pl.concat_str(pl.col(found.columns).fill_null(""), separator="|")
            first = given.select(joined).to_series()
        else:
            first = other_sides(_labels(table, found, given, task), swaps)
        cells = cells.with_columns(first.alias(found.keys[0]))
    if key := roles.published:
        cells = cells.with_columns(published_labels(cells[key], pl.concat(voted), classes))
    return cells, votes


def _swaps(cells: pl.DataFrame, kinds: tuple[str | None, ...]) -> pl.Series:
    """The lines whose two answers have changed sides, if a task of these kinds names a side."""
    if "preference" in kinds and SHOWN_FIRST in cells.columns:
        return cells[SHOWN_FIRST] == "b"
    return pl.repeat(False, cells.height, eager=True)


def _labels(table: Table, found: Gathered, cells: pl.DataFrame, task: Task) -> pl.Series:
    """A first file is one of classes if each line has one mark. After it, the task's kind holds."""
    marked = found.marked(table, cells)
    sizes = marked.list.len()
    if kind_of(task).is_set or (task.open_kind and not (sizes == 1).all()):
        return as_cells(marked)
    if len(several := (sizes > 1).arg_true()):
        raise InputError(
            f"{table.place(cells[LINE][several[0]])} marks several classes, and the task "
            f"{quoted(task.name)} takes one",
            advice("Correct the line", ", or record sets under a new task with {--task} NAME."),
        )
    return marked.list.first()


def _refuse_lists_of_names(table: Table, roles: Roles, cells: pl.DataFrame) -> None:
    key = roles.details.get("annotator")
    if key and not table.layout and (lists := cells[key].str.contains(r"""^\[["'0-9]""")).any():
        raise InputError(
            f"{table.place(cells[LINE].filter(lists)[0])}: {quoted(table.columns[key] or key)} "
            "lists several annotators, and no column is known to list their votes",
            advice("Name that column with {--votes}", ", or keep this one with {--attribute}."),
        )
