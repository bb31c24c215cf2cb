"""How every result shows itself: as a short `repr`, and in a notebook as tables and bars.

Nothing here knows a particular result. A field is drawn by the shape of its value.
"""

import re
from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import fields, is_dataclass
from datetime import datetime
from html import escape
from itertools import islice
from typing import Any, ClassVar, TypeVar

from lineage.errors import counted

T = TypeVar("T")

_REPR_LENGTH, _CELL_LENGTH, _NOTE_LENGTH, _DIGEST_LENGTH = 200, 80, 400, 13
_ROWS, _COLUMNS, _MOST_NOTES, _DEPTH = 10, 8, 5, 2
_NOTES = ("warnings", "notes")
_BAR_PIXELS = 120
_LEFT = ' style="text-align:left"'


class Result:
    """The base of the dataclasses that the API returns.

    `_previewed` names the properties whose first rows a notebook shows after the fields.
    """

    _previewed: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        # `dataclass` writes its own, unless the class itself has one.
        cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        facts, parts, length = _facts(self), [], 0
        # A warning must not be what is cut off, and a hash says least.
        for name in sorted(facts, key=lambda n: (n != "warnings", _is_digest(facts[n]))):
            part = f"{name}={_in_short(facts[name])}"
            if (length := length + len(part) + 2) > _REPR_LENGTH:
                parts.append("...")
                break
            parts.append(part)
        return f"{type(self).__name__}({', '.join(parts)})"

    def _repr_html_(self) -> str:
        return _titled(type(self).__name__, _record(self, _DEPTH))


class Results(list[T]):
    """A list of results, which a notebook shows as one table."""

    def __repr__(self) -> str:
        rest = [f"... and {len(self) - _ROWS:,} more"] if len(self) > _ROWS else []
        return "[" + ",\n ".join([*map(repr, self[:_ROWS]), *rest]) + "]"

    def _repr_html_(self) -> str:
        return _titled("", _collection(self, 0) if self else "<p>None yet.</p>")


def _fields(value: Any) -> dict[str, Any]:
    """A dataclass's public fields, with None for those that say nothing."""
    found = {}
    for each in fields(value):
        if each.repr and not each.name.startswith("_"):
            fact = getattr(value, each.name)
            is_empty = isinstance(fact, Sized) and len(fact) == 0
            found[each.name] = None if is_empty or fact is each.default is False else fact
    return found


def _facts(value: Any) -> dict[str, Any]:
    return {name: fact for name, fact in _fields(value).items() if fact is not None}


