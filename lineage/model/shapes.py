"""Checking JSON against a type, for what comes from a store that someone else may have written."""

from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints, is_typeddict


def fits(value: Any, shape: Any) -> bool:
    """An object may have keys that its `TypedDict` lacks, since a later release may add some."""
    origin, parts = get_origin(shape), get_args(shape)
    if is_typeddict(shape):
        return (
            isinstance(value, dict)
            and shape.__required_keys__ <= value.keys()
            and all(fits(value[k], part) for k, part in get_type_hints(shape).items() if k in value)
        )
    if origin is Literal:
        return value in parts
    if origin is UnionType or type(None) in parts:
        return any(fits(value, part) for part in parts)
    if origin is tuple:
        is_as_long = isinstance(value, list) and len(value) == len(parts)
        return is_as_long and all(map(fits, value, parts))
    if origin in (list, dict):
        items = value.values() if isinstance(value, dict) else value
        return isinstance(value, origin) and all(fits(item, parts[-1]) for item in items)
    return shape is Any or isinstance(value, int | float if shape is float else shape)
