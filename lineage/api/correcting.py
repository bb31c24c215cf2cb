"""Undoing a version or an annotator's votes, and mending annotators' names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from lineage.api.base import Base, as_texts
from lineage.errors import UsageError
from lineage.formats.options import Names

if TYPE_CHECKING:
    from lineage.history.edit.withdrawal import Withdrawal
    from lineage.model.results import CommitResult


class Correcting(Base):
    def revert(
        self,
        version: str | None = None,
        *,
        to: str | None = None,
        reason: str | None = None,
        message: str | None = None,
        override_lock: str | None = None,
        dry_run: bool = False,
    ) -> CommitResult:
        """Undo `version` (by default the newest), or all after the version `to`, by a new one."""
        from lineage.history.edit.revert import revert

        if version is not None and to is not None:
            raise UsageError("give either the version to undo, or the one to go back to")
        named = next((each for each in (version, to) if each is not None), "HEAD")
        id, back_to = self._catalog().resolve(named).id, to is not None
        return self._write(
            lambda t: revert(t, id, back_to, reason), message, dry_run, override_lock
        )

    def withdraw(
        self,
        annotator: Names,
        *,
        reason: str,
        task: str | None = None,
        message: str | None = None,
        override_lock: str | None = None,
        dry_run: bool = False,
    ) -> Withdrawal:
        """Make a version without an annotator's votes, on every task unless one is named."""
        from lineage.history.edit.withdrawal import withdraw

        return self._write(
            lambda t: withdraw(t, as_texts(annotator), reason, task),
            message,
            dry_run,
            override_lock,
        )

    def alias(
        self,
        names: Mapping[str, str | None],
        *,
        message: str | None = None,
        override_lock: str | None = None,
        dry_run: bool = False,
    ) -> CommitResult:
        """Give annotators their names, in the past too; None takes an alias back.

        It makes a version only if two names become one voter, or part again, on some row.
        """
        from lineage.history.edit.aliases import set_aliases

        return self._write(lambda t: set_aliases(t, names), message, dry_run, override_lock)

    def aliases(self) -> dict[str, str]:
        catalog = self._catalog()
        catalog.require_store()
        return dict(catalog.aliases)
