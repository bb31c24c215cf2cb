"""Store a record's row ids in tables beside its manifest, so that they can be erased."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lineage.model.records import Record
from lineage.store.catalog import Catalog

if TYPE_CHECKING:
    import polars as pl


def table_of(catalog: Catalog, record: Record) -> pl.DataFrame:
    """The one Parquet file of a model, a check, an audit or a masked export."""
    import polars as pl

    from lineage.history.read.timeline import reading_store

    with reading_store():
        return pl.read_parquet(catalog.read(record.files[0]))