def _is_digest(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[0-9a-f]{32,64}", value))


def _is_frame(value: Any) -> bool:
    return hasattr(value, "iter_rows")


def _is_simple(value: Any) -> bool:
    """Whether it reads well in one cell."""
    if is_dataclass(value):
        parts = _facts(value).values()
        return not any(is_dataclass(each) or not _is_simple(each) for each in parts)
    if isinstance(value, list | tuple):
        return all(isinstance(each, str | int | float) for each in value[:_ROWS])
    return isinstance(value, str) or not isinstance(value, Sized)


def _in_words(value: Any, most: int = _CELL_LENGTH) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    if isinstance(value, datetime):
        return f"{value.astimezone() if value.tzinfo else value:%Y-%m-%d %H:%M}"
    if is_dataclass(value):
        value = {name: fact for name, fact in _facts(value).items() if fact != 0}
    if isinstance(value, Mapping):
        value = [f"{name} {_in_words(each)}" for name, each in islice(value.items(), most)]
    if isinstance(value, list | tuple):
        value = ", ".join(map(_in_words, value[:most]))
    text = "" if value is None else str(value)
    most = _DIGEST_LENGTH if _is_digest(value) else most
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _in_short(value: Any) -> str:
    if isinstance(value, str):
        return repr(_in_words(value, 40))
    if isinstance(value, int | float):
        return _in_words(value).replace(",", "")
    if _are_figures(value) or _is_simple(value):
        return f"<{' '.join(_in_words(value, 60).split())}>"
    if isinstance(value, Sized):
        return f"<{counted(len(value), 'row' if _is_frame(value) else 'item')}>"
    return f"<{type(value).__name__}>"


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _are_figures(value: object) -> bool:
    return isinstance(value, Mapping) and all(map(_is_number, value.values()))


def _titled(title: str, body: str) -> str:
    # The classes keep a notebook from setting a text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(title)}</b>{body}</div>'


def _record(value: Any, depth: int) -> str:
    facts = _facts(value)
    notes = [(name, each) for name in _NOTES for each in facts.pop(name, ())[:_MOST_NOTES]]
    for name in getattr(value, "_previewed", ()):
        if (rows := getattr(value, name)) is not None and len(rows):
            facts[name] = rows
    simple = {name: _in_words(fact) for name, fact in facts.items() if _is_simple(fact)}
    lines = [
        *((name, words) for name, words in simple.items() if words),
        *((name[:-1], _in_words(each, _NOTE_LENGTH)) for name, each in notes),
    ]
    table = "".join(
        f"<tr><th{_LEFT}>{_heading(name)}</th><td{_LEFT}>{escape(words)}</td></tr>"
        for name, words in lines
    )
    sections = (
        f"<p><b>{_heading(name)}</b></p>{_collection(fact, depth - 1)}"
        for name, fact in facts.items()
        if name not in simple and depth
    )
    return f"<table>{table}</table>{''.join(sections)}"


def _heading(name: str) -> str:
    return escape(name.replace("_", " "))


def _collection(value: Any, depth: int) -> str:
    if is_dataclass(value):
        return _record(value, depth)
    if _is_frame(value):
        return _table(list(value.head(_ROWS).iter_rows(named=True)), len(value), has_bars=False)
    if isinstance(value, Mapping):
        pairs = islice(value.items(), _ROWS)
        return _table([{"": str(name), **_cells(each)} for name, each in pairs], len(value))
    first = list(islice(value, _ROWS))
    if depth and len(value) == 1 and _has_chart(first[0]):
        return _record(first[0], depth)
    return _table(list(map(_cells, first)), len(value))


def _has_chart(value: Any) -> bool:
    return is_dataclass(value) and any(map(_are_figures, _facts(value).values()))


def _cells(value: Any) -> dict[str, Any]:
    if not is_dataclass(value):
        return {" ": value}
    return {name: fact for name, fact in _fields(value).items() if not _is_digest(fact)}


def _table(rows: Sequence[Mapping[str, Any]], total: int, has_bars: bool = True) -> str:
    """The first column of numbers that differ is also drawn as bars."""
    columns: dict[str, list[Any]] = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        column = [row.get(name) for row in rows]
        is_repeat = isinstance(column[0], datetime) and column in columns.values()
        if len(columns) < _COLUMNS and not is_repeat and any(v is not None for v in column):
            columns[name] = column
    names = list(columns)
    cells = {
        name: [f"<td{'' if _is_number(v) else _LEFT}>{escape(_in_words(v))}</td>" for v in column]
        for name, column in columns.items()
    }
    if has_bars and (drawn := next((n for n in names if _can_be_drawn(columns[n])), None)):
        cells[drawn] = list(_bars(columns[drawn]))
    head = "".join(f"<th{_LEFT}>{escape(name)}</th>" for name in names)
    body = "".join(f"<tr>{''.join(line)}</tr>" for line in zip(*cells.values(), strict=True))
    more = f"<p>… and {total - len(rows):,} more</p>" if total > len(rows) else ""
    return f"<table><tr>{head}</tr>{body}</table>{more}"


def _can_be_drawn(column: Sequence[Any]) -> bool:
    are_sizes = all(_is_number(each) and 0 <= each < float("inf") for each in column)
    return are_sizes and len(set(column)) > 1


def _bars(column: Sequence[float]) -> Iterator[str]:
    longest = max(*column, 1)
    for each in column:
        style = f"display:inline-block;height:.8em;width:{each / longest * _BAR_PIXELS:.0f}px"
        yield f'<td{_LEFT}><span style="{style};background:#4878a8"></span> {_in_words(each)}</td>'
