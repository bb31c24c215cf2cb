"""A file, table or version as what a search needs of it: ids, texts and labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from lineage.errors import InputError, UsageError, listed, quoted
from lineage.formats.columns.assigning import assign_roles
from lineage.formats.columns.known import Known
from lineage.formats.columns.roles import Roles
from lineage.formats.options import ReadOptions, names
from lineage.formats.readers import open_table
from lineage.formats.tables.cells import joined_ids, trimmed
from lineage.formats.tables.table import Table
from lineage.formats.tables.usual_names import PAIRS
from lineage.leakage.inputs.file_choices import all_records, by_role, meeting, require_task
from lineage.leakage.inputs.hints import CORPUS, reworded, rewording
from lineage.leakage.inputs.normalizing import joined_text
from lineage.model.columns import LINE, column_key
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

UNTIDIED, CHOSEN = "untidied text", "is chosen"


@dataclass(frozen=True)
class Input:
    """A batch has `id`, `text` (never null), `label`, and an `extra_name` for each extra column.

    `UNTIDIED` has a lone text as it stands in the source, where trimming or CRLF made it differ.
    `columns` says which of the source's columns took each role.
    """

    name: str
    columns: dict[str, tuple[str, ...]]
    batches: Callable[[], Iterator[pl.DataFrame]]
    notes: tuple[str, ...] = ()


def extra_name(number: int) -> str:
    return f"extra {number}"


def file_input(
    data: Any,
    options: ReadOptions,
    known: Known,
    extras: Sequence[str],
    flag: str = "--",
    where: str | None = None,
) -> Input:
    """Without an id column a record's number is its id. `flag` begins the options' names.

    With `where` the file is one batch, in which `CHOSEN` tells the records that meet it.
    """
    with rewording(flag):
        table, _ = open_table(data, options)
        require_task(table, options, known)
        assigned = assign_roles(table, options, known)
    ids, texts, labels = _roles(table, assigned, options, flag)
    extra_keys = [_key_of(name, table.columns, table.name) for name in extras]

    def records() -> Iterator[pl.DataFrame]:
        with rewording(flag):
            if where is None:
                yield from table.batches()
            else:
                yield all_records(table)

    def batches() -> Iterator[pl.DataFrame]:
        done = 0
        for batch in records():
            numbers = pl.int_range(done + 1, done + 1 + batch.height, eager=True)
            row_ids = joined_ids(batch, ids) if ids else numbers.cast(pl.String)
            if flag == CORPUS:  # a corpus is not the user's to mend
                row_ids = row_ids.fill_null(f"{table.unit} " + batch[LINE].cast(pl.String))
            elif row_ids.has_nulls():
                line = batch[LINE].filter(row_ids.is_null())[0]
                raise InputError(f"{table.place(line)}: the id is empty", "Give every row an id.")
            chosen = [] if where is None else [meeting(batch, assigned, where).alias(CHOSEN)]
            yield _shaped(batch, row_ids, texts, labels, extra_keys).with_columns(chosen)
            done += batch.height

    columns = by_role(table, {"id": ids, "text": texts, "label": labels})
    notes = (reworded(note, flag) for note in table.notes)
    return Input(table.name, columns, batches, tuple(filter(None, notes)))


def version_input(
    name: str,
    catalog: Catalog,
    commit: Commit,
    options: ReadOptions,
    extras: Sequence[str],
    where: str | None = None,
) -> Input:
    from lineage.history.query.export import exported_columns, rows_of

    stored = {"id": "id"} | {column.key: column.name for column in commit.body.columns}

    def chosen(given: Any) -> list[str]:
        return [stored[_key_of(each, stored, name)] for each in given]

    columns = exported_columns(catalog, commit, options.get("task"))
    texts = chosen(names(options.get("text"))) or _in_usual_order(
        [c.name for c in columns if c.role == "text"]
    )
    labels = chosen(names(options.get("label"))) or [c.name for c in columns if c.role == "label"]
    labels, extra_names = labels[:1], chosen(extras)
    if not texts:
        raise InputError(f"{name} has no texts to compare", "Commit them, or name a file.")
    wanted = [c for c in commit.body.columns if c.name in (*texts, *labels, *extra_names)]

    def batches() -> Iterator[pl.DataFrame]:
        for batch in rows_of(catalog, commit, wanted, where, typed=False):
            yield _shaped(batch, batch["id"], texts, labels, extra_names)

    taken = {"id": ("id",), "text": tuple(texts), "label": tuple(labels)}
    return Input(name, {role: each for role, each in taken.items() if each}, batches)


def _roles(
    table: Table, roles: Roles, options: ReadOptions, flag: str
) -> tuple[list[str], list[str], list[str]]:
    if not roles.keys("text"):
        raise InputError(
            f"{table.name} has no column that is known to hold text",
            f"Its columns are {listed(table.columns.values(), most=20)}. "
            f"Name the one to compare with {flag}text.",
        )
    labels = roles.keys("label")
    if len(names(options.get("label"))) > 1:
        raise UsageError("labels are compared in one column", f"Give {flag}label once.")
    given = [column_key(name) for name in names(options.get("text"))]
    return roles.id, given or _in_usual_order(roles.keys("text")), labels[:1]


def _in_usual_order(texts: list[str]) -> list[str]:
    """A premise comes before its hypothesis, however a file orders its columns."""
    is_reversed = tuple(map(column_key, texts[::-1])) in PAIRS
    return texts[::-1] if is_reversed else texts


def _key_of(name: str, columns: dict[str, str], source: str) -> str:
    if column_key(name) not in columns:
        raise InputError(
            f"{source} has no column {quoted(name)}",
            f"Its columns are {listed(columns.values(), most=20)}.",
        )
    return column_key(name)


def _shaped(
    batch: pl.DataFrame, ids: pl.Series, texts: list[str], labels: list[str], extras: list[str]
) -> pl.DataFrame:
    nothing = pl.repeat(None, batch.height, dtype=pl.String, eager=True)
    text = joined_text(batch, texts)
    return pl.DataFrame(
        {
            "id": ids,
            "text": text,
            UNTIDIED: batch[texts[0]].zip_with(batch[texts[0]] != text, nothing)
            if len(texts) == 1
            else nothing,
            "label": trimmed(batch[labels[0]]) if labels else nothing,
            **{extra_name(number): batch[key] for number, key in enumerate(extras)},
        }
    )
