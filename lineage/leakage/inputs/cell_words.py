"""The words in one field of many records, whether it holds texts, chats, lists or objects."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl

from lineage.formats.json.values import without_collector
from lineage.formats.tables.table import is_text
from lineage.model.structured import Turn, as_typed, turns_of, value_of, words_in

# A table's cells, or the values of a JSON file that are not all strings.
Cells = pl.Series | list[Any]

_BRACKETED = r"(?s)^\s*[\[{].*[\]}]\s*$"
_ASKERS = {"user", "human", "prompter"}
_QUESTIONS = ("stem", "question", "prompt")
# In characters. A shorter turn, such as "Go on, please.", says nothing without its chat.
_SHORTEST_TURN = 20


class Words(NamedTuple):
    """`whole` is all that a cell says, and `main` its question, if it has one among other words.

    `parts` are its choices or replies. It is None where every cell is one plain text.
    `turns` are the other questions of a chat.
    """

    whole: pl.Series
    main: pl.Series
    parts: pl.Series | None
    turns: pl.Series | None = None


def words_in_field(cells: Cells, key: str, is_support: bool) -> Words:
    if isinstance(cells, pl.Series):
        # Brackets alone prove nothing: prose may begin and end with "[NAME]".
        bracketed = cells.filter(cells.str.contains(r"^\s*[\[{]"))
        bracketed = bracketed.filter(bracketed.str.contains(_BRACKETED))
        if all(_unpacked(cell, is_support) is cell for cell in bracketed):
            return Words(cells, cells, None)
        cells = cells.to_list()
    with without_collector():
        whole, main, *lists = zip(*(_taken_apart(c, key, is_support) for c in cells), strict=True)
    # A list of lists is slow to build, so the parts travel joined.
    return Words(strings(whole), strings(main), *(strings(each).str.split("\0") for each in lists))


def strings(cells: Any) -> pl.Series:
    """Web text is often cut inside an emoji. Such half a character is read as a question mark."""
    try:
        return pl.Series(cells, dtype=pl.String)
    except UnicodeError:
        return strings(
            [c if is_text(c or "") else c.encode(errors="replace").decode() for c in cells]
        )


def _taken_apart(cell: Any, key: str, is_support: bool) -> tuple[str | None, ...]:
    value = _unpacked(cell, is_support) if type(cell) is str else cell
    if value is None or type(value) is str:
        return value, value, value if is_support else None, None
    if turns := turns_of(value) or _plain_turns(value, key):
        return _of_chat(turns)
    parts = list(_parts(value))
    whole = "\n".join(parts)
    if isinstance(value, dict):
        for question in (value[key] for key in _QUESTIONS if isinstance(value.get(key), str)):
            return whole, question, "\0".join(part for part in parts if part != question), None
    return whole, whole, "\0".join(parts) if is_support else None, None


def _unpacked(cell: str, is_support: bool) -> Any:
    """The list or object that a cell spells, as JSON or as pandas prints it."""
    if not cell.lstrip().startswith(("[", "{")):
        return cell
    value = value_of(cell)
    if value is cell and cell.startswith(("['", "[{'", "{'")):
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            value = ast.literal_eval(cell)
            return value if isinstance(value, list | dict) else cell
    # A table spells its objects without spaces. Any other is a text, and is copied as it stands.
    is_prose = isinstance(value, dict) and not is_support and as_typed(value) != cell
    return cell if is_prose and not value.keys() & {"text", "content", *_QUESTIONS} else value


def _plain_turns(value: Any, key: str) -> list[Turn]:
    are_turns = key == "turns" and isinstance(value, list)
    return [Turn("user", "\n".join(words_in(turn))) for turn in value] if are_turns else []


def _of_chat(turns: list[Turn]) -> tuple[str | None, ...]:
    """The question is the user's longest turn, and the reply to it supports it."""
    said = [turn.words for turn in turns]
    asked = [n for n, turn in enumerate(turns) if turn.speaker.lower() in _ASKERS and turn.words]
    if not asked:
        return "\n".join(said), "\n".join(said), said[-1], None
    longest = max(asked, key=lambda n: len(said[n]))
    reply = said[longest + 1 : longest + 2] if longest + 1 not in asked else []
    others = (said[n] for n in asked if n != longest and len(said[n]) >= _SHORTEST_TURN)
    return "\n".join(said), said[longest], "".join(reply), "\0".join(others) or None


def _parts(value: Any) -> Iterator[str]:
    """Each choice or answer by itself, without its letter, score or position."""
    if isinstance(value, list):
        for item in value:
            yield from _parts(item)
    elif not isinstance(value, dict) or turns_of(value):
        yield from words_in(value)
    elif "text" in value and value.keys() <= {"text", "type", "label", "answer_start"}:
        yield from _parts(value["text"])
    elif len(value) > 1 and all(str(score) in ("0", "1", "0.0", "1.0") for score in value.values()):
        yield from value
    else:
        yield from _parts([item for key, item in value.items() if key != "labels"])
