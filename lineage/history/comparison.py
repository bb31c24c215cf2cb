"""`diff` and `hash` of whatever they are given. Versions alone need none of the file readers."""

from collections.abc import Sequence
from typing import Any

from lineage.errors import UsageError
from lineage.formats.options import ReadOptions
from lineage.history import guidelines
from lineage.history.diff import Diff, Filters, compare
from lineage.history.naming import version_or_data
from lineage.model.results import HashResult
from lineage.store.catalog import Catalog, Commit


def compare_sides(
    catalog: Catalog,
    old: Any,
    new: Any,
    guideline_names: Sequence[str],
    annotators: Sequence[str],
    ids: Sequence[str],
    snapshot: bool,
    base: str | None,
    options: ReadOptions,
) -> Diff:
    old = version_or_data(catalog, old)
    if new is not None:
        new = version_or_data(catalog, new)
    elif isinstance(old, Commit):
        new = catalog.resolve("HEAD")
    else:
        old, new = catalog.resolve("HEAD"), old
    task = options.get("task")
    ids = [str(each) for each in ids]

    if isinstance(old, Commit) and isinstance(new, Commit):
        if snapshot or base or any(value for key, value in options.items() if key != "task"):
            raise UsageError("options for reading a file were given, but both sides are versions")
        for name in guideline_names:
            guidelines.named(catalog, name)
        task = None if task is None else catalog.task_named(task).name
        filters = Filters(guideline_names, annotators, ids, task)
        return compare(
            catalog.commits,
            old.depth,
            new.depth,
            filters,
            (old.version, new.version),
            catalog.aliases,
        )

    from lineage.history.intake import Settings
    from lineage.history.preview import diff_files

    filters = Filters(guideline_names, annotators, ids, task)
    return diff_files(catalog, (old, new), options, Settings(snapshot=snapshot, base=base), filters)


def hash_of(catalog: Catalog, source: Any, options: ReadOptions) -> HashResult:
    source = version_or_data(catalog, source)
    if isinstance(source, Commit):
        body = source.body
        return HashResult(body.dataset_hash, body.rows, catalog.versions_with(body.dataset_hash))

    from lineage.history.preview import hash_file

    return hash_file(catalog, source, options)
