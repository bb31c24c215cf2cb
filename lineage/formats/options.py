"""The options that say how a file is read, each declared once.

Python's keywords, the flags, their `--corpus-` twins, and the upload's parameters and form all come
from `ReadOptions`.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, TypedDict, cast, get_args

Names = str | Sequence[str]
Text = str | None
Switch = bool | None


class Option(NamedTuple):
    """`value` names what it takes in the help. For a switch it is the opposite flag, if any."""

    help: str
    value: str = "COLUMN"
    # Which other inputs than a dataset's file take it.
    also: tuple[str, ...] = ()
    # Its title on the upload page, if that is not its name.
    form: str = ""


_CORPUS, _PREDICTIONS = ("corpus",), ("predictions",)
_BOTH = (*_CORPUS, *_PREDICTIONS)
_ANY_FILE = (*_BOTH, "any file")


# fmt: off
class ReadOptions(TypedDict, total=False):
    id: Annotated[Names, Option("The id column; several are joined.", also=_BOTH)]
    id_prefix: Annotated[Text, Option(
        "Read the id 0 as NAME|0, where a file's ids restart.", "NAME")]
    text: Annotated[Names, Option(
        "A text column; repeat it for pairs.", also=_CORPUS)]
    label: Annotated[Names, Option(
        "A label column; repeat it for several tasks.", also=_BOTH)]
    task: Annotated[Text, Option("The task, where there are several.", "NAME", _PREDICTIONS)]
    attribute: Annotated[Names, Option("Keep this column as an attribute, whatever its name.")]
    ignore: Annotated[Names, Option("Leave this column out.", form="Left out")]
    annotator_column: Annotated[Text, Option("Who gave each label.", form="Annotator")]
    guideline_column: Annotated[Text, Option(
        "The guideline of each label.", form="Guideline")]
    reason_column: Annotated[Text, Option("The reason for each label.", form="Reason")]
    time_column: Annotated[Text, Option("When each label was given.", form="Time")]
    vote_columns: Annotated[Names, Option(
        "Columns that each hold one annotator's votes.", "A,B,C", form="One annotator's votes")]
    votes: Annotated[Names, Option(
        "A column with several votes in a cell, as a list or an object.", form="Several votes")]
    vote_counts: Annotated[Names, Option(
        "Columns that each count one class's votes.", "A,B,C", form="Count of a class's votes")]
    label_columns: Annotated[Names, Option(
        "Columns that each mark one class, as 1 or 0.", "A,B,C", form="One class, as 1 or 0")]
    label_separator: Annotated[Text, Option(
        "What joins several labels, such as |.", "TEXT", _PREDICTIONS)]
    tag_names: Annotated[Names, Option(
        "The names of tokens' numbered tags, from 0.", "O,B-X,I-X", _PREDICTIONS)]
    with_predictions: Annotated[Switch, Option(
        "Take a tool's predictions too, as a model's votes.", "")]
    day_first: Annotated[Switch, Option("How to read 03/04/2025.", "month-first", form="Dates")]
    format: Annotated[Text, Option(
        "Default: what the file's name and fields tell.", "NAME", _ANY_FILE)]
    sheet: Annotated[Text, Option(
        "The sheet of a workbook that has several.", "NAME", _ANY_FILE)]
    encoding: Annotated[Text, Option(
        "The text encoding. Default: utf-8.", "NAME", _ANY_FILE)]
    delimiter: Annotated[Text, Option(
        "What parts the cells, such as ; or tab.", "CHAR", _ANY_FILE)]
    quotes: Annotated[Switch, Option("Whether quote marks wrap cells.", "no-quotes", _ANY_FILE)]
    header: Annotated[Switch, Option(
        "Whether the first row names the columns. If not, they are 1, 2 and so on.", "no-header",
        _ANY_FILE)]
# fmt: on


_DECLARED = ReadOptions.__annotations__
OPTIONS: dict[str, Option] = {name: get_args(hint)[1] for name, hint in _DECLARED.items()}
TYPES = {name: get_args(hint)[0] for name, hint in _DECLARED.items()}


def taken_by(use: str) -> list[str]:
    return [name for name, option in OPTIONS.items() if use in option.also]


def flags(name: str) -> list[str]:
    """An option on the command line, and its opposite, without their dashes."""
    opposite = [OPTIONS[name].value] if TYPES[name] == Switch and OPTIONS[name].value else []
    return [name.replace("_", "-"), *opposite]


def of_corpus(keywords: Mapping[str, Any]) -> ReadOptions:
    """The options that `corpus_id` and the like state."""
    given = {name: keywords[f"corpus_{name}"] for name in taken_by("corpus")}
    return cast(ReadOptions, {k: value for k, value in given.items() if value not in (None, ())})


def checked(options: ReadOptions) -> ReadOptions:
    """`**options` lets any keyword through, and a misspelt one must not be ignored."""
    if unknown := sorted(set(options) - OPTIONS.keys()):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    return options


def is_column_option(option: str) -> bool:
    return option in OPTIONS and OPTIONS[option].value in ("COLUMN", "A,B,C")


def column_options(options: ReadOptions) -> list[str]:
    """Every column that the options name."""
    values: list[Any] = [value for option, value in options.items() if is_column_option(option)]
    return [name for value in values for name in names(value)]


def names(value: Names | None) -> list[str]:
    if value is None:
        return []
    return [value] if isinstance(value, str) else list(value)
