"""Run `diff` and `hash` on versions or files. File readers are imported only for files."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lineage.errors import UsageError, advice
from lineage.formats.options import ReadOptions
from lineage.history.query.diff import Diff, Filters
from lineage.history.query.differences import compare
from lineage.history.query.naming import version_or_data
from lineage.store.catalog import Catalog
from lineage.store.commits import Commit

if TYPE_CHECKING:
    from lineage.model.results import HashResult


def compare_sides(
    catalog: Catalog,
    old: Any,
    new: Any,
    filters: Filters,
    where: str | None,
    committing: dict[str, Any],
    options: ReadOptions,
) -> Diff:
    """`committing` holds the `CommitSettings` under which a file is taken to be committed."""
    old = version_or_data(catalog, old)
    if new is not None:
        new = version_or_data(catalog, new)
    elif isinstance(old, Commit):
        new = catalog.resolve("HEAD")
    else:
        old, new = catalog.resolve("HEAD"), old

    if isinstance(old, Commit) and isinstance(new, Commit):
        if any(committing.values()) or any(v for key, v in options.items() if key != "task"):
            raise UsageError("options for reading a file were given, but both sides are versions")
        return _compare_versions(catalog, old, new, filters, where)
    if where is not None:
        raise UsageError(
            "--where needs two versions", advice("Commit the file", ", or filter with {--id}.")
        )

    from lineage.history.commit.settings import CommitSettings
    from lineage.history.query.preview import diff_files

    # The same options on `commit` would credit the file's labels so, and this is its preview.
    credit: dict[str, Any] = {"guideline": filters.guidelines, "annotator": filters.annotators}
    settings = CommitSettings(**committing, **{k: v[0] for k, v in credit.items() if len(v) == 1})
    return diff_files(catalog, (old, new), options, settings, filters)


def checked_filters(catalog: Catalog, new: Commit, filters: Filters) -> Filters:
    """Check that the filters' guideline and task exist, and spell the task as the store does."""
    for name in filters.guidelines:
        from lineage.history.records import guidelines

        guidelines.named(catalog, name)
    if filters.task is None:
        return filters
    return replace(filters, task=catalog.task_named(filters.task, new).name)


def _compare_versions(
    catalog: Catalog, old: Commit, new: Commit, filters: Filters, where: str | None
) -> Diff:
    filters = checked_filters(catalog, new, filters)
    if where is not None:
        from lineage.history.sql.query import ids_meeting

        early, late = sorted((old, new), key=lambda commit: commit.depth)
        filters = replace(filters, among=ids_meeting(catalog, late, where, early).to_frame())
    names = (old.version, new.version)
    return compare(old, new, filters, names, catalog.aliases)


def hash_of(catalog: Catalog, source: Any, options: ReadOptions) -> HashResult:
    from lineage.model.results import HashResult

    source = version_or_data(catalog, source)
    if isinstance(source, Commit):
        body = source.body
        return HashResult(body.dataset_hash, body.rows, catalog.versions_with(body.dataset_hash))

    from lineage.history.query.preview import hash_file

    return hash_file(catalog, source, options)
