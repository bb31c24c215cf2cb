"""Sharing rows out among folds, or train and test."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lineage.api.base import Base

if TYPE_CHECKING:
    from lineage.release.splits.results import Split


class Splitting(Base):
    def split(
        self,
        *,
        folds: int | None = None,
        test: float | None = None,
        seed: int | None = None,
        group_by: str | None = None,
        threshold: float | None = None,
        exhaustive: bool | None = None,
        task: str | None = None,
        where: str | None = None,
        redo: bool = False,
        message: str | None = None,
        dry_run: bool = False,
        override_lock: str | None = None,
    ) -> Split:
        """Commit the attribute `fold` or `split`, stratified, with duplicates on one side.

        Only rows without a value get one, unless `redo`. What is None is as in the split that is
        being continued, or else seed 0 and threshold 0.3.
        """
        from lineage.release.splits.splitting import Splitting

        settings = {"folds": folds, "test": test, "seed": seed, "group_by": group_by}
        settings |= {"threshold": threshold, "task": task}
        given = {name: value for name, value in settings.items() if value is not None}
        splitting = Splitting(given, where, redo, exhaustive)
        return self._write(splitting, message, dry_run, override_lock)
