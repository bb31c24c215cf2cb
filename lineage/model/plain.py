"""Convert results to values that JSON can hold."""

from dataclasses import fields, is_dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal


def plain(value: object) -> object:
    """The `default` hook of `json.dumps`. A result's fields that begin with `_` are its own."""
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).isoformat()
    if is_dataclass(value):
        shown = (field.name for field in fields(value) if not field.name.startswith("_"))
        return {name: getattr(value, name) for name in shown}
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return str(value)
