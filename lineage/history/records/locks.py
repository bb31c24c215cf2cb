"""Locks, which keep the rows of a split from changing unnoticed."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from lineage.errors import NotFoundError, UsageError, listed, quoted
from lineage.history.read.timeline import Timeline
from lineage.model.columns import column_key, keys_of
from lineage.model.display import Result
from lineage.model.record_kinds import LOCK, LockBody
from lineage.model.records import Record
from lineage.store.catalog import Catalog
from lineage.store.transaction import Transaction

_SPLIT_COLUMNS = ("split", "fold")


@dataclass(frozen=True)
class Lock(Result):
    """It holds the rows whose attribute `column` is `value`."""

    column: str
    value: str
    time: datetime
    author: str
    message: str | None


def listing(catalog: Catalog) -> list[Lock]:
    return [record.shown_as(Lock) for record in in_force(catalog)]


def in_force(catalog: Catalog) -> list[Record[LockBody]]:
    latest = {(r.body["column"], r.body["value"]): r for r in catalog.records(LOCK)}
    return [record for _, record in sorted(latest.items()) if record.body["locked"]]


def lock(transaction: Transaction, value: str, column: str | None) -> Lock:
    key = _column_holding(transaction.catalog, value, column)
    for held in listing(transaction.catalog):
        if (held.column, held.value) == (key, value):
            return held
    return _publish(transaction, key, value, locked=True)


def unlock(transaction: Transaction, value: str, column: str | None) -> Lock:
    transaction.catalog.require_store()
    held = [each.column for each in listing(transaction.catalog) if each.value == value]
    held = [key for key in held if column is None or key == column_key(column)]
    if not held:
        raise NotFoundError(f"{quoted(value)} is not locked", "`lineage lock` lists the locks.")
    return _publish(transaction, _only(held, value), value, locked=False)


def _column_holding(catalog: Catalog, value: str, column: str | None) -> str:
    head = catalog.resolve("HEAD")
    attributes = keys_of(head.body.columns, "attribute")
    wanted = _SPLIT_COLUMNS if column is None else (column_key(column),)
    keys = [key for key in wanted if key in attributes]
    if not keys:
        raise NotFoundError(
            f"{head.version} has no attribute {' or '.join(map(quoted, wanted))}",
            "`lineage split` makes one; --column names one of your own.",
        )
    timeline = Timeline.at(catalog, head)
    cells = timeline.cells("attributes", timeline.rows()["id"], keys)
    holding = [key for key in keys if value in cells[key]]
    if not holding:
        values = pl.concat(cells[key] for key in keys).drop_nulls().unique().sort()
        raise NotFoundError(
            f"no row's {' or '.join(keys)} is {quoted(value)}",
            f"The values are {listed(values, len(values), most=10)}.",
        )
    return _only(holding, value)


def _only(columns: list[str], value: str) -> str:
    if len(columns) > 1:
        raise UsageError(f"{listed(columns)} both have {quoted(value)}", "Say which with --column.")
    return columns[0]


def _publish(transaction: Transaction, column: str, value: str, locked: bool) -> Lock:
    at = transaction.catalog.resolve("HEAD").id
    body = {"column": column, "value": value, "locked": locked, "at": at}
    return transaction.add(LOCK, body).shown_as(Lock)
