"""Guidelines and their documents."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from lineage.api.base import Base, StrPath

if TYPE_CHECKING:
    from lineage.history.records.guidelines import Guideline


class Guidelines(Base):
    def add_guideline(
        self,
        name: str,
        document: StrPath | None = None,
        *,
        message: str | None = None,
        dry_run: bool = False,
    ) -> Guideline:
        """Record a guideline, or give one its document, which then never changes."""
        from lineage.history.records import guidelines

        path = None if document is None else Path(document)
        return self._write(lambda t: guidelines.add(t, name, path), message, dry_run)

    def guidelines(self) -> list[Guideline]:
        """In order of first use, and then those not yet used."""
        from lineage.history.records import guidelines

        return list(guidelines.listing(self._catalog()))

    def guideline(self, name: str) -> Guideline:
        from lineage.history.records import guidelines

        return guidelines.named(self._catalog(), name)

    def guideline_document(self, name: str) -> bytes | None:
        from lineage.history.records import guidelines

        return guidelines.document_of(self._catalog(), self.guideline(name).name)

    def diff_guidelines(self, old: str, new: str) -> str:
        """A unified diff of two guidelines' documents."""
        from lineage.history.records import guidelines

        return guidelines.difference(self._catalog(), old, new)
