"""Giving rows a fold or a split, and committing it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from lineage.errors import ConflictError, LockedError, quoted
from lineage.history.query.selection import task_of
from lineage.history.records import locks
from lineage.leakage.arrays import Array
from lineage.model import progress
from lineage.model.columns import keys_of
from lineage.release.splits import balance
from lineage.release.splits.dealing import FREE, dealt
from lineage.release.splits.duplicates import Duplicates, find_duplicates
from lineage.release.splits.results import Split
from lineage.release.splits.rows import Rows
from lineage.release.splits.settings import (
    SplitSettings,
    checked_settings,
    continued,
    remembered,
    shares_of,
)
from lineage.release.splits.strata import strata_of
from lineage.release.splits.ties import Ties, ties_of
from lineage.release.splits.warnings import on_column, on_ties, too_few
from lineage.store.catalog import Catalog
from lineage.store.transaction import Transaction


@dataclass
class Splitting:
    """A split that can be tried more than once. It searches again only if the texts changed.

    `given` has the fields of `SplitSettings` with None where the user stated none.
    """

    given: Mapping[str, Any]
    where: str | None
    redo: bool
    exhaustive: bool | None
    _searched: tuple[float, pl.DataFrame, Duplicates] | None = None

    def __call__(self, transaction: Transaction) -> Split:
        catalog = transaction.catalog
        settings, earlier = self._settings(catalog)
        rows = Rows(catalog, settings, self.where, self.redo)
        shares = shares_of(settings, rows.values.drop_nulls().unique().to_list(), bool(earlier))
        names = pl.Series(settings.column, list(shares))
        old = rows.values.cast(pl.Enum(names)).to_physical().cast(pl.Int64).fill_null(FREE)
        is_new = (old == FREE).to_numpy()

        duplicates = Duplicates(np.arange(len(old)))
        if is_new.any():
            duplicates = self._duplicates(catalog, rows, settings.threshold)
        with progress.step("Sharing out"):
            ties = ties_of(duplicates, rows.groups, old.to_numpy())
            strata = strata_of(rows.labels, rows.kind)
            sides = self._sides(transaction, settings, shares, ties, strata, is_new)
            values = names.gather(pl.Series(sides).replace(FREE, None))
            assignments = _assignments(rows.ids, values, ties, is_new)
        result = rows.commit(transaction, values, {"column": settings.column} | asdict(settings))

        sizes = np.bincount(ties.units[is_new])
        largest, held_back = int(sizes.max(initial=0)), assignments[settings.column].null_count()
        warnings = [*duplicates.warnings, *on_ties(settings, rows.ids, ties, sides)]
        if is_new.any():
            warnings += balance.unevenness(settings, shares, sides, strata, sizes)
        warnings += on_column(settings, earlier, rows, bool(is_new.any()), self.redo)
        return Split(
            **vars(replace(result, warnings=tuple(warnings))),
            column=settings.column,
            settings=settings,
            sides=balance.described(shares, sides, is_new),
            assigned=assignments.height - held_back,
            clustered=int(sizes[sizes > 1].sum()),
            largest_cluster=largest,
            joined=int((is_new & (ties.sides != FREE)).sum()) - held_back,
            bridges=int(ties.bridging.sum()),
            held_back=held_back,
            exhaustive=duplicates.recall is None,
            recall=duplicates.recall,
            templates=duplicates.templates,
            _assignments=assignments,
        )

    def _settings(self, catalog: Catalog) -> tuple[SplitSettings, SplitSettings | None]:
        """The settings to use, and those that made the column's present values."""
        given = {name: value for name, value in self.given.items() if value is not None}
        given["filtered"] = self.where is not None
        settings, head = checked_settings(given), catalog.resolve("HEAD")
        for column in head.body.columns:
            if column.key == settings.column and column.role != "attribute":
                raise ConflictError(
                    f"{quoted(column.name)} is a {column.role} column, so it cannot hold a split",
                    "Rename it, in a --snapshot.",
                )
        version, earlier = remembered(catalog, settings.column) or ("", None)
        if earlier is not None and not self.redo:
            settings = continued(version, earlier, given)
        elif settings.task is not None or keys_of(head.body.columns, "label"):
            settings = replace(settings, task=task_of(catalog, head, settings.task).name)
        return settings, earlier

    def _duplicates(self, catalog: Catalog, rows: Rows, threshold: float) -> Duplicates:
        last = self._searched
        if last is None or last[0] != threshold or not last[1].equals(rows.texts):
            head = catalog.commits[-1]
            found = find_duplicates(catalog, head, rows.ids, threshold, self.exhaustive)
            last = self._searched = threshold, rows.texts, found
        return last[2]

    def _sides(
        self,
        transaction: Transaction,
        settings: SplitSettings,
        shares: Mapping[str, float],
        ties: Ties,
        strata: Array,
        is_new: Array,
    ) -> Array:
        """A locked side takes no row, and one that belongs there is left without a side."""
        locked = np.zeros(len(shares), bool)
        if transaction.override_lock is None and not is_new.all():
            held = {(lock.column, lock.value) for lock in locks.listing(transaction.catalog)}
            locked = np.array([(settings.column, value) in held for value in shares])
        open_shares, sides = np.where(locked, 0, list(shares.values())), ties.sides
        if (sides == FREE).any():
            if not open_shares.any():
                raise LockedError(
                    f"every {settings.column} is locked, so the new rows can join none",
                    "Nothing was written. Remove a lock, or pass --override-lock REASON.",
                )
            sides = dealt(ties.units, strata, sides, open_shares, settings.seed)
        if is_new.all() and not np.bincount(sides, minlength=len(shares)).all():
            raise too_few(settings, len(sides), len(np.unique(ties.units)))
        return np.where(is_new & locked[sides], FREE, sides)


def _assignments(ids: pl.Series, values: pl.Series, ties: Ties, is_new: Array) -> pl.DataFrame:
    units = ties.units[is_new]
    is_shared = np.bincount(units) > 1
    cluster = pl.Series((np.cumsum(is_shared) * is_shared)[units]).replace(0, None)
    rows = pl.DataFrame([ids, values, pl.Series("bridge", ties.bridging)]).filter(is_new)
    return rows.insert_column(2, cluster.alias("cluster"))
