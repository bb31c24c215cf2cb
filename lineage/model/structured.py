"""Structured cells: JSON values, such as a chat's messages or a list of choices.

A cell of a structured column is its value's JSON. A string stands there as it is, unless it would
read as JSON itself, so a column of texts can take in its first list without any cell changing.
"""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec
import polars as pl

# How a message names its speaker, and where it then has its words.
_SPEECH = {
    "role": {"content", "text", "value", "parts", "tool_calls", "function_call"},
    "from": {"value", "content"},
    "speaker": {"text", "content", "value", "utterance"},
}
# What is said in a message or a part of one, in reading order. The rest is ids, tags and media.
_SAID = (
    *("reasoning_content", "reasoning", "thinking"),
    *("content", "value", "text", "utterance", "parts", "refusal"),
    *("tool_calls", "function_call", "function"),
)
_ARGUMENTS = ("arguments", "input", "args")
_TOOLS = {"tool", "function", "function_call", "function_response", "observation", "ipython"}
_MAY_BE_JSON = r'^\s*(?:[\[{"]|(?:true|false|-?[0-9][-+.eE0-9]*)\s*$)'
_NULL = ("null", b"null")
_ESCAPED_COLON = re.compile(rb"\\u003[aA]")
_HAS_MINUS_ZERO = r"-0(?:[,\]}\s]|$)"


class JsonNumber(str):
    """A JSON number, as typed."""

    __slots__ = ()


class Turn(NamedTuple):
    speaker: str
    words: str


def _encodable(value: Any) -> Any:
    if isinstance(value, JsonNumber):
        return msgspec.Raw(value.encode())
    if hasattr(value, "tolist"):  # numpy's arrays and numbers, as pandas holds them
        return value.tolist()
    raise TypeError(f"{type(value).__name__} is not a JSON value")


_IN_ORDER = msgspec.json.Encoder(enc_hook=_encodable)
_SORTED = msgspec.json.Encoder(enc_hook=_encodable, order="sorted")
_DECODER = msgspec.json.Decoder(float_hook=JsonNumber)
_CHECKER = msgspec.json.Decoder(msgspec.Raw)


def canonical(value: Any) -> str:
    """The one spelling in which a value is stored, whatever the order of its keys."""
    return _SORTED.encode(value).decode()


def as_typed(value: Any) -> str:
    """A value's JSON, with its keys in their own order."""
    return typed_bytes(value).decode()


def typed_bytes(value: Any) -> bytes:
    return _IN_ORDER.encode(value)


def is_json(cell: str | bytes) -> bool:
    """Whether a structured column reads this cell as JSON. It reads any other as a string."""
    try:
        _CHECKER.decode(cell)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return False
    return cell.strip() not in _NULL


def value_of(cell: str) -> Any:
    """A structured cell's value. A fraction is a `JsonNumber`, so that it keeps its digits.

    A key that an object has twice gives a list of its values, so that no words are lost.
    """
    try:
        value = _DECODER.decode(cell)
        if "{" in cell and may_lack_keys(value, cell.encode()):
            value = json.loads(cell, parse_float=JsonNumber, object_pairs_hook=_with_every_value)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return cell
    return cell if value is None else value


def may_lack_keys(value: Any, text: bytes) -> bool:
    """Whether `value` may have lost a repeated key of the JSON `text`: then it has fewer colons."""
    try:
        return _colons(typed_bytes(value)) != _colons(text) + len(_ESCAPED_COLON.findall(text))
    except (UnicodeError, RecursionError):
        return True


def _colons(text: bytes) -> int:
    """Several times as quick as `count`, where they are few."""
    return len(text) - len(text.replace(b":", b""))


