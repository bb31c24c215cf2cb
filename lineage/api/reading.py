"""Looking at versions, and getting their rows out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, BinaryIO, Unpack

from lineage.api.base import Base, Data, StrPath, as_texts
from lineage.errors import UsageError
from lineage.formats.options import Names, ReadOptions, checked, names
from lineage.model.display import Results
from lineage.model.record_kinds import CHECK

if TYPE_CHECKING:
    import duckdb
    import polars as pl

    from lineage.history.query.blame import Story
    from lineage.history.query.change_pages import ChangePage
    from lineage.history.query.check_matches import MatchPage
    from lineage.history.query.diff import Diff
    from lineage.history.query.search import RowPage
    from lineage.history.records.checks import Check
    from lineage.history.records.details import ColumnInfo, VersionDetails
    from lineage.history.records.log import Version
    from lineage.history.sql.query import View
    from lineage.history.status.status import Status
    from lineage.model.columns import Task
    from lineage.model.results import ExportResult, HashResult
    from lineage.quality.trend import Trend
    from lineage.release.stats.results import Stats


class Reading(Base):
    def diff(
        self,
        old: str | Data,
        new: str | Data | None = None,
        *,
        guideline: Names | None = None,
        annotator: Names | None = None,
        ids: Names | None = None,
        where: str | None = None,
        snapshot: bool = False,
        adjudicate: bool = False,
        update_text: bool = False,
        base: str | None = None,
        **reading: Unpack[ReadOptions],
    ) -> Diff:
        """What changed between two versions, files or tables.

        A lone version is compared with HEAD, and HEAD with a lone file. `task` keeps to one task.
        """
        from lineage.history.query.comparison import compare_sides
        from lineage.history.query.diff import Filters

        filters = Filters(
            as_texts(guideline), as_texts(annotator), as_texts(ids), reading.get("task")
        )
        committing = {
            "snapshot": snapshot,
            "adjudicate": adjudicate,
            "update_text": update_text,
            "base": base,
        }
        return compare_sides(
            self._catalog(), old, new, filters, where, committing, checked(reading)
        )

    def log(self, at: str = "HEAD", *, limit: int | None = None) -> list[Version]:
        """The versions up to `at`, the newest first."""
        from lineage.history.records.log import version_of

        if limit is not None and limit < 0:
            raise UsageError(f"the limit must be 0 or more, not {limit}")
        catalog = self._catalog()
        catalog.require_store()
        versions = catalog.versions if at == "HEAD" else catalog.resolve(at).versions
        return Results(version_of(catalog, commit) for commit in versions[::-1][:limit])

    def show(self, at: str = "HEAD") -> VersionDetails:
        """One version, with its columns and how its rows are labelled."""
        from lineage.history.records.details import details_of

        return details_of(*self._at(at))

    def status(self) -> Status:
        """Where the store stands, and what to do next. It asks no remote."""
        from lineage.history.status.status import status

        return status(self._store, self._author)

    def blame(self, id: str | int, *, at: str = "HEAD", task: str | None = None) -> Story:
        """A row's whole story. One without an id of its own is named by its text."""
        from lineage.history.query.blame import blame

        return blame(*self._at(at), str(id), task)

    def hash(self, source: str | Data = "HEAD", **reading: Unpack[ReadOptions]) -> HashResult:
        """The dataset hash of a version, file or table, and the versions that have it."""
        from lineage.history.query.comparison import hash_of

        return hash_of(self._catalog(), source, checked(reading))

    def rows(
        self,
        at: str = "HEAD",
        *,
        search: str | None = None,
        label: str | None = None,
        status: str | None = None,
        task: str | None = None,
        offset: int = 0,
        limit: int = 50,
    ) -> RowPage:
        """A page of rows, in the order in which they were added.

        A row matches `search` if each of its words is in the id or a text, in any case.
        """
        from lineage.history.query.search import find_rows

        return find_rows(*self._at(at), task, search, label, status, offset, limit)

    def changes(
        self,
        old: str,
        new: str = "HEAD",
        *,
        guideline: Names | None = None,
        annotator: Names | None = None,
        label: Names | None = None,
        change: Names | None = None,
        task: str | None = None,
        offset: int = 0,
        limit: int = 50,
    ) -> ChangePage:
        """A page of what `diff` finds between two versions, with the rows' texts.

        `label` keeps the changes from or to a label, and `change` those of a kind.
        From `v0`, before the first version, every row is added.
        """
        from lineage.history.query.change_pages import BEFORE_ALL, find_changes
        from lineage.history.query.diff import Filters

        guidelines, annotators, labels, kinds = (
            tuple(as_texts(each)) for each in (guideline, annotator, label, change)
        )
        filters = Filters(guidelines, annotators, task=task, labels=labels, kinds=kinds)
        catalog, end = self._at(new)
        start = None if old == BEFORE_ALL else catalog.resolve(old)
        return find_changes(catalog, start, end, filters, offset, limit)

    def trend(self, at: str = "HEAD", *, task: str | None = None, agreement: bool = True) -> Trend:
        """Each version's class balance up to this one and, which takes longer, its `agreement`."""
        from lineage.history.query.selection import task_of
        from lineage.quality.trend import trend

        catalog, commit = self._at(at)
        return trend(catalog, commit, task_of(catalog, commit, task), agreement)

    def columns(self, at: str = "HEAD") -> list[ColumnInfo]:
        """A version's columns as `show` gives them, without reading any row."""
        from lineage.history.records.details import ColumnInfo

        return list(map(ColumnInfo.of, self._at(at)[1].body.columns))

    def tasks(self, at: str = "HEAD") -> list[Task]:
        """Those that a version has labels for, as they are now declared."""
        catalog, commit = self._at(at)
        columns = (column for column in commit.body.columns if column.role == "label")
        return [catalog.task_named(column.name, commit) for column in columns]

    def classes(self, at: str = "HEAD", *, task: str | None = None) -> list[str]:
        """A task's declared classes, and then the others that a version's labels name."""
        from lineage.history.query.classes import classes_of
        from lineage.history.query.selection import task_of

        catalog, commit = self._at(at)
        return classes_of(catalog, commit, task_of(catalog, commit, task))

    def checks(self) -> list[Check]:
        """The recorded leak checks of the branch's versions, the newest first."""
        from lineage.history.records.checks import check_of

        catalog, head = self._at("HEAD")
        records = (r for r in reversed(catalog.records(CHECK)) if r.body["commit"] in head.made_of)
        return Results(check_of(r, catalog.all_commits[r.body["commit"]]) for r in records)

    def check_matches(self, check: str, *, offset: int = 0, limit: int = 50) -> MatchPage:
        """A page of the rows that the check with this id matched."""
        from lineage.history.query.check_matches import find_matches

        return find_matches(self._catalog(), check, offset, limit)

    def sql(self, query: str, *, at: str = "HEAD") -> pl.DataFrame:
        """Run a query, which can neither change the store nor read other files."""
        from lineage.formats.arrow.json_columns import with_values
        from lineage.history.sql.query import run

        with self.connect(at=at) as connection:
            return with_values(run(connection, query, keeps_json=True))

    def connect(self, at: str = "HEAD") -> duckdb.DuckDBPyConnection:
        """The DuckDB connection that `sql` uses. It does not see later commits."""
        from lineage.history.sql.views import connect

        return connect(*self._at(at))

    def schema(self, at: str = "HEAD") -> list[View]:
        """The views and table functions that `sql` can read."""
        from lineage.history.sql.query import schema

        with self.connect(at=at) as connection:
            return list(schema(connection))

    def stats(
        self,
        at: str = "HEAD",
        *,
        since: str | None = None,
        by: Names = (),
        task: str | None = None,
        where: str | None = None,
        sample_where: str | None = None,
    ) -> Stats:
        """Class balance, text lengths and coverage, beside those of the version `since`.

        `by` names an attribute, whose values are the subgroups, or identity columns.
        `sample_where` says which rows people labelled as a random sample, where a model did all.
        """
        from lineage.release.stats.summary import stats

        catalog, commit = self._at(at)
        earlier = None if since is None else catalog.resolve(since)
        return stats(catalog, commit, task, names(by), where, earlier, sample_where)

    def read(
        self, at: str = "HEAD", *, task: str | None = None, where: str | None = None
    ) -> pl.DataFrame:
        """A version's rows. `where` is a SQL condition on the `dataset` view."""
        from lineage.history.query.export import frame_of

        return frame_of(*self._at(at), task, where)

    def export_rows(
        self,
        target: StrPath | BinaryIO,
        at: str = "HEAD",
        *,
        search: str | None = None,
        label: str | None = None,
        status: str | None = None,
        task: str | None = None,
        format: str | None = None,
    ) -> ExportResult:
        """Write all that `rows` finds as `xlsx`, `csv` or `tsv`, to be edited and committed."""
        from lineage.history.query.export import export_for_editing
        from lineage.history.query.search import matching

        catalog, commit = self._at(at)
        ids = None
        if search or label or status:
            ids = matching(catalog, commit, task, search, label, status)[1]["id"]
        return export_for_editing(catalog, commit, target, ids, format)

    def export(
        self,
        target: StrPath | BinaryIO,
        at: str = "HEAD",
        *,
        task: str | None = None,
        where: str | None = None,
        sample: int | None = None,
        seed: int = 0,
        labels: bool | None = None,
        format: str | None = None,
        spreadsheet_safe: bool = False,
        columns: Names | None = None,
        mask_pii: bool = False,
        region: Names | None = None,
        patterns: Mapping[str, str] | None = None,
        weights: bool = False,
        by: Names | None = None,
        soft_labels: bool = False,
    ) -> ExportResult:
        """Write a version's rows to a file, or as tasks for a labelling tool.

        `sample` draws that many of the rows that meet `where`. With `labels=False`, label cells are
        left empty, for labelling afresh; doccano gets them only with `labels=True`. `columns` are
        those wanted beside the id.

        `mask_pii` hides what `pii` finds with the same `region` and `patterns`, leaves out the
        attributes that `columns` does not name, and records where the masks stand. `weights` adds
        a column that balances the classes, and the subgroups of the attributes named in `by`.
        `soft_labels` adds `p_CLASS`, each class's share of a row's counted votes.
        """
        from lineage.history.query.export import Selection
        from lineage.release.exporting import Extras, export

        wanted = None if columns is None else names(columns)
        selection = Selection(
            task,
            where,
            sample,
            seed,
            labels=labels is None or bool(labels),
            labels_asked=bool(labels),
            columns=wanted,
            attributes=not mask_pii,
        )
        extras = Extras(mask_pii, names(region), patterns or {}, weights, names(by), soft_labels)
        return export(
            *self._at(at),
            target,
            selection,
            format,
            spreadsheet_safe,
            extras,
            lambda write: self._write(write, None, False),
        )
