"""How a structured cell reads: a chat as its turns, and any other value by its paths."""

from collections.abc import Container, Iterator
from difflib import SequenceMatcher
from typing import Any

import polars as pl

from lineage.model.columns import Column
from lineage.model.structured import Turn, canonical, turns_of, value_of, words_of
from lineage.model.wording import Phrase, Texts, added, removed

_MISSING: Any = object()


def words_in(column: Column) -> pl.Expr:
    """A column's cells for whatever searches, measures or learns from their words."""
    cells = pl.col(column.key)
    return (
        cells.map_batches(words_of, pl.String, is_elementwise=True) if column.structured else cells
    )


def cell_in_words(cell: str) -> str:
    """A structured cell for a person to read: a line for each turn, or for each value in it."""
    return "\n".join(parts_in_words(cell))


def parts_in_words(cell: str) -> list[str]:
    """Each turn or value of a structured cell, after its speaker or its path."""
    return list(_lines(value_of(cell), ""))


def turns_in_words(cell: str) -> list[Turn]:
    """The turns of a structured cell that is a chat. Any other has none."""
    value = value_of(cell)
    messages = value if isinstance(value, list) else [value]
    return list(filter(None, map(_turn, messages))) if turns_of(value) else []


def cells_in_words(cells: pl.Series) -> pl.Series:
    return pl.Series(cells.name, [cell and cell_in_words(cell) for cell in cells], pl.String)


def texts_in_words(texts: Texts, structured: Container[str]) -> Texts:
    """A row's cells by name, with those of the `structured` columns in words."""
    return {n: cell_in_words(c) if c and n in structured else c for n, c in texts.items()}


def cell_changes(old: str | None, new: str | None) -> list[Phrase]:
    """A phrase for each turn or path that differs between two structured cells."""
    before, after = (_MISSING if cell is None else value_of(cell) for cell in (old, new))
    return list(_changes(before, after, "")) or [[("quiet", "the same value, written otherwise")]]


def _lines(value: Any, path: str) -> Iterator[str]:
    if turns_of(value):
        turns = filter(None, map(_turn, value if isinstance(value, list) else [value]))
        yield from [f"{path}:"] if path else []
        yield from (f"{turn.speaker}: {turn.words}" for turn in turns)
    elif isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _lines(item, _joined(path, key))
    elif isinstance(value, list) and any(isinstance(item, list | dict) for item in value):
        for number, item in enumerate(value):
            yield from _lines(item, f"{path}[{number}]")
    else:
        words = (
            " | ".join(map(_scalar, value)) if isinstance(value, list) and value else _scalar(value)
        )
        yield f"{path}: {words}" if path else words


def _scalar(value: Any) -> str:
    if value in ("", [], {}):
        return "(empty)"
    return str(value) if isinstance(value, str) else canonical(value)


def _inline(value: Any) -> str:
    return "; ".join(_lines(value, ""))


def _joined(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def _at(place: str, phrase: Phrase) -> Phrase:
    return [("quiet", f"{place}: "), *phrase] if place else phrase


def _changes(old: Any, new: Any, path: str) -> Iterator[Phrase]:
    from lineage.model.text_changes import value_changed  # slow to import

    if old is _MISSING or new is _MISSING:
        yield _at(path, added(_inline(new)) if old is _MISSING else removed(_inline(old)))
    elif canonical(old) == canonical(new):
        return
    elif isinstance(old, list) and isinstance(new, list):
        is_chat = all(turns_of(each) for each in (old, new) if each)
        for number, before, after in _paired(old, new):
            if is_chat:
                yield from _turn_changes(before, after, f"{path} turn {number + 1}".lstrip())
            else:
                yield from _changes(before, after, f"{path}[{number}]")
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from _changes(old.get(key, _MISSING), new.get(key, _MISSING), _joined(path, key))
    else:
        before, after = _inline(old), _inline(new)
        if before == after:  # such as 1 and "1"
            before, after = canonical(old), canonical(new)
        yield _at(path, value_changed(before, after))


def _turn_changes(old: Any, new: Any, turn: str) -> Iterator[Phrase]:
    from lineage.model.word_marks import edited  # slow to import

    before, after = _turn(old), _turn(new)
    if before and after:
        place = f"{turn} ({after.speaker})"
        speech = next(
            (k for k in old if old[k] == before.words and new.get(k) == after.words), None
        )
        if speech and before.words != after.words:
            yield _at(place, edited(before.words, after.words))
            old, new = {**old, speech: None}, {**new, speech: None}
        yield from ([("quiet", f"{place} "), *phrase] for phrase in _changes(old, new, ""))
    elif one := before or after:
        yield _at(f"{turn} ({one.speaker})", (removed if before else added)(_scalar(one.words)))


def _paired(old: list[Any], new: list[Any]) -> Iterator[tuple[int, Any, Any]]:
    """The items that differ, each beside what it became, with its place in the newer list."""
    for gone, come in _stretches(list(map(canonical, old)), list(map(canonical, new)), False):
        # A turn is an edit of one by the same speaker, unless as many were replaced as came.
        speakers = [_speaker(old[n]) for n in gone], [_speaker(new[n]) for n in come]
        parts = [(range(len(gone)), range(len(come)))]
        for olds, news in parts if len(gone) == len(come) else _stretches(*speakers, True):
            yield from (
                (come[n], old[gone[o]], new[come[n]]) for o, n in zip(olds, news, strict=False)
            )
            yield from ((gone[o], old[gone[o]], _MISSING) for o in olds[len(news) :])
            yield from ((come[n], _MISSING, new[come[n]]) for n in news[len(olds) :])


def _stretches(old: list[str], new: list[str], equal_too: bool) -> list[tuple[range, range]]:
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return [(range(a, b), range(c, d)) for tag, a, b, c, d in steps if equal_too or tag != "equal"]


def _turn(item: Any) -> Turn | None:
    """A message as it is shown, where a call of a tool stands apart from what is said."""
    if not (isinstance(item, dict) and (turns := turns_of(item))):
        return None
    calls = item.get("tool_calls")
    calls = calls if isinstance(calls, list) else [item.get("function_call")]
    calls = [call.get("function", call) for call in calls if isinstance(call, dict)]
    if not (calls and all(isinstance(call, dict) and "name" in call for call in calls)):
        return turns[0]
    said = turns_of(item | {"tool_calls": None, "function_call": None}) or []
    lines = [*(turn.words for turn in said if turn.words), *map(_call, calls)]
    return turns[0]._replace(words="\n".join(lines))


def _call(call: dict[str, Any]) -> str:
    given = call.get("arguments") or call.get("args")
    given = value_of(given) if isinstance(given, str) else given
    return f"calls {call['name']}({_inline(given) if given else ''})"


def _speaker(item: Any) -> str:
    return turn.speaker if (turn := _turn(item)) else ""
