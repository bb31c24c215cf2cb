"""Recording labels, correcting them, and naming guidelines and versions."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

from lineage.api.base import Base, Data, StrPath, as_texts
from lineage.errors import UsageError
from lineage.formats.options import Names, ReadOptions, checked
from lineage.model.display import Results

if TYPE_CHECKING:
    import datetime

    from lineage.history.commit.settings import CommitSettings, Side
    from lineage.history.edit.remap import Remapping
    from lineage.history.edit.withdrawal import Withdrawal
    from lineage.history.importing.results import GitImport
    from lineage.history.query.diff import Diff
    from lineage.history.query.trial import Trial
    from lineage.history.records.guidelines import Guideline
    from lineage.history.records.tags import Tag
    from lineage.history.records.tasks import Declared
    from lineage.model.columns import AnnotatorKind, Task
    from lineage.model.kind_registry import TaskKind
    from lineage.model.results import CommitResult


class Recording(Base):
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
        from lineage.history.edit.declaring import declare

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
        date: str | datetime.date | None = None,
        snapshot: bool = False,
        adjudicate: bool = False,
        confirm: bool = False,
        update_text: bool = False,
        base: str | None = None,
        prefer: Side | None = None,
        unchanged_since: str | None = None,
        tasks: Mapping[str, Declared] | None = None,
        override_lock: str | None = None,
        dry_run: bool = False,
        **reading: Unpack[ReadOptions],
    ) -> CommitResult:
        """Record files or tables as the next version, if they hold anything new.

        Of an edited export only the edits are applied. A cell that the store has changed too
        raises `ConflictError`, unless `prefer` says which side wins. If any of the rows has
        changed after the version `unchanged_since`, `OutdatedError` names those rows.
        `date` is when the work was done, if not now. It does not change the order of votes.
        `tasks` are declared in the same write, each with the keywords of `init`.
        """
        from lineage.formats.files.source import Source

        # Before the slow imports, which leave a core free.
        options = checked(reading)
        inputs = [
            Source(each, options.get("encoding")).hash_ahead()
            if isinstance(each, str | os.PathLike)
            else each
            for each in _flat(data)
        ]

        from lineage.history.commit.committing import Committing
        from lineage.history.commit.settings import CommitSettings
        from lineage.quality.assigning.overlap import overlap_of

        settings = CommitSettings(
            guideline=guideline,
            annotator=annotator,
            annotator_kind=annotator_kind,
            reason=reason,
            date=date,
            snapshot=snapshot,
            adjudicate=adjudicate,
            confirm=confirm,
            update_text=update_text,
            base=base,
            prefer=prefer,
            unchanged_since=unchanged_since,
            tasks=tasks,
        )
        write = Committing(inputs, options, settings, self._store.is_above, overlap_of)
        return self._write(write, message, dry_run, override_lock)

    def import_git(
        self,
        file: StrPath,
        *,
        guideline: str | None = None,
        reason: str | None = None,
        override_lock: str | None = None,
        dry_run: bool = False,
        **reading: Unpack[ReadOptions],
    ) -> GitImport:
        """Make a version of each revision that git has of a file, and that the store lacks.

        A revision that cannot be read is named and passed over. `reason` stands in `blame` in
        place of each commit's subject.
        """
        from lineage.history.commit.settings import CommitSettings
        from lineage.history.importing.importing import import_git

        settings, options = CommitSettings(guideline=guideline, reason=reason), checked(reading)
        return import_git(
            self._store, Path(file), options, settings, self._author, override_lock, dry_run
        )

    def set(
        self,
        ids: Names | int | None,
        label: object = None,
        *,
        where: str | None = None,
        task: str | None = None,
        reason: str | None = None,
        guideline: str | None = None,
        adjudicate: bool = False,
        clear: bool = False,
        label_separator: str | None = None,
        message: str | None = None,
        override_lock: str | None = None,
        dry_run: bool = False,
    ) -> CommitResult:
        """Give a label to the rows named, or to those that meet `where`, whatever decided them.

        A row without an id of its own is named by its text. `label` is read as a file's cell is.
        `clear` in its place leaves the rows unlabelled.
        """
        from lineage.history.commit.settings import CommitSettings
        from lineage.history.edit.by_hand import set_label

        names = as_texts(ids)
        reading = ReadOptions(task=task, label_separator=label_separator)
        settings = CommitSettings(guideline=guideline, reason=reason, adjudicate=adjudicate)
        return self._write(
            lambda t: set_label(t, names, where, label, reading, settings, clear),
            message,
            dry_run,
            override_lock,
        )

    def rm(
        self,
        ids: Names | int | None = None,
        *,
        where: str | None = None,
        reason: str | None = None,
        message: str | None = None,
        override_lock: str | None = None,
        dry_run: bool = False,
    ) -> CommitResult:
        """Make a version without the rows named, or without those that meet `where`."""
        from lineage.history.edit.by_hand import remove_rows

        names = as_texts(ids)
        return self._write(
            lambda t: remove_rows(t, names, where, reason), message, dry_run, override_lock
        )

    def remap(
        self,
        names: Mapping[str, str],
        *,
        task: str | None = None,
        reason: str | None = None,
        message: str | None = None,
        override_lock: str | None = None,
        dry_run: bool = False,
    ) -> Remapping:
        """Rename or merge classes, all at once, in every vote and label and in later files."""
        from lineage.history.edit.remap import remap

        return self._write(lambda t: remap(t, names, task, reason), message, dry_run, override_lock)

    def preview(self, data: Data, *, at: str = "HEAD", **options: Any) -> Diff:
        """All that `commit` would change with these options of its own, on top of `at`.

        `diff` takes only some of them, and its `guideline` and `annotator` also filter.
        """
        from lineage.history.query.diff import Filters
        from lineage.history.query.preview import diff_files

        catalog, commit = self._at(at)
        return diff_files(catalog, (commit, data), *_apart(options), Filters(), self._author)

    def try_commit(self, data: Data, *, override_lock: str | None = None, **options: Any) -> Trial:
        """A dry run of `commit` that gives its refusal as a value, beside the file's first rows."""
        from lineage.history.commit.committing import Committing
        from lineage.history.query.trial import try_commit
        from lineage.quality.assigning.overlap import overlap_of

        committing = Committing([data], *_apart(options), self._store.is_above, overlap_of)
        return self._write(lambda t: try_commit(t, committing), None, True, override_lock)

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

    def add_guideline(
        self,
        name: str,
        document: StrPath | None = None,
        *,
        message: str | None = None,
        dry_run: bool = False,
    ) -> Guideline:
        """Record a guideline, or give one its document, which then never changes."""
        from lineage.history.records import guidelines

        path = None if document is None else Path(document)
        return self._write(lambda t: guidelines.add(t, name, path), message, dry_run)

    def guidelines(self) -> list[Guideline]:
        """In order of first use, and then those not yet used."""
        from lineage.history.records import guidelines

        return Results(guidelines.listing(self._catalog()))

    def guideline(self, name: str) -> Guideline:
        from lineage.history.records import guidelines

        return guidelines.named(self._catalog(), name)

    def guideline_document(self, name: str) -> bytes | None:
        from lineage.history.records import guidelines

        return guidelines.document_of(self._catalog(), self.guideline(name).name)

    def diff_guidelines(self, old: str, new: str) -> str:
        """A unified diff of two guidelines' documents."""
        from lineage.history.records import guidelines

        return guidelines.difference(self._catalog(), old, new)

    def tag(
        self,
        name: str,
        version: str = "HEAD",
        *,
        force: bool = False,
        message: str | None = None,
        dry_run: bool = False,
    ) -> Tag:
        """Name a version. Only `force` moves a name that is taken."""
        from lineage.history.records import tags

        return self._write(lambda t: tags.add(t, name, version, force), message, dry_run)

    def delete_tag(self, name: str, *, message: str | None = None, dry_run: bool = False) -> Tag:
        from lineage.history.records import tags

        return self._write(lambda t: tags.delete(t, name), message, dry_run)

    def tags(self) -> list[Tag]:
        from lineage.history.records import tags

        return Results(tags.listing(self._catalog()))


def _apart(options: dict[str, Any]) -> tuple[ReadOptions, CommitSettings]:
    from lineage.history.commit.settings import CommitSettings

    given = {f.name: options.pop(f.name) for f in fields(CommitSettings) if f.name in options}
    return checked(cast(ReadOptions, options)), CommitSettings(**given)


def _flat(data: Sequence[Data]) -> list[Data]:
    return [each for item in data for each in (item if isinstance(item, list | tuple) else [item])]
