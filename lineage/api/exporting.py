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
        sample: int | None = None,
        seed: int = 0,
        labels: bool = True,
        format: str | None = None,
        spreadsheet_safe: bool = False,
    ) -> ExportResult:
        """Write a version's rows to a file, or as tasks for a labelling tool.

        `sample` draws that many of the rows that meet `where`. Without `labels`, label cells are
        left empty, for labelling afresh.
        """
        from lineage.history.export import Selection, export

        selection = Selection(task, where, sample, seed, labels)
        return export(*self._at(version), target, selection, format, spreadsheet_safe)
