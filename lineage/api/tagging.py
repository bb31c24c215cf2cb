"""Naming versions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lineage.api.base import Base

if TYPE_CHECKING:
    from lineage.history.records.tags import Tag


class Tagging(Base):
    def tag(
        self,
        name: str,
        version: str = "HEAD",
        *,
        force: bool = False,
        message: str | None = None,
        dry_run: bool = False,
    ) -> Tag:
        """Name a version. Only `force` moves a name that is taken."""
        from lineage.history.records import tags

        return self._write(lambda t: tags.add(t, name, version, force), message, dry_run)

    def delete_tag(self, name: str, *, message: str | None = None, dry_run: bool = False) -> Tag:
        from lineage.history.records import tags

        return self._write(lambda t: tags.delete(t, name), message, dry_run)

    def tags(self) -> list[Tag]:
        from lineage.history.records import tags

        return list(tags.listing(self._catalog()))
