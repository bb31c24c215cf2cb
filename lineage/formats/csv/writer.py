"""Writing CSV and TSV."""

from collections.abc import Iterable
from typing import BinaryIO

import polars as pl

from lineage.formats.tables.writing import Details, flat


def write_csv(batches: Iterable[pl.DataFrame], file: BinaryIO, _: Details, by: str) -> None:
    for number, batch in enumerate(batches):
        cells = pl.DataFrame([flat(column) for column in batch])
        file.write(cells.write_csv(separator=by, include_header=not number).encode())
