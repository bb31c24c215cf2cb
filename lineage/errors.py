"""The errors that users can cause or fix, and helpers for wording them."""

import sys
from collections.abc import Container, Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


class LineageError(Exception):
    """A failure, with its cause in `message` and the way out in `hint`."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}" if self.hint else self.message


class InputError(LineageError):
    """A file, table or query cannot be read as it is."""


class UsageError(LineageError):
    """The options given make no sense, alone or together."""


class NotFoundError(LineageError):
    """No such store, version, row, task or guideline."""


class DamagedStoreError(LineageError):
    """A file of the store is missing, or is not what was written."""


class RemoteError(LineageError):
    """A remote cannot be reached, or holds something that no store would."""


class ConflictError(LineageError):
    """The write would overwrite something that the store already holds."""


class OutdatedError(ConflictError):
    """The rows `ids` have changed since the writer last saw them."""

    def __init__(self, message: str, hint: str, ids: tuple[str, ...]) -> None:
        super().__init__(message, hint)
        self.ids = ids
        self.args += (ids,)  # from which a copy is made for another process


class MergeConflictError(ConflictError):
    """Two sides changed the same cells. `conflicts` is a sheet of them, with `keep` to fill in."""

    def __init__(self, message: str, hint: str, conflicts: "pl.DataFrame") -> None:
        super().__init__(message, hint)
        self.conflicts = conflicts
        self.args += (conflicts,)


class LockedError(LineageError):
    """The write would change rows of a locked split. `ids` are those that its message counts."""

    ids: tuple[str, ...] = ()


class Flag(str):
    """An option as the command line has it, such as `--id`. Any other string is only text."""


class Advice(str):
    """A hint or note as the command line says it, with the `parts` that `spelt` needs."""

    parts: tuple[tuple[str, ...], ...]


def advice(*parts: str, **values: str) -> Advice:
    """A hint or note that names options, as in `advice("Pass {--id} {name}.", name=name)`.

    A part is a literal: a sentence, or an alternative that begins with ", or". A user's text
    goes in `values`, and so may a `Flag`, or other advice, which then joins that part.
    An option's value follows it after a space, or stands with it, as in `{--base HEAD}`.
    """

    from string import Formatter  # late, as every command imports this module

    def pieces(part: str) -> Iterable[str]:
        for text, name, _, _ in Formatter().parse(part):
            yield text
            if name and name.startswith("--"):
                flag, *rest = name.partition(" ")
                yield from (Flag(flag), *filter(None, rest))
            elif name:
                value = values[name]
                yield from sum(value.parts, ()) if isinstance(value, Advice) else [value]

    first, *rest = filter(None, parts)
    return _advice([tuple(pieces(p)) for p in (first, *(" " * (p[0] != ",") + p for p in rest))])


def passing(options: Iterable[tuple[str, str]]) -> Advice:
    """Flags with their values, ready for a shell: `--ignore a --ignore 'b c'`."""
    from shlex import quote

    pieces = [each for flag, value in options for each in (" ", Flag(flag), " ", quote(value))]
    return _advice([tuple(pieces[1:])])


def _advice(parts: list[tuple[str, ...]]) -> Advice:
    whole = Advice("".join(map("".join, parts)))
    whole.parts = tuple(parts)
    return whole


def pieces_for(text: str, flags: Container[str]) -> list[str]:
    """The pieces of advice for a reader who has `flags`, without the parts that need others."""
    kept, lost = list[str](), False
    for part in text.parts if isinstance(text, Advice) else [(text,)]:
        goes_on = part[0].startswith(",")
        if all(each in flags for each in part if isinstance(each, Flag)) and not (lost and goes_on):
            kept += part
            lost = False
        else:
            kept += ["."] if goes_on and not lost else []
            lost = True
    return kept


def spelt(text: str, flags: Mapping[str, str]) -> str:
    """Advice for a reader who writes `flags` its own way, and has no others."""
    pieces = pieces_for(text, flags)
    return "".join(flags[each] if isinstance(each, Flag) else each for each in pieces).strip()


def quoted(value: object) -> str:
    """A user's value for a message: visibly delimited, and never a page long."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: Iterable[object], total: int | None = None, most: int = 5) -> str:
    """The first few of `total` values, for a message."""
    if total is None:
        values = list(values)
        total = len(values)
    shown = ", ".join(quoted(value) for value in islice(values, most))
    return shown if total <= most else f"{shown} and {total - most:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def how_to_install(extra: str) -> str:
    """A command that adds an extra's packages to the Python that is running.

    It names them one by one, because the project itself is on no index.
    """
    from importlib import metadata, util

    declared = (each.partition(";") for each in metadata.requires("lineage-text") or ())
    needed = [
        name for name, _, marker in declared if marker.replace('"', "'").endswith(f"'{extra}'")
    ]
    # Double quotes are the only ones that Windows' shell knows.
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    has_pip = util.find_spec("pip") is not None  # uv's environments have none
    install = f"{python} -m pip install" if has_pip else f"uv pip install --python {python}"
    packages = " ".join(f'"{name.strip()}"' for name in needed)
    return f"Install the `{extra}` extra: {install} {packages}"
