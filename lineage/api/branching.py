"""Branches and merges."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from lineage.api.base import Base, Data
from lineage.errors import NotFoundError, quoted

if TYPE_CHECKING:
    from lineage.history.merging.conflicts import Side
    from lineage.history.merging.merge import Merge
    from lineage.history.records.branches import Branch
    from lineage.store.transaction import Transaction


class Branching(Base):
    def branch(self, name: str, version: str = "HEAD", *, dry_run: bool = False) -> Branch:
        """Start a branch at a version, without switching to it."""
        from lineage.history.records import branches

        return self._write(lambda t: branches.create(t, name, version), None, dry_run)

    def branches(self) -> list[Branch]:
        from lineage.history.records import branches

        return branches.listing(self._catalog())

    def delete_branch(self, name: str, *, force: bool = False, dry_run: bool = False) -> Branch:
        """Only `force` deletes one with versions that no other branch has."""
        from lineage.history.records import branches

        return self._write(lambda t: branches.delete(t, name, force), None, dry_run)

    def switch(
        self, name: str, *, create: bool = False, message: str | None = None, dry_run: bool = False
    ) -> Branch:
        """Read and write this branch from now on, here and on the command line."""
        from lineage.history.records import branches

        try:
            branch = self._write(lambda t: branches.switch(t, name, create), message, dry_run)
        except NotFoundError:
            if create or (commit := self._catalog().find(name)) is None:
                raise
            raise NotFoundError(
                f"{quoted(name)} is a version, not a branch",
                f"Read it with --at {commit.version}, go back to it with `lineage revert --to "
                f"{commit.version}`, or start from it with `lineage branch NAME {commit.version}`.",
            ) from None
        if not dry_run:
            self._store = replace(self._store, branch=None)
        return branch

    def merge(
        self,
        branch: str,
        *,
        prefer: Side | None = None,
        settle: Data | None = None,
        message: str | None = None,
        override_lock: str | None = None,
        dry_run: bool = False,
    ) -> Merge:
        """Bring another branch's work into this one.

        A conflict raises `MergeConflictError`, unless the filled sheet `settle` answers it, or a
        side to `prefer` is given: "ours" or "theirs".
        """
        from lineage.history.merging.conflicts import Conflicts, answers_in, checked_side
        from lineage.history.merging.merge import merge

        side, answers = checked_side(prefer), answers_in(settle)

        def write(transaction: Transaction) -> Merge:
            ours, theirs = map(transaction.catalog.resolve, ("HEAD", branch))
            return merge(transaction, ours, theirs, Conflicts("ours", side, answers))

        return self._write(write, message, dry_run, override_lock)