def _with_every_value(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    every: dict[str, list[Any]] = {}
    for key, value in pairs:
        every.setdefault(key, []).append(value)
    return {key: values if len(values) > 1 else values[0] for key, values in every.items()}


def cell_of(value: Any) -> str:
    """The cell that stores a value in a structured column."""
    return value if type(value) is str and value and not is_json(value) else canonical(value)


def cells_of_values(values: Sequence[Any]) -> pl.Series:
    """Values as cells, with their keys in their own order. None, NaN and "" leave a cell empty."""
    strings = pl.Series([v or None if type(v) is str else None for v in values], dtype=pl.String)
    others = pl.Series(
        [None if type(v) is str else typed_bytes(v) for v in values], dtype=pl.Binary
    )
    return string_cells(strings).fill_null(others.cast(pl.String).replace("null", None))


def canonical_cells(cells: pl.Series) -> pl.Series:
    """Cells of JSON text, however it was spaced and ordered, as a structured column stores them."""
    stored = _changed(cells, _MAY_BE_JSON, _respelled, pl.Binary)
    # -0 is the one number whose spelling the quick decoder loses.
    if len(places := cells.str.contains(_HAS_MINUS_ZERO).arg_true()):
        stored = stored.clone().scatter(places, list(map(_exactly, cells.gather(places))))
    return stored


def _respelled(cell: bytes) -> bytes:
    try:
        value = _DECODER.decode(cell)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return cell
    if value is None:
        return cell
    return cell_of(value).encode() if type(value) is str else _SORTED.encode(value)


def _exactly(cell: str) -> str:
    if not is_json(cell):
        return cell
    return cell_of(json.loads(cell, parse_int=JsonNumber, parse_float=JsonNumber))


def string_cells(strings: pl.Series) -> pl.Series:
    """Strings as a structured column stores them."""
    return _changed(strings, _MAY_BE_JSON, cell_of)


def text_cells(cells: pl.Series) -> pl.Series:
    """Structured cells as a column of text holds them, where no string needs quotes."""
    return _changed(cells, '^"', lambda cell: str(value_of(cell)) or None)


def json_cells(cells: pl.Series) -> pl.Series:
    """Structured cells with their strings in quotes too, so that each is valid JSON."""
    return _changed(cells, "", lambda c: c if is_json(c) else _SORTED.encode(c.decode()), pl.Binary)


def holds_json(cells: pl.Series) -> bool:
    """Whether any of these texts would read as something else in a structured column."""
    return any(map(is_json, cells.filter(cells.str.contains(_MAY_BE_JSON))))


def _changed(
    cells: pl.Series,
    pattern: str,
    change: Callable[[Any], Any],
    kind: type[pl.DataType] = pl.String,
) -> pl.Series:
    """`cells`, with `change` made to those that match. Bytes are the quicker `kind` to hand it."""
    matches = cells.str.contains(pattern).fill_null(False)
    if not matches.any():
        return cells
    pairs = zip(cells.cast(kind).to_list(), matches.to_list(), strict=True)
    return pl.Series(cells.name, [change(c) if match else c for c, match in pairs], kind).cast(
        pl.String
    )


def words_of(cells: pl.Series) -> pl.Series:
    """What a person would read in each structured cell: its strings and numbers, one to a line."""
    return _changed(cells, _MAY_BE_JSON, lambda cell: "\n".join(words_in(value_of(cell))))


def turns_of(value: Any) -> list[Turn] | None:
    """The turns of a chat or of one message. Any other value has none."""
    messages = value if isinstance(value, list) else [value]
    turns = []
    for message in messages:
        if (speaker := _speaker(message)) is None:
            return None
        turns.append(Turn(speaker, "\n".join(_said(message, speaker in _TOOLS))))
    return turns or None


def _speaker(value: Any) -> str | None:
    """Who speaks, if `value` is a message."""
    if isinstance(value, dict):
        for key, speech in _SPEECH.items():
            if type(speaker := value.get(key)) is str and not speech.isdisjoint(value):
                return speaker
    return None


def words_in(value: Any) -> list[str]:
    """What a person would read in a value, a string or number at a time."""
    if isinstance(value, list):
        return [words for item in value for words in words_in(item)]
    if not isinstance(value, dict):
        return _leaves(value)
    if (speaker := _speaker(value)) is not None:
        return _said(value, speaker in _TOOLS)
    # A part of a message has a type, and a choice has a letter.
    if "text" in value and value.keys() <= {"text", "type", "label"}:
        return words_in(value["text"])
    return words_in(list(value.values()))


def _said(value: Any, by_tool: bool) -> list[str]:
    """The words of a message, or of any part of one."""
    if isinstance(value, list):
        return [words for item in value for words in _said(item, by_tool)]
    if not isinstance(value, dict):
        return _leaves(_unpacked(value) if by_tool else value)
    if len(value) == 2 and type(content := value.get("content")) is str and not by_tool:
        return [content] if content else []
    by_tool = by_tool or value.get("type") == "tool_result"
    words = [words for key in _SAID if key in value for words in _said(value[key], by_tool)]
    if "name" in value and (key := next((key for key in _ARGUMENTS if key in value), None)):
        return [*words, *_leaves([value["name"], _unpacked(value[key])])]
    is_data = not words and "type" not in value and _speaker(value) is None
    return _leaves(value) if is_data else words


def _unpacked(value: Any) -> Any:
    """Tools take and give JSON inside a string."""
    return value_of(value) if isinstance(value, str) and value.startswith(("{", "[")) else value


def _leaves(value: Any) -> list[str]:
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return [words for item in items for words in _leaves(item)]
    return [] if value is None or value == "" or isinstance(value, bool) else [str(value)]
