"""Printing. Results go to stdout and messages to stderr, and a user's text is only ever text."""

from __future__ import annotations

import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import TYPE_CHECKING

import click

from lineage.errors import counted

if TYPE_CHECKING:
    from rich.text import Text

# Controls would drive the terminal, and direction overrides would reorder the rest of the line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# The exit code.
CHECK_FAILED = 3
# The texts that wait, and whether for stderr. Progress has a thread of its own, and never waits.
_waiting: ContextVar[list[tuple[str, bool]] | None] = ContextVar("waiting", default=None)


@contextmanager
def held() -> Iterator[None]:
    """Print only at the end, so that a command has made all its writes before it reports any."""
    token = _waiting.set([])
    try:
        yield
    finally:
        try:
            flush()
        finally:
            _waiting.reset(token)


def flush() -> None:
    """Print what is held, for a command that is about to wait for the user."""
    waiting = _waiting.get() or []
    texts, waiting[:] = list(waiting), []
    for text, err in texts:
        _print(text, err)


def echo(text: str, err: bool = False) -> None:
    """Print text that is `safe` already."""
    if (waiting := _waiting.get()) is None:
        _print(text, err)
    else:
        waiting.append((text, err))


def _print(text: str, err: bool) -> None:
    """A reader that has seen enough, such as `head`, neither stops the command nor fails it."""
    try:
        click.echo(text, err=err)
    except OSError as error:
        is_closed_on_windows = os.name == "nt" and error.errno == errno.EINVAL
        if not (isinstance(error, BrokenPipeError) or is_closed_on_windows):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def safe(value: object) -> str:
    return _UNSAFE.sub(lambda match: repr(match[0])[1:-1], str(value))


def safe_lines(text: str) -> str:
    return "\n".join(safe(line.expandtabs(4)) for line in re.split(r"\r?\n", text))


def clipped(value: object, most: int = 80) -> str:
    text = "" if value is None else str(value)
    return text if len(text) <= most else text[: most - 1] + "…"


def moment(time: datetime) -> str:
    return time.astimezone().strftime("%Y-%m-%d %H:%M")


def line(text: str = "", *, bold: bool = False, colour: str | None = None) -> None:
    echo(click.style(safe(text), bold=bold or None, fg=colour))


def styled(text: Text) -> None:
    from rich.console import Console

    console = Console(highlight=False)
    with console.capture() as captured:
        console.print(text, soft_wrap=True, end="")
    echo(captured.get())


def heading(text: str) -> None:
    line()
    line(text, bold=True)


def more(left_out: int) -> None:
    if left_out > 0:
        line(f"and {left_out:,} more: see them with --limit N or -o FILE")


def report_notes(texts: Sequence[str]) -> None:
    for text in ("", *texts) if texts else ():
        line(text)


def note(text: str) -> None:
    echo(safe(text), err=True)


def notes(texts: Iterable[str]) -> None:
    for text in texts:
        note(text)


def warnings(texts: Iterable[str]) -> None:
    for text in texts:
        echo(click.style("Warning: ", fg="yellow", bold=True) + safe(text), err=True)


def error(message: str, hint: str | None = None) -> None:
    echo(click.style("Error: ", fg="red", bold=True) + safe_lines(message), err=True)
    if hint:
        note(hint)


def print_json(value: object) -> None:
    import json

    from lineage.model.plain import plain

    echo(json.dumps(value, ensure_ascii=False, default=plain, allow_nan=False))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.text import Text

    from lineage.cli import tables

    lines = list(rows)
    numeric = [
        all(isinstance(row[n], int | float | None) for row in lines) for n in range(len(header))
    ]
    names = [Text(safe(name)) for name in header]
    text = tables.drawn(names, [list(map(_cell, row)) for row in lines], numeric)
    echo("\n".join(each.rstrip() for each in text.rstrip("\n").split("\n")))


def sparse_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table without the columns that hold nothing."""
    lines = list(rows)
    used = [n for n in range(len(header)) if any(row[n] not in (None, "") for row in lines)]
    table([header[n] for n in used], ([row[n] for n in used] for row in lines))


def some(header: Sequence[str], rows: Iterable[Sequence[object]], limit: int, noun: str) -> None:
    """The first lines of a sparse table, of which -o may not write the rest."""
    lines = list(rows)
    if lines[:limit]:
        line()
        sparse_table(header, lines[:limit])
    if len(lines) > limit:
        line(f"... of {counted(len(lines), noun)}: see more with --limit, --json or -o")


def _cell(value: object) -> Text:
    from rich.text import Text

    if isinstance(value, Text):
        return value
    if isinstance(value, bool):
        return Text(str(value).lower())
    return Text("" if value is None else safe(value))
