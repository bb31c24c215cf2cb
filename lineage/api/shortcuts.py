"""Finding metadata that gives the label away."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from lineage.api.base import Base, Data
from lineage.formats.options import ReadOptions, checked
from lineage.store.commits import Commit

if TYPE_CHECKING:
    from lineage.leakage.shortcuts.shortcuts import ShortcutReport


class Shortcuts(Base):
    def shortcuts(
        self,
        source: str | Data = "HEAD",
        *,
        where: str | None = None,
        **reading: Unpack[ReadOptions],
    ) -> ShortcutReport:
        """Whether order, time, text length or an attribute predicts the label beyond chance.

        `source` is a version, file or table. `task` names the label, where there are several.
        """
        from lineage.history.query.naming import version_or_data
        from lineage.leakage.shortcuts import rows as shortcuts_rows
        from lineage.leakage.shortcuts.shortcuts import find_shortcuts

        catalog, options = self._catalog(), checked(reading)
        named = version_or_data(catalog, source)
        if isinstance(named, Commit):
            rows = shortcuts_rows.of_version(catalog, named, options.get("task"), where)
        else:
            rows = shortcuts_rows.of_file(catalog, named, options, where)
        return find_shortcuts(rows)
