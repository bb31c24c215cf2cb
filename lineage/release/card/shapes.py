"""The shape that all the values in a column of an exported file share."""

from collections.abc import Iterable
from typing import Any

MIXED = "mixed"
# A type's name, a list of its items' shape, or an object of its fields'. None where all are null.
Shape = str | list["Shape"] | dict[str, "Shape"] | None
_NAMES = {str: "text", int: "integer", float: "float", bool: "boolean"}


def shape_of(values: Iterable[Any], so_far: Shape = None) -> Shape:
    for value in values:
        so_far = _with(so_far, value)
    return so_far


def _with(shape: Shape, value: Any) -> Shape:
    if value is None:
        return shape
    if isinstance(value, list) and isinstance(shape, list | None):
        return [shape_of(value, shape[0] if shape else None)]
    if isinstance(value, dict) and isinstance(shape, dict | None):
        fields = shape or {}
        return fields | {key: _with(fields.get(key), each) for key, each in value.items()}
    name = _NAMES.get(type(value), MIXED)
    if shape in (None, name):
        return name
    return "float" if shape in ("integer", "float") and name in ("integer", "float") else MIXED
