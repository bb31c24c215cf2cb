"""Checking a store, and keeping it in order."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from lineage.api.base import Base, StrPath
from lineage.errors import UsageError

if TYPE_CHECKING:
    from lineage.history.verify.verify import Verification
    from lineage.store.leftovers import Cleanup


class Upkeep(Base):
    def verify(
        self,
        remote: StrPath | None = None,
        *,
        deep: bool = False,
        repair: bool = False,
        repair_remote: bool = False,
        dry_run: bool = False,
    ) -> Verification:
        """Check every file's digest and, if `deep`, recompute every hash and label.

        `repair` restores damaged files from `remote`: a remote's name, or another copy's folder or
        address. `repair_remote` checks that copy instead, and mends it from this store.
        """
        from lineage.history.verify.verify import verify, with_cache_checked

        if repair_remote and (repair or deep):
            raise UsageError("--repair-remote goes with neither --repair nor --deep")
        if repair or repair_remote:
            from lineage.sync import repairing

            name = None if remote is None else os.fspath(remote)
            if repair_remote:
                return repairing.repair_remote(self._store, name, dry_run)
            found = repairing.repair(self._store, name, deep, dry_run)
        elif remote is not None or dry_run:
            raise UsageError(
                "a remote and --dry-run need --repair or --repair-remote",
                "To only check a remote: lineage verify --repair-remote --dry-run",
            )
        else:
            found = verify(self._store, deep)
        return with_cache_checked(self._store, found, delete=repair and not dry_run)

    def gc(self, *, dry_run: bool = False) -> Cleanup:
        """Delete the files that killed writers left. It is safe while others write."""
        from lineage.store.leftovers import collect

        return collect(self._store, dry_run)
