"""Getting a version's rows out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, BinaryIO

from lineage.api.base import Base, StrPath
from lineage.formats.options import Names, names

if TYPE_CHECKING:
    import polars as pl

    from lineage.model.results import ExportResult


class Exporting(Base):
    def read(
        self, at: str = "HEAD", *, task: str | None = None, where: str | None = None
    ) -> pl.DataFrame:
        """A version's rows. `where` is a SQL condition on the `dataset` view."""
        import polars as pl

        from lineage.history.query import export

        catalog, commit = self._at(at)
        columns = export.exported_columns(catalog, commit, task)
        return pl.concat(export.rows_of(catalog, commit, columns, where))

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
    ) -> ExportResult:
        """Write a version's rows to a file, or as tasks for a labelling tool.

        `sample` draws that many of the rows that meet `where`. With `labels=False`, label cells are
        left empty, for labelling afresh; doccano gets them only with `labels=True`. `columns` are
        those wanted beside the id.

        `mask_pii` hides what `pii` finds with the same `region` and `patterns`, leaves out the
        attributes that `columns` does not name, and records where the masks stand. `weights` adds
        a column that balances the classes, and the subgroups of the attributes named in `by`.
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
        extras = Extras(mask_pii, names(region), patterns or {}, weights, names(by))
        return export(
            *self._at(at),
            target,
            selection,
            format,
            spreadsheet_safe,
            extras,
            lambda write: self._write(write, None, False),
        )
