"""Looking at versions, and at what changed between them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from lineage.api.base import Base, Data, as_texts
from lineage.errors import UsageError
from lineage.formats.options import Names, ReadOptions, checked

if TYPE_CHECKING:
    from lineage.history.query.blame import Story
    from lineage.history.query.diff import Diff
    from lineage.history.records.log import Version, VersionDetails
    from lineage.model.results import HashResult


class Inspecting(Base):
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
        return [version_of(catalog, commit) for commit in versions[::-1][:limit]]

    def show(self, at: str = "HEAD") -> VersionDetails:
        """One version, with its columns and how its rows are labelled."""
        from lineage.history.records.log import details_of

        return details_of(*self._at(at))

    def blame(self, id: str | int, *, at: str = "HEAD", task: str | None = None) -> Story:
        """A row's whole story."""
        from lineage.history.query.blame import blame

        return blame(*self._at(at), str(id), task)

    def hash(self, source: str | Data = "HEAD", **reading: Unpack[ReadOptions]) -> HashResult:
        """The dataset hash of a version, file or table, and the versions that have it."""
        from lineage.history.query.comparison import hash_of

        return hash_of(self._catalog(), source, checked(reading))
