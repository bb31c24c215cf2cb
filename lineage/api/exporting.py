"""Getting a version's rows out."""

from __future__ import annotations

from typing import TYPE_CHECKING, BinaryIO

from lineage.api.base import Base, StrPath

if TYPE_CHECKING:
    import polars as pl

    from lineage.model.results import ExportResult


class Exporting(Base):
    def read(
        self, version: str = "HEAD", *, task: str | None = None, where: str | None = None
    ) -> pl.DataFrame:
        """A version's rows. `where` is a SQL condition on the `dataset` view."""
        import polars as pl

        from lineage.history import export

        catalog, commit = self._at(version)
        columns = export.exported_columns(catalog, commit, task)
        return pl.concat(export.rows_of(catalog, commit, columns, where))

    def export(
        self,
        target: StrPath | BinaryIO,
        version: str = "HEAD",
        *,
        task: str | None = None,
        where: str | None = None,
        format: str | None = None,
    ) -> ExportResult:
        """Write a version's rows to a file."""
        from lineage.history.export import export

        return export(*self._at(version), target, task, where, format)
