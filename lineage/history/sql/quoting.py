"""Quote users' names and values safely for SQL."""

import json


def name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "(" + " || chr(0) || ".join(_plain(part) for part in text.split("\0")) + ")"


def constant(value: object, sql_type: str) -> str:
    """Write a list or map as SQL. It goes as one JSON text, which is parsed far faster."""
    return f"({_plain(json.dumps(value))}::JSON::{sql_type})"


def _plain(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
