"""Validate a remote's records before fetching them, since a record can never be removed."""

from datetime import UTC, datetime, timedelta

from lineage.history.records import guidelines, log
from lineage.history.verify.verify import structure
from lineage.model.kind_registry import KINDS
from lineage.store import manifests
from lineage.store.catalog import Catalog

# Each record is written after the last, so one from the far future would leave no time to write in.
_MOST_AHEAD = timedelta(days=366)


def check_records(catalog: Catalog) -> None:
    try:
        for problem in structure(catalog):
            raise manifests.damaged(problem.file, problem.problem)
        sound = not catalog.manifests or _reads_soundly(catalog)
    except (LookupError, TypeError, ValueError, AttributeError):
        sound = False
    if not sound:
        raise manifests.damaged("a manifest", "holds a record that is not well formed")


def _reads_soundly(catalog: Catalog) -> bool:
    """What no body's shape says. Commits are read as the commands will read them."""
    commits = catalog.all_commits
    for commit in commits.values():
        log.version_of(catalog, commit)
    catalog.files()
    tasks = [*catalog.tasks_at(None).values(), *(t for c in commits.values() for t in c.body.tasks)]
    names = [
        *(each.name for each in guidelines.listing(catalog)),
        *(column.name for c in commits.values() for column in c.body.columns),
        *(label for task in tasks for label in task.labels),
    ]
    latest = datetime.now(UTC) + _MOST_AHEAD
    return (
        all(isinstance(name, str) for name in names)
        and all(task.kind in KINDS for task in tasks)
        and all(record.time < latest for record in catalog.published.values())
    )
