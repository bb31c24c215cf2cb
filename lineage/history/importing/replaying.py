"""Commit one revision of a file as the whole dataset, exactly as it was written."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, cast

from lineage.errors import ConflictError, InputError, listed
from lineage.formats.columns.claims import key_of
from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions, column_options, is_column_option, names
from lineage.formats.readers import open_table
from lineage.history.commit.committing import Committing, publish, reading_of
from lineage.history.commit.settings import CommitSettings
from lineage.history.importing.git import Blob, Git, GitCommit
from lineage.history.importing.revisions import Revision
from lineage.history.read.timeline import Timeline
from lineage.model.results import CommitResult
from lineage.store.transaction import Transaction

_LONGEST_NAME = 200


def author_of(commit: GitCommit) -> str:
    name = "".join(each if each >= " " else " " for each in commit.author)
    return name.strip()[:_LONGEST_NAME] or "unknown"


def message_of(revision: Revision) -> str | None:
    merged = "\n".join(f"{author_of(each)}: {each.subject}" for each in revision.merged)
    return f"{revision.commit.message}\n\n{merged}".strip() or None


def shown(path: str) -> str:
    """A path whose bytes are not UTF-8, as text that can be stored and printed."""
    return path.encode(errors="surrogateescape").decode(errors="replace")


@dataclass
class Replayer:
    git: Git
    options: ReadOptions
    settings: CommitSettings
    _timeline: Timeline = field(default_factory=Timeline)

    def require_columns(self, revisions: Sequence[Revision]) -> None:
        """A revision may lack a column that an option names, so a misspelt one is caught here."""
        unseen, is_read = column_options(self.options), False
        for blob in filter(None, (each.blob for each in reversed(revisions))):
            if not unseen:
                return
            with suppress(InputError), self._opened(blob, self.git.read(blob)) as source:
                lacking = self._lacking(source)
                unseen, is_read = [name for name in unseen if name in lacking], True
        if unseen and is_read:
            raise InputError(f"no revision of {shown(revisions[-1].path)} has {listed(unseen)}")

    def commit(
        self, transaction: Transaction, revision: Revision, data: bytes, on: str | None
    ) -> CommitResult:
        """`data` is what git has of the revision, and `on` the id of the commit that it follows."""
        assert revision.blob is not None
        catalog = transaction.catalog
        if catalog.head_ids.get(catalog.branch) != on:
            raise ConflictError("somebody committed during the import", "Run it again to go on.")
        # The changes of a merge are the work of those whose commits it brings.
        makers = revision.merged or (revision.commit,)
        authors = {author_of(each) for each in makers}
        stamp = transaction.stamp
        stamp = replace(stamp, author=authors.pop()) if len(authors) == 1 else stamp
        reason = self.settings.reason or "; ".join(each.subject for each in makers)
        settings = replace(
            self.settings, reason=reason, snapshot=True, verbatim=True, is_history=True
        )
        self._timeline = Timeline.of(catalog).held(self._timeline)
        with self._opened(revision.blob, data) as source:
            committing = Committing([source], self._options_for(source), settings)
            intake, planned, _ = committing.plan(catalog, self._timeline, stamp)
            outcome = planned.outcome.made_by(
                "import-git",
                date=revision.commit.time.isoformat(),
                git={"commit": revision.commit.id, "blob": revision.blob.id},
            )
            result = publish(transaction, planned.timeline, outcome)
        read = tuple(map(reading_of, intake.files))
        return replace(result, read=read, warnings=tuple(planned.warnings))

    @contextmanager
    def _opened(self, blob: Blob, data: bytes) -> Iterator[Source]:
        with tempfile.TemporaryDirectory(prefix="lineage-") as folder:
            # Its name tells its format, and may tell its split.
            copy = Path(folder, PurePosixPath(shown(blob.path).replace("\\", "/")).name)
            self.git.write(blob, data, copy)
            source = Source(copy, self.options.get("encoding"))
            # As `commit` would name it, so that `status` finds the file.
            source.name = shown(os.path.relpath(self.git.top / blob.path))
            yield source

    def _lacking(self, source: Source) -> set[str]:
        if not (named := column_options(self.options)):
            return set()
        table, _ = open_table(source, self.options)
        return {name for name in named if not key_of(table, name)}

    def _options_for(self, source: Source) -> ReadOptions:
        """Without the columns that the file did not have at that time."""
        own: dict[str, Any] = dict(self.options)
        lacking = self._lacking(source)
        for option in filter(is_column_option, self.options):
            if lacking.intersection(named := names(own[option])):
                own[option] = [name for name in named if name not in lacking] or None
        return cast(ReadOptions, own)
