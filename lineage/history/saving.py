"""Writing a settled commit's tables and record."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict

import polars as pl

from lineage.history.outcome import Outcome
from lineage.history.scrubbing import without_erased_cells
from lineage.model import progress
from lineage.model.records import Record, StoredFile
from lineage.model.tables import TableName
from lineage.store.commits import Commit
from lineage.store.transaction import Transaction

# Small enough to write from little memory, and to copy or rewrite one at a time.
PART_BYTES = 32_000_000
_PARTS_AT_ONCE = 2


def save(transaction: Transaction, outcome: Outcome) -> Commit:
    """Write the tables. The commit is not published; a dry run writes nothing at all."""
    writes: list[Future[StoredFile]] = []
    if not transaction.dry_run:
        with progress.step("Writing") as advance, ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
            for table, part in _parts(outcome):
                part = without_erased_cells(part, table, transaction.catalog.erased_ids)
                if len(writes) >= _PARTS_AT_ONCE:
                    writes[-_PARTS_AT_ONCE].result()
                writes.append(pool.submit(transaction.write_table, table, part))
                advance(part.height)
    files = tuple(write.result() for write in writes)
    record = Record.new("commit", transaction.stamp, asdict(outcome.body), files)
    return Commit(record, transaction.store.path, outcome.parents, transaction.catalog.erased_ids)


def _parts(outcome: Outcome) -> Iterator[tuple[TableName, pl.DataFrame]]:
    revision = outcome.revision
    content_hash = pl.col("content_hash")
    rows = revision.rows.with_columns(
        pl.when(content_hash != pl.col("text_hash")).then(content_hash)
    )
    tables: dict[TableName, Iterable[pl.DataFrame]] = {
        "texts": _regrouped(revision.texts()),
        "attributes": _regrouped(revision.attributes.iter_slices(32_768)),
        "rows": [rows],
        "events": [outcome.events],
        "labels": [outcome.labels],
    }
    for table, parts in tables.items():
        yield from ((table, part) for part in parts if part.height)


def _regrouped(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    held: list[pl.DataFrame] = []
    size = 0.0
    for batch in batches:
        held.append(batch)
        size += batch.estimated_size()
        if size >= PART_BYTES:
            yield pl.concat(held, how="diagonal")
            held, size = [], 0
    if held:
        yield pl.concat(held, how="diagonal")
