"""Structured cells: JSON values, such as a chat's messages or a list of choices."""

import json
from typing import Any, NamedTuple

import polars as pl

_SPEAKERS, _SPEECH = ("role", "from", "speaker"), ("content", "value", "text")


class Turn(NamedTuple):
    speaker: str
    words: str


def canonical(value: Any) -> str:
    """The one spelling in which a value is stored, whatever the order of its keys."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def words_of(cells: pl.Series) -> pl.Series:
    """What a person would read in each structured cell: its strings, one to a line."""
    words = (cell and "\n".join(_strings(json.loads(cell))) for cell in cells)
    return pl.Series(cells.name, words, dtype=pl.String)


def turns_of(value: Any) -> list[Turn] | None:
    """The turns of a chat or of one message. Any other value has none."""
    messages = value if isinstance(value, list) else [value]
    speakers = [_speaker(message) for message in messages]
    if not messages or None in speakers:
        return None
    return [
        Turn(message[key], "\n".join(_strings(message)))
        for message, key in zip(messages, speakers, strict=True)
    ]


def _speaker(value: Any) -> str | None:
    """The key that names who speaks, if `value` is a message."""
    if not isinstance(value, dict) or not value.keys() & {*_SPEECH, "tool_calls"}:
        return None
    return next((key for key in _SPEAKERS if isinstance(value.get(key), str)), None)


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict):
        speaker = _speaker(value)
        value = [item for key, item in value.items() if key != speaker]
    if isinstance(value, list):
        return [string for item in value for string in _strings(item)]
    return [value] if isinstance(value, str) and value else []
