"""Locking a split."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lineage.api.base import Base

if TYPE_CHECKING:
    from lineage.history.records.locks import Lock


class Locking(Base):
    def lock(
        self,
        value: str | int,
        *,
        column: str | None = None,
        message: str | None = None,
        dry_run: bool = False,
    ) -> Lock:
        """Make writes that change the rows of this split or fold raise `LockedError`."""
        from lineage.history.records import locks

        return self._write(lambda t: locks.lock(t, str(value), column), message, dry_run)

    def unlock(
        self,
        value: str | int,
        *,
        column: str | None = None,
        message: str | None = None,
        dry_run: bool = False,
    ) -> Lock:
        from lineage.history.records import locks

        return self._write(lambda t: locks.unlock(t, str(value), column), message, dry_run)

    def locks(self) -> list[Lock]:
        from lineage.history.records import locks

        catalog = self._catalog()
        catalog.require_store()
        return locks.listing(catalog)
