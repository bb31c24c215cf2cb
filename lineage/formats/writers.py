"""Choosing the writer for a file, and writing rows with it."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, BinaryIO

import polars as pl

from lineage.errors import UsageError, quoted
from lineage.formats.files.names import suffix_of
from lineage.formats.files.targets import opened_target
from lineage.formats.registry import FORMATS, format_names, with_suffix
from lineage.formats.tables.writing import Details
from lineage.model.spreadsheets import FORMULA

if TYPE_CHECKING:
    from lineage.formats.tools.task_files import Dataset


def write_rows(
    batches: Iterable[pl.DataFrame],
    target: str | os.PathLike[str] | BinaryIO,
    format: str | None = None,
    details: Details | None = None,
) -> int:
    """Returns the number of rows written."""
    writer = FORMATS[output_format(target, format)].write
    assert writer is not None
    heights: list[int] = []

    def counted() -> Iterator[pl.DataFrame]:
        for batch in batches:
            heights.append(batch.height)
            yield batch

    with opened_target(target) as file:
        writer(counted(), file, details or Details())
    return sum(heights)


def write_tasks(
    format: str,
    batches: Iterable[pl.DataFrame],
    target: str | os.PathLike[str] | BinaryIO,
    data: "Dataset",
) -> None:
    """Write a version's rows in a format that must know their texts and tasks."""
    writer = FORMATS[format].write_dataset
    assert writer is not None
    if FORMATS[format].folder:
        writer(batches, target, data)
    else:
        with opened_target(target) as file:
            writer(batches, file, data)


def output_format(
    target: str | os.PathLike[str] | BinaryIO,
    format: str | None = None,
    of_version: bool = False,
) -> str:
    """The format that is named, or that the suffix tells. A version's rows can take more."""
    choices = format_names(lambda f: f.write or (of_version and f.write_dataset))
    choices.sort(key=lambda name: FORMATS[name].folder)
    is_path = isinstance(target, str | os.PathLike)
    name = (format or (suffix_of(str(target))[1:] if is_path else "csv")).lower()
    name = name.replace("_", "-")
    if not format and (by_suffix := with_suffix(f".{name}")) and FORMATS[by_suffix].tags_only:
        name = by_suffix
    if name not in choices:
        raise UsageError(
            f"cannot write the format of {quoted(format or target)}",
            f"Use one of: {', '.join(choices)}.",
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
