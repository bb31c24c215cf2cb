"""Remotes."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from lineage.api.base import Base, Data, StrPath

if TYPE_CHECKING:
    from lineage.history.merging.conflicts import Side
    from lineage.sync.pull import Pull
    from lineage.sync.push import Push
    from lineage.sync.remotes import Remote


class Sharing(Base):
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
