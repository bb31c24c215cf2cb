"""Declaring tasks, and recording files as versions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Unpack, cast

from lineage.api.base import Base, Data, as_texts
from lineage.errors import UsageError
from lineage.formats.options import ReadOptions, checked

if TYPE_CHECKING:
    from lineage.history.commit.settings import Side
    from lineage.history.query.diff import Diff
    from lineage.model.columns import AnnotatorKind, Task, TaskKind
    from lineage.model.results import CommitResult


class Committing(Base):
    def init(
        self,
        task: str = "label",
        *,
        kind: TaskKind | None = None,
        labels: Sequence[str] | None = None,
        abstain: str | None = None,
        message: str | None = None,
        dry_run: bool = False,
    ) -> Task:
        """Declare a task. For one that exists, only what is given here changes."""
        from lineage.history.records.tasks import declare

        if isinstance(labels, str):
            raise UsageError("the labels are one text", 'Give a list, such as ["pos", "neg"].')
        declared = None if labels is None else as_texts(labels)
        return self._write(lambda t: declare(t, task, kind, declared, abstain), message, dry_run)

    def commit(
        self,
        *data: Data,
        message: str | None = None,
        guideline: str | None = None,
        annotator: str | None = None,
        annotator_kind: AnnotatorKind | None = None,
        reason: str | None = None,
        snapshot: bool = False,
        adjudicate: bool = False,
        confirm: bool = False,
        update_text: bool = False,
        base: str | None = None,
        prefer: Side | None = None,
        unchanged_since: str | None = None,
        override_lock: str | None = None,
        dry_run: bool = False,
        **reading: Unpack[ReadOptions],
    ) -> CommitResult:
        """Record files or tables as the next version, if they hold anything new.

        Of an edited export only the edits are applied. A cell that the store has changed too
        raises `ConflictError`, unless `prefer` says which side wins. If any of the rows has
        changed after the version `unchanged_since`, `OutdatedError` names those rows.
        """
        from lineage.history.commit import committing as commit
        from lineage.history.commit.settings import Settings

        settings = Settings(
            guideline=guideline,
            annotator=annotator,
            annotator_kind=annotator_kind,
            reason=reason,
            snapshot=snapshot,
            adjudicate=adjudicate,
            confirm=confirm,
            update_text=update_text,
            base=base,
            prefer=prefer,
            unchanged_since=unchanged_since,
        )
        write = commit.Committing(_flat(data), checked(reading), settings, self._store.is_above)
        return self._write(write, message, dry_run, override_lock)

    def preview(self, data: Data, *, at: str = "HEAD", **options: Any) -> Diff:
        """All that `commit` would change with these options of its own, on top of `at`.

        `diff` takes only some of them, and its `guideline` and `annotator` also filter.
        """
        from lineage.history.commit.settings import Settings
        from lineage.history.query.diff import Filters
        from lineage.history.query.preview import diff_files

        given = {f.name: options.pop(f.name) for f in fields(Settings) if f.name in options}
        reading = checked(cast(ReadOptions, options))
        catalog, commit = self._at(at)
        return diff_files(catalog, (commit, data), reading, Settings(**given), Filters())


def _flat(data: Sequence[Data]) -> list[Data]:
    return [each for item in data for each in (item if isinstance(item, list | tuple) else [item])]
