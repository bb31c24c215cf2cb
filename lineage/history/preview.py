"""Files seen as the versions that they would become, for `diff` and `hash`."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from lineage.formats.options import ReadOptions
from lineage.history.commit import Committing, reading_of
from lineage.history.diff import Diff, Filters, compare
from lineage.history.intake import Settings, known_to, take_in
from lineage.history.planning import plan
from lineage.history.saving import save
from lineage.history.timeline import Timeline
from lineage.model.results import HashResult
from lineage.store.catalog import Catalog, Commit
from lineage.store.store import Store
from lineage.store.transaction import Transaction, transact


def hash_file(catalog: Catalog, data: Any, options: ReadOptions) -> HashResult:
    """The hash that the file would have as a first commit, read as the store would read it."""

    def run(transaction: Transaction) -> HashResult:
        timeline = Timeline(catalog.commits)
        known = known_to(catalog, timeline)
        intake = take_in([data], options, Settings(), known, catalog.tasks, timeline)
        kinds = catalog.annotator_kinds
        body = plan(
            Timeline().with_aliases(catalog.aliases),
            intake,
            Settings(),
            transaction.stamp,
            None,
            kinds,
        ).outcome.body
        versions = catalog.versions_with(body.dataset_hash)
        return HashResult(body.dataset_hash, body.rows, versions, (reading_of(intake.files[0]),))

    return transact(Store(catalog.path), run, dry_run=True)


def diff_files(
    catalog: Catalog,
    sides: tuple[Commit | Any, Commit | Any],
    options: ReadOptions,
    settings: Settings,
    filters: Filters,
) -> Diff:
    """A file against a version is what committing it there would change.

    Against another file, both are whole datasets.
    """
    version = next((side for side in sides if isinstance(side, Commit)), None)
    commits = list(catalog.commits[: version.depth] if version else ())
    committed, depths, names, warnings = len(commits), [], [], []
    if version is None:
        settings = replace(settings, snapshot=True)

    def run(transaction: Transaction) -> Diff:
        for side in sides:
            if isinstance(side, Commit):
                depths.append(side.depth)
                names.append(side.version)
                continue
            intake, planned = Committing([side], options, settings).plan(
                catalog, Timeline(commits).with_aliases(catalog.aliases), transaction.stamp
            )
            commits.append(save(transaction, planned.outcome))
            depths.append(len(commits))
            names.append(intake.files[0].table.name)
            warnings.extend(planned.warnings)
        return compare(
            commits,
            depths[0],
            depths[1],
            filters,
            (names[0], names[1]),
            catalog.aliases,
            committed,
            warnings,
        )

    with tempfile.TemporaryDirectory(prefix="lineage-") as scratch:
        return transact(Store(Path(scratch)), run)
