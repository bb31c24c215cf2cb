"""Seeing what a commit would change."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from lineage.api.base import Base, Data
from lineage.formats.options import ReadOptions, checked

if TYPE_CHECKING:
    from lineage.history.diff import Diff


class Previewing(Base):
    def preview(self, data: Data, *, at: str = "HEAD", **options: Any) -> Diff:
        """All that `commit` would change with these options, on top of the version `at`.

        `diff` takes only some of them, and its `guideline` and `annotator` also filter.
        """
        from lineage.history.diff import Filters
        from lineage.history.intake import Settings
        from lineage.history.preview import diff_files

        settings = {key: options.pop(key) for key in Settings.__annotations__ if key in options}
        catalog, commit = self._at(at)
        reading = checked(cast(ReadOptions, options))
        return diff_files(catalog, (commit, data), reading, Settings(**settings), Filters())
