"""The options that say how a file is read, the same wherever one is."""

from collections.abc import Sequence
from typing import Any, TypedDict

Names = str | Sequence[str]


class ReadOptions(TypedDict, total=False):
    id: Names
    id_prefix: str | None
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
    label_separator: str | None
    with_predictions: bool | None
    day_first: bool | None
    format: str | None
    sheet: str | None
    encoding: str | None
    delimiter: str | None
    quotes: bool | None
    header: bool | None


def checked(options: ReadOptions) -> ReadOptions:
    """`**options` lets any keyword through, and a misspelt one must not be ignored."""
    if unknown := sorted(set(options) - set(ReadOptions.__annotations__)):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    return options


def is_column_option(option: str) -> bool:
    lists = ("id", "text", "label", "attribute", "ignore", "vote_columns")
    return option in lists or option.endswith("_column")


def column_options(options: ReadOptions) -> list[str]:
    """Every column that the options name."""
    values: list[Any] = [value for option, value in options.items() if is_column_option(option)]
    return [name for value in values for name in names(value)]


def names(value: Names | None) -> list[str]:
    if value is None:
        return []
    return [value] if isinstance(value, str) else list(value)
