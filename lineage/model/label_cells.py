"""Reading the list or object that a label's cell holds, as JSON, Python or NumPy wrote it."""

import ast
import json
import re
from collections.abc import Iterable
from typing import Any

import polars as pl

_STRING = r"""(?:'(?:[^'\\\n\r\0]|\\[\\'nrt])*'|"(?:[^"\\\n\r\0]|\\[\\"nrt])*")"""
# Nothing that Python would warn about, or take long over.
_PYTHON = re.compile(rf"(?:{_STRING}|True|False|None|-?[0-9]+(?:\.[0-9]+)?|[\[\](){{}}:, ])*+")
_NUMPY = re.compile(rf"\[\s*(?:{_STRING}(?:\s+{_STRING})+|[0-9]+(?:\s+[0-9]+)+)\s*\]")
_BARE = re.compile(r"""\[[^\[\]{}"']*\]""")
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class _Number(str):
    """A number as it was typed."""


_DECODER = json.JSONDecoder(parse_int=_Number, parse_float=_Number, parse_constant=_Number)


def list_in(cell: str) -> list[Any] | None:
    """The cell's list, with numbers as typed."""
    if _NUMPY.fullmatch(cell):
        cell = f"[{','.join(re.findall(f'{_STRING}|[0-9]+', cell))}]"
    value = _value(cell) if cell.startswith("[") else None
    return value if isinstance(value, list) else None


def names_in(cell: str) -> list[Any] | None:
    """As `list_in`, but the names may lack their quotes: `[a, b]`."""
    items = list_in(cell)
    return cell[1:-1].split(",") if items is None and _BARE.fullmatch(cell) else items


def with_sorted_keys(cell: str, nulls: bool = True) -> str:
    """An object in its one spelling; any other cell as it is."""

    def spelled(value: Any) -> str:
        if isinstance(value, dict):
            kept = (key for key in sorted(value) if nulls or value[key] is not None)
            return f"{{{','.join(f'{spelled(key)}:{spelled(value[key])}' for key in kept)}}}"
        if isinstance(value, list):
            return f"[{','.join(map(spelled, value))}]"
        return str(value) if isinstance(value, _Number) else _ENCODER.encode(value)

    value = _value(cell) if cell.startswith("{") else None
    try:
        return spelled(value) if isinstance(value, dict) else cell
    except RecursionError:
        return cell


def as_json(value: object) -> str:
    return _ENCODER.encode(value)


def dumped(values: Iterable[object]) -> pl.Series:
    return pl.Series([_ENCODER.encode(value) for value in values], dtype=pl.String)


def _value(cell: str) -> Any:
    try:
        try:
            value = _DECODER.decode(cell)
        except ValueError:
            if not _PYTHON.fullmatch(cell):
                return None
            value = _DECODER.decode(json.dumps(ast.literal_eval(cell)))
        if "\\u" in cell:
            _ENCODER.encode(value).encode()  # a lone surrogate is not text
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
    return value
