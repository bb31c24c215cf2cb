"""Finding personal details."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Unpack

from lineage.api.base import Base, Data
from lineage.formats.options import Names, ReadOptions, checked, names

if TYPE_CHECKING:
    from lineage.release.pii.scan import PiiReport


class FindingPii(Base):
    def pii(
        self,
        source: str | Data = "HEAD",
        *,
        where: str | None = None,
        region: Names | None = None,
        patterns: Mapping[str, str] | None = None,
        **reading: Unpack[ReadOptions],
    ) -> PiiReport:
        """Phone and card numbers, and e-mail and IP addresses, in a version, file or table.

        `region` names the countries of phone numbers without a country code. `patterns` gives
        other kinds of detail their regular expressions.
        """
        from lineage.release.pii.finder import Finder
        from lineage.release.pii.scan import scan

        finder = Finder(names(region), patterns or {})
        return scan(self._catalog(), source, checked(reading), where, finder)
