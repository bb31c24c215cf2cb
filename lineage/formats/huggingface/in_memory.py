"""A `datasets.Dataset` or `DatasetDict` that a program passes in."""

import sys
from collections.abc import Iterator
from typing import Any

import polars as pl

from lineage.errors import InputError
from lineage.formats.arrow.frames import typed_table
from lineage.formats.tables.table import Table
from lineage.model.columns import column_key

_NAME = "the dataset"
_BATCH_ROWS = 4096


def is_dataset(data: Any) -> bool:
    """Whoever has one has imported the library, which is no dependency of ours."""
    library = sys.modules.get("datasets")
    return isinstance(data, tuple(getattr(library, n, ()) for n in ("Dataset", "DatasetDict")))


def splits_of(data: Any) -> dict[str, Any]:
    return dict(data) if isinstance(data, dict) else {"train": data}


def arrow_parts(split: Any) -> Iterator[Any]:
    """The rows as `select`, `filter` and `shuffle` have left them, unlike those in `split.data`."""
    yield from split.with_format("arrow").iter(_BATCH_ROWS)


def read_dataset(data: Any) -> Table:
    """Where there are several splits, each row's is in the column `split`."""
    from lineage.formats.arrow.class_labels import classes_in, with_class_names  # loads pyarrow

    splits = splits_of(data)
    header = list(dict.fromkeys(name for split in splits.values() for name in split.column_names))
    if not header:
        raise InputError(f"{_NAME} has no rows")
    adds_split = len(splits) > 1 and "split" not in map(column_key, header)
    columns = [*header, "split"] if adds_split else header
    features = {name: split.features.to_dict() for name, split in splits.items()}

    def frames() -> Iterator[pl.DataFrame]:
        for name, split in splits.items():
            absent = {c: None for c in header if c not in split.column_names}
            added = absent | ({"split": str(name)} if adds_split else {})
            for part in arrow_parts(split):
                frame = with_class_names(pl.DataFrame(part), features[name], _NAME)
                cells = (pl.lit(cell, pl.String).alias(column) for column, cell in added.items())
                yield frame.with_columns(cells).select(columns)

    # A test split without labels often has no names for them either.
    classes = classes_in(*(features[name] for name in sorted(splits, key=lambda n: n != "train")))
    return typed_table(_NAME, columns, frames, classes=classes)
