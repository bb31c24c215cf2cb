"""Copying some of a table's records, with the types that they have in their source.

Readers give every cell as text. A copy that went through them would lose numbers and lists, so
where both formats have types the source is read once more.
"""

import os
from collections.abc import Iterator
from typing import Any, BinaryIO

import polars as pl

from lineage.formats.files.source import Source
from lineage.formats.options import ReadOptions
from lineage.formats.readers import file_format
from lineage.formats.tables.table import Table
from lineage.formats.writers import output_format, write_rows
from lineage.model.columns import LINE

_TYPED = ("json", "jsonl", "parquet")


def copy_records(
    data: Any,
    options: ReadOptions,
    table: Table,
    lines: pl.Series,
    target: str | os.PathLike[str] | BinaryIO,
) -> None:
    """Write the records at `lines` of `table`, read from `data`: a `Source` or a frame."""
    wanted, named = output_format(target), (options.get("format") or "").lower() or None
    held = file_format(data, named) if isinstance(data, Source) else "frame"
    if wanted in _TYPED and held in ("json", "jsonl"):
        from lineage.formats.copies import json

        json.copy(data, table, lines, target, wanted)
    elif wanted in _TYPED and held in ("parquet", "huggingface", "frame") and table.unit != "file":
        from lineage.formats.copies import arrow

        arrow.copy(data, table, lines, target, wanted)
    else:
        write_rows(_as_text(table, lines), target)


def _as_text(table: Table, lines: pl.Series) -> Iterator[pl.DataFrame]:
    names = {key: name or key for key, name in table.columns.items()}
    yield pl.DataFrame(schema=dict.fromkeys(names.values(), pl.String))
    for batch in table.batches():
        yield batch.filter(pl.col(LINE).is_in(lines.implode())).select(list(names)).rename(names)
