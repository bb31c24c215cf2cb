"""Protecting the people in the texts, and the store itself."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from lineage.api.base import Base, Data, StrPath, as_texts
from lineage.errors import UsageError
from lineage.formats.options import Names, ReadOptions, checked, names
from lineage.model.display import Results

if TYPE_CHECKING:
    from collections.abc import Iterable

    from lineage.history.edit.erasure import Erasure
    from lineage.history.records.details import RecordedErasure
    from lineage.history.verify.verify import Verification
    from lineage.release.pii.scan import PiiReport
    from lineage.store.leftovers import Cleanup


class Protection(Base):
    def pii(
        self,
        source: str | Data = "HEAD",
        *,
        where: str | None = None,
        region: Names | None = None,
        patterns: Mapping[str, str] | None = None,
        **reading: Unpack[ReadOptions],
    ) -> PiiReport:
        """Phone and card numbers, and e-mail and IP addresses, in a version, file or table.

        `region` names the countries of phone numbers without a country code. `patterns` gives
        other kinds of detail their regular expressions.
        """
        from lineage.release.pii.finder import Finder
        from lineage.release.pii.scan import scan

        finder = Finder(names(region), patterns or {})
        return scan(self._catalog(), source, checked(reading), where, finder)

    def erase(
        self,
        ids: str | int | Iterable[str | int],
        *,
        reason: str,
        message: str | None = None,
        override_lock: str | None = None,
        dry_run: bool = False,
    ) -> Erasure:
        """Take these rows' texts, attributes and reasons out of every version. It does not ask.

        The ids and `reason` stay on record for ever.
        """
        from lineage.history.edit.erasure import erase
        from lineage.sync.rejoining import rejoin_to_erase

        names = as_texts(ids)
        notes = [] if dry_run else rejoin_to_erase(self._store, names)
        erased = self._write(
            lambda t: erase(t, names, reason), message or reason, dry_run, override_lock
        )
        return replace(erased, warnings=(*erased.warnings, *notes))

    def erasures(self) -> list[RecordedErasure]:
        """Who erased which rows, when and why; the oldest first."""
        from lineage.history.records.details import erasures

        return Results(erasures(self._catalog()))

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

        self._store.require_own()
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

        self._store.require_own()
        return collect(self._store, dry_run)
