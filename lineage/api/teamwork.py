"""Branches, remotes, the service's tokens, and what an annotator's token reaches."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lineage.api.base import Base, Data, StrPath
from lineage.errors import NotFoundError, UsageError, quoted
from lineage.model.display import Results

if TYPE_CHECKING:
    from lineage.history.merging.conflicts import Side
    from lineage.history.merging.merge import Merge
    from lineage.history.records.branches import Branch
    from lineage.model.record_kinds import Access
    from lineage.quality.assigning.own_sheets import OpenSheet, OwnSheet
    from lineage.store.tokens import NewToken, Token
    from lineage.store.transaction import Transaction
    from lineage.sync.pull import Pull
    from lineage.sync.push import Push
    from lineage.sync.remotes import Remote


class Teamwork(Base):
    def branch(self, name: str, version: str = "HEAD", *, dry_run: bool = False) -> Branch:
        """Start a branch at a version, without switching to it."""
        from lineage.history.records import branches

        return self._write(lambda t: branches.create(t, name, version), None, dry_run)

    def branches(self) -> list[Branch]:
        from lineage.history.records import branches

        return Results(branches.listing(self._catalog()))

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

    def add_remote(
        self,
        name: str,
        url: StrPath,
        *,
        endpoint: str | None = None,
        message: str | None = None,
        dry_run: bool = False,
    ) -> Remote:
        """Name a folder, or s3://BUCKET/PREFIX. `endpoint` is a server other than AWS."""
        from lineage.sync import remotes

        remote = remotes.described(name, os.fspath(url), endpoint)
        return self._write(lambda t: remotes.add(t, remote), message, dry_run)

    def remove_remote(
        self, name: str, *, message: str | None = None, dry_run: bool = False
    ) -> Remote:
        """Forget a remote. Nothing in it is deleted."""
        from lineage.sync import remotes

        return self._write(lambda t: remotes.remove(t, name), message, dry_run)

    def remotes(self) -> list[Remote]:
        from lineage.sync import remotes

        catalog = self._catalog()
        catalog.require_store()
        return remotes.listing(catalog)

    def push(self, remote: str | None = None, *, dry_run: bool = False) -> Push:
        """Send this branch. If the remote has moved on, it raises `ConflictError`: pull first."""
        from lineage.sync import remotes
        from lineage.sync.push import note_head, push

        self._store.require_own()
        catalog = self._catalog()
        result = push(catalog, remotes.named(catalog, remote), dry_run)
        self._write(lambda t: note_head(t, result), None, dry_run)
        return result

    def pull(
        self,
        remote: str | None = None,
        *,
        prefer: Side | None = None,
        settle: Data | None = None,
        message: str | None = None,
        override_lock: str | None = None,
        dry_run: bool = False,
    ) -> Pull:
        """Fetch what the remote has, and `merge` its branch of this name into this one."""
        from lineage.history.merging.conflicts import answers_in, checked_side
        from lineage.sync import remotes

        self._store.require_own()
        known = remotes.named(self._catalog(), remote)
        settling = checked_side(prefer), answers_in(settle)
        return self._pull(known, settling, message, override_lock, dry_run)

    def _clone(self, url: StrPath, endpoint: str | None) -> Pull:
        from lineage.sync import remotes

        remote = remotes.described(remotes.USUAL, os.fspath(url), endpoint)
        remotes.require_room_for_clone(self._catalog(), remote)
        return self._pull(remote, (None, {}), None, None, False)

    def _pull(
        self,
        remote: Remote,
        settling: tuple[Side | None, dict[str, str]],
        message: str | None,
        override_lock: str | None,
        dry_run: bool,
    ) -> Pull:
        from lineage.history.edit.erasure import remove_erased
        from lineage.history.merging.conflicts import Conflicts
        from lineage.sync.fetch import fetch
        from lineage.sync.pull import pull
        from lineage.sync.remote_store import RemoteStore

        there = RemoteStore(remote)
        # Apart, so that an erasure takes hold even where the merge stops at a conflict.
        fetched = self._write(lambda t: fetch(t, there), None, dry_run)
        pulled = self._write(
            lambda t: pull(t, remote.name, fetched, Conflicts("theirs", *settling)),
            message,
            dry_run,
            override_lock,
        )
        self._write(remove_erased, "Erased on another clone", dry_run)
        return pulled

    def add_token(
        self,
        name: str,
        *,
        write: bool = False,
        annotate: bool = False,
        message: str | None = None,
        dry_run: bool = False,
    ) -> NewToken:
        """Let `name` read through the service, or write too. Only the secret's hash is kept.

        With `annotate` it reaches only the sheets that `assign` gave to `name`. From the first
        token on, the service lets nobody in without one.
        """
        from lineage.store import tokens

        if write and annotate:
            raise UsageError(
                "a token is either for writing or only for annotating",
                "One that writes can label its own batches too.",
            )
        access: Access = "annotate" if annotate else "write" if write else "read"
        return self._write(lambda t: tokens.add(t, name, access), message, dry_run)

    def tokens(self) -> list[Token]:
        """Each name's latest token, revoked or not."""
        from lineage.store import tokens

        return tokens.listing(self._catalog())

    def revoke_token(
        self, name: str, *, message: str | None = None, dry_run: bool = False
    ) -> Token:
        """A running service refuses it from the next request on."""
        from lineage.store import tokens

        return self._write(lambda t: tokens.revoke(t, name), message, dry_run)

    def authenticate(self, secret: str) -> Token | None:
        """The token in force that has this secret."""
        from lineage.store import tokens

        return tokens.holder_of(self._catalog(), secret)

    def sheets(self, annotator: str) -> list[OwnSheet]:
        """The sheets that were handed to one annotator, oldest first."""
        from lineage.quality.assigning import own_sheets

        return own_sheets.listing(self._catalog(), annotator)

    def sheet(
        self, annotator: str, code: str, *, offset: int = 0, limit: int | None = None
    ) -> OpenSheet:
        """One of them as its annotator may see it: its texts, and their own answers."""
        from lineage.quality.assigning import own_sheets

        return own_sheets.opened(self._catalog(), annotator, code, offset, limit)

    def sheet_lines(self, annotator: str, code: str, ids: Sequence[str]) -> list[int]:
        """The lines of that sheet on which these rows stand."""
        from lineage.quality.assigning import own_sheets

        return own_sheets.lines_of(self._catalog(), annotator, code, ids)
