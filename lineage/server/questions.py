"""A hint as a question: its words, and between them the answers that an upload can be given."""

import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from lineage.errors import Flag, pieces_for
from lineage.formats.options import OPTIONS, TYPES, Switch, flags, names
from lineage.model.label_hints import Declaring


@dataclass(frozen=True)
class Setting:
    """A parameter of the upload, with the `values` that the hint offers, if any.

    With a `task`, it is one of `kind`, `labels` and `abstain`, and goes into `tasks`.
    """

    name: str
    values: tuple[str, ...] = ()
    task: str | None = None


@dataclass(frozen=True)
class Piece:
    """`text` is as the command line says it. All of `answer` is given at once."""

    text: str
    answer: tuple[Setting, ...] = ()


def question(hint: str, parameters: Collection[str]) -> tuple[Piece, ...]:
    """Without the advice that needs an option other than these `parameters`."""
    meanings = {flag: meant for name in parameters for flag, meant in _flags_of(name)}
    said = pieces_for(hint, meanings)
    pieces: list[Piece] = []
    for piece in _pieces(said, meanings):
        if piece.answer and pieces[-1:] == [Piece(" ")] and pieces[-2:][0].answer:
            first, pieces = pieces[-2], pieces[:-2]
            piece = Piece(f"{first.text} {piece.text}", _joined(first.answer, piece.answer))
        elif not piece.answer and pieces and not pieces[-1].answer:
            piece = Piece(pieces.pop().text + piece.text)
        pieces.append(piece)
    return tuple(pieces)


def _joined(first: tuple[Setting, ...], then: tuple[Setting, ...]) -> tuple[Setting, ...]:
    """A repeated option is one setting."""
    if first[-1].name != then[0].name:
        return first + then
    return (*first[:-1], replace(then[0], values=first[-1].values + then[0].values), *then[1:])


def _flags_of(name: str) -> Iterator[tuple[str, Setting]]:
    if TYPES.get(name) == Switch:
        for flag, value in zip(flags(name), ("true", "false"), strict=False):
            yield f"--{flag}", Setting(name, (value,))
    else:
        yield f"--{name.replace('_', '-')}", Setting(name)


def _pieces(said: Sequence[str], meanings: dict[str, Setting]) -> Iterator[Piece]:
    left = [each for each in said if each]
    while left:
        text = left.pop(0)
        if isinstance(text, Declaring):
            given = text.given.items()
            yield Piece(text, tuple(Setting(k, tuple(names(v)), text.task) for k, v in given))
        elif not isinstance(text, Flag):
            yield Piece(text)
        elif left[:1] == [" "] and left[1:] and not isinstance(left[1], Flag):
            value, left = left[1], left[2:]
            setting = meanings[text]
            yield Piece(f"{text} {value}", (replace(setting, values=_values(setting.name, value)),))
        else:
            # A field takes the place of the capitals in `--task NAME`.
            blank = re.match(r"( [A-Z]{4,}\b)?", left[0] if left else "")
            assert blank is not None
            left[:1] = [each[blank.end() :] for each in left[:1]]
            yield Piece(text + blank[0], (meanings[text],))


def _values(name: str, written: str) -> tuple[str, ...]:
    """What a shell and the command line would make of it."""
    with suppress(ValueError):
        (written,) = shlex.split(written)
    is_list = name in OPTIONS and OPTIONS[name].value in ("A,B,C", "O,B-X,I-X")
    return tuple(written.split(",")) if is_list else (written,) * (written != "NAME")
