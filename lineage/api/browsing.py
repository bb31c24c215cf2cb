"""Reading a version a page at a time. A version's name is never taken for a file's here."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lineage.api.base import Base, as_texts
from lineage.formats.options import Names

if TYPE_CHECKING:
    from lineage.history.query.change_pages import ChangePage
    from lineage.history.query.check_matches import MatchPage
    from lineage.history.query.search import RowPage
    from lineage.history.records.checks import Check
    from lineage.history.records.log import ColumnInfo
    from lineage.model.columns import Task
    from lineage.quality.trend import Trend


class Browsing(Base):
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
        """
        from lineage.history.query.change_pages import find_changes
        from lineage.history.query.diff import Filters

        guidelines, annotators, labels, kinds = (
            tuple(as_texts(each)) for each in (guideline, annotator, label, change)
        )
        filters = Filters(guidelines, annotators, task=task, labels=labels, kinds=kinds)
        catalog, start = self._at(old)
        return find_changes(catalog, start, catalog.resolve(new), filters, offset, limit)

    def trend(self, at: str = "HEAD", *, task: str | None = None, agreement: bool = True) -> Trend:
        """Each version's class balance up to this one and, which takes longer, its `agreement`."""
        from lineage.history.query.selection import task_of
        from lineage.quality.trend import trend

        catalog, commit = self._at(at)
        return trend(catalog, commit, task_of(catalog, commit, task), agreement)

    def columns(self, at: str = "HEAD") -> list[ColumnInfo]:
        """A version's columns as `show` gives them, without reading any row."""
        from lineage.history.records.log import ColumnInfo

        return [ColumnInfo(c.name, c.role, c.value_type) for c in self._at(at)[1].body.columns]

    def tasks(self, at: str = "HEAD") -> list[Task]:
        """Those that a version has labels for, as they are now declared."""
        catalog, commit = self._at(at)
        columns = (column for column in commit.body.columns if column.role == "label")
        return [catalog.task_named(column.name, commit) for column in columns]

    def checks(self) -> list[Check]:
        """The recorded leak checks of the branch's versions, the newest first."""
        from lineage.history.records.checks import KIND, check_of

        catalog, head = self._at("HEAD")
        records = (r for r in reversed(catalog.records(KIND)) if r.body["commit"] in head.made_of)
        return [check_of(r, catalog.all_commits[r.body["commit"]]) for r in records]

    def check_matches(self, check: str, *, offset: int = 0, limit: int = 50) -> MatchPage:
        """A page of the rows that the check with this id matched."""
        from lineage.history.query.check_matches import find_matches

        return find_matches(self._catalog(), check, offset, limit)
