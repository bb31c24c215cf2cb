"""Writing a settled commit's tables and record."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from itertools import groupby
from typing import cast

import polars as pl

from lineage.formats.tables.spool import Packed
from lineage.history.write.outcome import Outcome
from lineage.history.write.scrubbing import without_erased_cells
from lineage.model import progress
from lineage.model.record_kinds import COMMIT
from lineage.model.records import StoredFile
from lineage.model.tables import TableName
from lineage.store import parquet
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction

# Twice the threads that compress, because each also waits for the disk.
_PARTS_AT_ONCE = 4
_MOST_LINES = 524_288


def save(transaction: Transaction, outcome: Outcome) -> Commit:
    """Write the tables. The commit is not published; a dry run writes nothing at all."""

    def write(table: TableName, part: pl.DataFrame | Packed) -> StoredFile:
        if isinstance(part, Packed):
            return transaction.write_file(table, ".parquet", part.data())
        part = without_erased_cells(part, table, transaction.catalog.erased_ids)
        return transaction.write_table(table, part)

    writes: list[Future[StoredFile]] = []
    if not transaction.dry_run:
        with progress.step("Writing") as advance, ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
            for table, part in _parts(outcome):
                if len(writes) > _PARTS_AT_ONCE:
                    writes[-1 - _PARTS_AT_ONCE].result()
                writes.append(pool.submit(write, table, part))
                advance(len(part.ids if isinstance(part, Packed) else part))
    files = tuple(write.result() for write in writes)
    body = asdict(outcome.body)
    body["tasks"] = [task.to_json() for task in outcome.body.tasks]
    optional = ("date", "git", "folders", "options")
    body = {key: value for key, value in body.items() if value or key not in optional}
    for column in body["columns"]:
        if column["structured"]:
            body["format"] = 2
        else:
            del column["structured"]
    if outcome.format > body.get("format", 1):
        body["format"] = outcome.format
    record = COMMIT.new(transaction.stamp, body, *files)
    return Commit(record, transaction.store.path, outcome.parents, transaction.catalog.erased_ids)


def _parts(outcome: Outcome) -> Iterator[tuple[TableName, pl.DataFrame | Packed]]:
    """Texts come last, because some may still be being packed."""
    revision = outcome.revision
    own_content = pl.when(pl.col("content_hash") != pl.col("text_hash")).then("content_hash")
    tables: dict[TableName, Iterable[pl.DataFrame | Packed]] = {
        "rows": (part.with_columns(own_content) for part in revision.rows.iter_slices(_MOST_LINES)),
        "events": (
            part.with_columns(seq=pl.int_range(pl.len()) + number * _MOST_LINES)
            for number, part in enumerate(outcome.events.iter_slices(_MOST_LINES))
        ),
        "labels": outcome.labels.iter_slices(_MOST_LINES),
        "attributes": parquet.in_parts(revision.attributes.iter_slices(parquet.ROW_GROUP)),
        "texts": _text_parts(revision.texts()),
    }
    for table, parts in tables.items():
        yield from ((table, part) for part in parts)


def _text_parts(batches: Iterable[pl.DataFrame | Packed]) -> Iterator[pl.DataFrame | Packed]:
    for is_packed, run in groupby(batches, lambda batch: isinstance(batch, Packed)):
        parts = cast(Iterator[pl.DataFrame], run)
        yield from parts if is_packed else parquet.in_parts(parts)
