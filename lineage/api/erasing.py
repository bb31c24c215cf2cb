"""Erasing rows for good."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lineage.api.base import Base, as_texts

if TYPE_CHECKING:
    from collections.abc import Iterable

    from lineage.history.edit.erasure import Erasure
    from lineage.history.records.log import RecordedErasure


class Erasing(Base):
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

        names = as_texts(ids)
        return self._write(
            lambda t: erase(t, names, reason), message or reason, dry_run, override_lock
        )

    def erasures(self) -> list[RecordedErasure]:
        """Who erased which rows, when and why; the oldest first."""
        from lineage.history.records.log import erasures

        return erasures(self._catalog())
