"""The rows that a split reads, and committing their new values."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from lineage.errors import InputError, NotFoundError, UsageError, listed, quoted
from lineage.formats.tables.cells import trimmed
from lineage.formats.tables.table import with_all
from lineage.history.commit.committing import publish
from lineage.history.query.cells import cells_in, column_named
from lineage.history.query.selection import ids_where
from lineage.history.read.timeline import Timeline
from lineage.history.write.draft import Draft
from lineage.history.write.outcome import settle
from lineage.history.write.revision import revision
from lineage.model import progress
from lineage.model.columns import Column, Task, column_key, keys_of
from lineage.model.frames import aligned
from lineage.model.results import CommitResult
from lineage.model.tables import conform
from lineage.release.splits.settings import OPERATION, SplitSettings
from lineage.store.catalog import Catalog
from lineage.store.transaction import Transaction


class Rows:
    """The newest version's rows that are to get a value or to keep one, in the order of `ids`.

    `values` are those that are kept. `cleared` other rows lose theirs.
    """

    def __init__(
        self, catalog: Catalog, settings: SplitSettings, where: str | None, redo: bool
    ) -> None:
        head, self._key = catalog.commits[-1], settings.column
        self._timeline = Timeline.of(catalog)
        self._columns = list(head.body.columns)
        if self._key not in keys_of(self._columns, "attribute"):
            self._columns.append(Column(self._key, "attribute"))
        self._stored = self._timeline.rows()
        ids, keys = self._stored["id"], keys_of(self._columns, "attribute")
        stored = self._timeline.cells("attributes", ids, keys_of(head.body.columns, "attribute"))
        self._attributes = with_all(aligned(ids, stored), keys)

        chosen = pl.repeat(True, len(ids), eager=True)
        if where is not None:
            chosen = ids.is_in(ids_where(catalog, head, where).implode())
        if not chosen.any():
            meeting = "" if where is None else f" where {where}"
            raise InputError(f"{head.version} has no row{meeting}", "There is nothing to split.")
        values = self._attributes[self._key]
        self.cleared = int((values.is_not_null() & ~chosen).sum()) if redo else 0
        values = values.clear(len(values)) if redo else values
        places = (chosen | values.is_not_null()).arg_true()
        self._places = places.gather(ids.gather(places).arg_sort())

        self.texts = self._stored.select("id", "text_hash")[self._places]
        self.ids, self.values = self.texts["id"], values.gather(self._places)
        self.groups = (
            None if settings.group_by is None else self._groups(catalog, settings.group_by)
        )
        self.kind = Task().kind
        self.labels = self.values.clear(len(self.ids))
        if task := catalog.tasks.get(column_key(settings.task or "")):
            labels = cells_in(catalog, head, ids, Column(task.name, "label"))
            self.kind, self.labels = task.kind, labels.gather(self._places)

    def _groups(self, catalog: Catalog, name: str) -> pl.Series:
        head, key = catalog.commits[-1], column_key(name)
        if key == self._key:
            raise UsageError(f"--group-by cannot be {quoted(name)}, which the split writes")
        if (column := column_named(head.body.columns, name)) is None:
            known = listed((each.name for each in head.body.columns), most=20)
            raise NotFoundError(f"there is no column {quoted(name)}", f"The store has: {known}.")
        return trimmed(cells_in(catalog, head, self._stored["id"], column)[self._places])

    def commit(
        self, transaction: Transaction, values: pl.Series, settings: Mapping[str, Any]
    ) -> CommitResult:
        """`values` are aligned with `ids`."""
        cells = values.clear(self._stored.height).scatter(self._places, values).alias(self._key)
        changes = cells.ne_missing(self._attributes[self._key])
        old, attributes = self._stored.filter(changes), self._attributes.filter(changes)
        new = old.drop("content_hash").with_columns(annotator=pl.lit(transaction.stamp.author))
        with progress.step("Hashing"):
            draft = Draft(
                self._columns,
                transaction.catalog.tasks,
                revision(
                    old, new, attributes, attributes.with_columns(cells.filter(changes)), list
                ),
                conform(pl.DataFrame(), "events"),
            )
            outcome = settle(self._timeline, draft, transaction.stamp)
        return publish(transaction, self._timeline, outcome.made_by(OPERATION, settings=settings))
