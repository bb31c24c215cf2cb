"""Hugging Face stores a class as its number, and the names in a table's `features`."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl
import pyarrow

from lineage.errors import InputError, quoted

UNLABELLED = -1


def features_of(schema: Any) -> dict[str, Any]:
    """The features that an Arrow schema carries, if Hugging Face wrote it."""
    try:
        return dict(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    except (ValueError, KeyError, TypeError):
        return {}


def classes_in(*described: Mapping[str, Any]) -> dict[str, list[str]]:
    """By column, the names of a class or of a list of classes, in the order of their numbers."""
    classes: dict[str, list[str]] = {}
    for column, feature in (item for features in described for item in features.items()):
        if names := [name.strip() for name in _names(_item(feature)) if name and name.strip()]:
            classes[column] = list(dict.fromkeys([*classes.get(column, ()), *names]))
    return classes


def with_class_names(frame: pl.DataFrame, features: Mapping[str, Any], source: str) -> pl.DataFrame:
    return frame.with_columns(
        _named(column, features[column.name], f"{source}: the column {quoted(column.name)}")
        for column in frame
        if _has_classes(features.get(column.name))
    )


def _named(column: pl.Series, feature: Any, place: str) -> pl.Series:
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if isinstance(column.dtype, pl.List):
        lists = column.rechunk().to_arrow()
        items = _named(pl.Series(lists.values), _item(feature), place).rechunk().to_arrow()
        bounds = pyarrow.array(lists.offsets.to_numpy())
        rebuilt = pyarrow.LargeListArray.from_arrays(bounds, items, mask=lists.is_null())
        return pl.Series(column.name, rebuilt)
    # Before datasets 4, a sequence of objects was stored as an object of lists.
    if isinstance(column.dtype, pl.Struct) and isinstance(inner := _item(feature), dict):
        fields = [_named(each, inner.get(each.name), place) for each in column.struct.unnest()]
        named = pl.when(column.is_not_null()).then(pl.DataFrame(fields).to_struct())
        return pl.select(named.alias(column.name)).to_series()
    names = _names(feature)
    if not names or not column.dtype.is_integer():
        return column
    if len(bad := column.filter((column >= len(names)) | (column < UNLABELLED))):
        raise InputError(f"{place} holds the class {bad[0]}, but only {len(names)} have names")
    return column.replace_strict(dict(enumerate(names)), default=None, return_dtype=pl.String)


def _item(feature: Any) -> Any:
    """What a list's feature says of its items; any other feature as it is."""
    match feature:
        case {"_type": str(), "feature": item} | {"length": int(), "feature": item} | [item]:
            return item
    return feature


def _has_classes(feature: Any) -> bool:
    return '"ClassLabel"' in json.dumps(feature)


def _names(feature: Any) -> list[str | None]:
    match feature:
        case {"_type": "ClassLabel", "names": list(names)}:
            return [name if name is None else str(name) for name in names]
    return []
