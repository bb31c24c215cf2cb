"""The options that say how a file is read, the same wherever one is."""

from collections.abc import Sequence
from typing import TypedDict

Names = str | Sequence[str]


class ReadOptions(TypedDict, total=False):
    id: Names
    text: Names
    label: Names
    attribute: Names
    ignore: Names
    task: str | None
    annotator_column: str | None
    guideline_column: str | None
    reason_column: str | None
    time_column: str | None
    vote_columns: Names
    format: str | None
    encoding: str | None
    delimiter: str | None
    quotes: bool | None


def checked(options: ReadOptions) -> ReadOptions:
    """`**options` lets any keyword through, and a misspelt one must not be ignored."""
    if unknown := sorted(set(options) - set(ReadOptions.__annotations__)):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    return options


def names(value: Names | None) -> list[str]:
    if value is None:
        return []
    return [value] if isinstance(value, str) else list(value)
