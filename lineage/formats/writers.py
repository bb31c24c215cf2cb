"""Rows as CSV, TSV, JSON, Parquet or a workbook."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import polars as pl

from lineage.errors import UsageError, quoted
from lineage.formats.files.targets import opened_target
from lineage.model.plain import plain
from lineage.model.spreadsheets import FORMULA

# At least one batch, if only to give the columns; and the columns whose text is already JSON.
Writer = Callable[[Iterable[pl.DataFrame], BinaryIO, Collection[str]], None]


def write_rows(
    batches: Iterable[pl.DataFrame],
    target: str | os.PathLike[str] | BinaryIO,
    format: str | None = None,
    json_columns: Collection[str] = (),
) -> int:
    """Returns the number of rows written."""
    writer = WRITERS[output_format(target, format)]
    heights: list[int] = []

    def counted() -> Iterator[pl.DataFrame]:
        for batch in batches:
            heights.append(batch.height)
            yield batch

    with opened_target(target) as file:
        writer(counted(), file, json_columns)
    return sum(heights)


def output_format(
    target: str | os.PathLike[str] | BinaryIO,
    format: str | None = None,
    choices: Collection[str] | None = None,
) -> str:
    is_path = isinstance(target, str | os.PathLike)
    name = (format or (Path(str(target)).suffix[1:] if is_path else "csv")).lower()
    name = name.replace("_", "-")
    if name not in (choices or WRITERS):
        raise UsageError(
            f"cannot write the format of {quoted(format or target)}",
            f"Use one of: {', '.join(choices or WRITERS)}.",
        )
    return name


def escaped(batch: pl.DataFrame) -> pl.DataFrame:
    """With an apostrophe before each cell and name that a spreadsheet would run as a formula."""

    def safe(cells: pl.Series) -> pl.Series:
        is_formula = cells.str.contains(f"^{FORMULA}")
        is_number = cells.str.contains(r"^[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?$")
        return cells.zip_with(~is_formula | is_number, "'" + cells)

    names = safe(pl.Series(batch.columns))
    columns = (safe(column) if column.dtype == pl.String else column for column in batch)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _delimited(separator: str) -> Writer:
    def write(batches: Iterable[pl.DataFrame], file: BinaryIO, _: Collection[str]) -> None:
        for number, batch in enumerate(batches):
            flat = pl.DataFrame([_flat(column) for column in batch])
            file.write(flat.write_csv(separator=separator, include_header=not number).encode())

    return write


def _flat(column: pl.Series) -> pl.Series:
    if not (column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration)):
        return column
    values = column.to_list()
    dump = _dumps if column.dtype.is_nested() else plain
    return pl.Series(column.name, [v if v is None else dump(v) for v in values], dtype=pl.String)


def _json_lines(batch: pl.DataFrame, json_columns: Collection[str]) -> list[str]:
    simple = all(kind == pl.String or kind.is_integer() for kind in batch.dtypes)
    if simple and not json_columns:
        return batch.write_ndjson().split("\n")[:-1]
    return [
        _dumps(row | {name: json.loads(row[name] or "null") for name in json_columns})
        for row in json_rows(batch)
    ]


def json_rows(batch: pl.DataFrame) -> list[dict[str, str | None]]:
    """Rows as dictionaries, with null for the numbers that JSON lacks."""
    finite = (c.set(~c.is_finite().fill_null(True), None) for c in batch if c.dtype.is_float())
    return batch.with_columns(finite).to_dicts()


def _write_jsonl(batches: Iterable[pl.DataFrame], file: BinaryIO, nested: Collection[str]) -> None:
    for batch in batches:
        file.write("".join(f"{line}\n" for line in _json_lines(batch, nested)).encode())


def _write_json(batches: Iterable[pl.DataFrame], file: BinaryIO, nested: Collection[str]) -> None:
    file.write(b"[")
    separator = "\n"
    for batch in batches:
        if batch.height:
            file.write((separator + ",\n".join(_json_lines(batch, nested))).encode())
            separator = ",\n"
    file.write(b"\n]\n")


def _write_parquet(batches: Iterable[pl.DataFrame], file: BinaryIO, _: Collection[str]) -> None:
    import pyarrow.parquet

    tables = (batch.to_arrow() for batch in batches)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(file, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _write_xlsx(batches: Iterable[pl.DataFrame], file: BinaryIO, _: Collection[str]) -> None:
    from lineage.formats.xlsx.writer import write_xlsx

    write_xlsx((pl.DataFrame([_flat(column) for column in batch]) for batch in batches), file)


def _dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=plain)


WRITERS: dict[str, Writer] = {
    "csv": _delimited(","),
    "tsv": _delimited("\t"),
    "json": _write_json,
    "jsonl": _write_jsonl,
    "parquet": _write_parquet,
    "xlsx": _write_xlsx,
}
