"""Files seen as the versions that they would become, for `diff` and `hash`."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lineage.errors import InputError
from lineage.formats.columns.known import Known
from lineage.formats.options import ReadOptions
from lineage.formats.readers import open_table, opened
from lineage.history.commit.committing import Committing, reading_of
from lineage.history.commit.intake import known_to, take_in
from lineage.history.commit.plan.planning import plan
from lineage.history.commit.settings import CommitSettings
from lineage.history.query.diff import Diff, Filters
from lineage.history.query.differences import compare
from lineage.history.read.timeline import Timeline
from lineage.history.write.saving import save
from lineage.model.columns import Column, Task, column_key
from lineage.model.records import Stamp
from lineage.model.results import HashResult
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit
from lineage.store.store import Store
from lineage.store.transaction import Transaction, transact


def hash_file(catalog: Catalog, data: Any, options: ReadOptions) -> HashResult:
    """The hash that the file would have as a first commit, read as the store would read it.

    If no version has that, it may be an export from when the store had other columns or tasks.
    """
    timeline, data = Timeline(catalog.commits), opened(data, options)
    stamp = Stamp(datetime.now(UTC), "")

    def read_with(known: Known, tasks: Mapping[str, Task]) -> HashResult:
        settings = CommitSettings(keeps_names=True)
        intake = take_in([data], options, settings, known, tasks, timeline, catalog.annotator_kinds)
        empty = Timeline().with_aliases(catalog.aliases)
        body = plan(
            empty, intake, CommitSettings(), stamp, None, catalog.annotator_kinds
        ).outcome.body
        versions = catalog.versions_with(body.dataset_hash)
        file = intake.files[0]
        messages = tuple(file.notes), tuple(intake.warnings)
        return HashResult(body.dataset_hash, body.rows, versions, (reading_of(file),), *messages)

    def as_old_export() -> HashResult | None:
        for known, tasks in _earlier_readings(catalog, data, options):
            with suppress(InputError):
                if (result := read_with(known, tasks)).versions:
                    return result
        return None

    try:
        present = read_with(known_to(catalog, timeline), catalog.tasks)
    except InputError:
        if old := as_old_export():
            return old
        raise
    return present if present.versions else as_old_export() or present


def _earlier_readings(
    catalog: Catalog, data: Any, options: ReadOptions
) -> Iterator[tuple[Known, dict[str, Task]]]:
    """The other ways in which versions with just this file's columns would read it."""
    if not catalog.commits:
        return
    keys = set(open_table(data, options)[0].columns) - {"id"}

    def reading(columns: Sequence[Column], tasks: Mapping[str, Task]) -> object:
        return {(c.key, c.role, tasks.get(c.key)) for c in columns if c.key in keys}

    tried = [reading(catalog.commits[-1].body.columns, catalog.tasks)]
    for commit in reversed(catalog.versions):
        columns = commit.body.columns
        # A version keeps labels from before the task's were declared.
        tasks = {column_key(task.name): replace(task, labels=()) for task in commit.body.tasks}
        if {column.key for column in columns} == keys and reading(columns, tasks) not in tried:
            tried.append(reading(columns, tasks))
            yield Known(columns), tasks


def diff_files(
    catalog: Catalog,
    sides: tuple[Commit | Any, Commit | Any],
    options: ReadOptions,
    settings: CommitSettings,
    filters: Filters,
    author: str | None = None,
) -> Diff:
    """Compute a diff with a file, which is what committing the file would change.

    Against another file, both are whole datasets, each read as it is written. What a file
    changes back depends on its `author`.
    """
    version = next((side for side in sides if isinstance(side, Commit)), None)
    line = version.line if version else ()
    compared, names, warnings = list[Commit](), [], []
    # A conflict is shown as the change that it would be, with a warning.
    settings = replace(settings, prefer=settings.prefer or "file")
    if version is None:
        settings = replace(settings, snapshot=True, verbatim=True, keeps_names=True)

    def run(transaction: Transaction) -> Diff:
        had_ids = False
        for side in sides:
            if isinstance(side, Commit):
                compared.append(side)
                names.append(side.version)
                continue
            timeline = Timeline(compared[0].line if compared else line)
            if version is None or version in catalog.commits[-1:]:
                timeline = timeline.with_aliases(catalog.aliases)
            data, onto = opened(side, options), (catalog, timeline, transaction.stamp)
            intake, planned, _ = Committing([data], options, settings).plan(*onto)
            if had_ids and not intake.files[0].has_own_ids:
                # Its rows can only be found by their texts.
                matching = replace(settings, verbatim=False)
                intake, planned, _ = Committing([data], options, matching).plan(*onto)
            had_ids = intake.files[0].has_own_ids
            compared.append(save(transaction, planned.outcome))
            names.append(intake.files[0].table.name)
            warnings.extend(planned.warnings)
        old, new = compared
        return compare(
            old, new, filters, (names[0], names[1]), catalog.aliases, len(line), warnings
        )

    with tempfile.TemporaryDirectory(prefix="lineage-") as scratch:
        return transact(Store(Path(scratch)), run, author)
