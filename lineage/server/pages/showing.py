"""What `templates/shown.html` needs to show a row's texts, and a label of any kind."""

import json
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from zlib import crc32

from markupsafe import Markup, escape

from lineage.history.query.in_words import label_in_words
from lineage.model.cell_words import cell_in_words, turns_in_words
from lineage.model.columns import Task, column_key
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.preference import ANSWERS, Preference
from lineage.model.kinds.span_words import Marked, as_json, carried, marked_in, text_under
from lineage.model.structured import Turn
from lineage.model.word_marks import word_marks
from lineage.model.wording import Mark, Texts
from lineage.server.pages import wording
from lineage.server.pages.marking import SHORT, Piece, around, pieces

_HUES, _TURNS = 10, 3


@dataclass(frozen=True)
class Passage:
    """One of a row's texts: a chat's `turns`, or else `pieces`.

    Where it has a `key`, the pieces are the stored text, whole. `side` is that of an answer.
    """

    column: str
    turns: Sequence[Turn] = ()
    pieces: Sequence[Piece] = ()
    key: str | None = None
    side: str | None = None
    wins: bool = False


@dataclass(frozen=True)
class Excerpt:
    """The texts around a label's spans. `differing` are those that a label beside it lacks."""

    passages: Sequence[Passage]
    differing: Container[Marked]


def passages(
    texts: Texts, structured: Container[str], task: Task | None, label: str | None
) -> list[Passage]:
    """A row's whole texts, with the label's spans marked, or its winner."""
    spans = _placed(task, label, texts) or {}
    keys = {name: column_key(name) for name in texts}
    sides = dict(zip(ANSWERS, "ab", strict=True)) if set(ANSWERS) <= {*keys.values()} else {}
    winner = label if task and isinstance(kind_of(task), Preference) else None
    found = []
    for name, cell in texts.items():
        text, side = cell or "", sides.get(keys[name])
        wins = side is not None and side == winner
        if text and name in structured and name not in spans:
            words = [Piece(cell_in_words(text))]
            found.append(Passage(name, turns_in_words(text), words, None, side, wins))
        else:
            whole = list(pieces(text, spans.get(name, ()), [(0, len(text))]))
            found.append(Passage(name, (), whole, keys[name], side, wins))
    return found


def excerpt(
    task: Task | None,
    label: str | None,
    texts: Texts,
    beside: Iterable[str | None] = (),
    most: int | None = None,
) -> Excerpt | None:
    """None unless the label is spans that fit the texts.

    Labels that stand beside each other show the same stretches: those in which they differ.
    A long text is shown only around the first `most` of its spans.
    """
    if (own := _placed(task, label, texts)) is None:
        return None
    others = (_placed(task, other, texts) for other in set(beside) - {label})
    every = [own, *(placed for placed in others if placed is not None)]
    spans = {name: [placed.get(name, set()) for placed in every] for name in texts}
    anybodys = {name: set[Marked]().union(*each) for name, each in spans.items()}
    differing = {name: anybodys[name] - set.intersection(*each) for name, each in spans.items()}
    wanted = differing if any(differing.values()) else anybodys
    found = []
    for name in filter(wanted.get, texts):
        text = texts[name] or ""
        kept = around(
            text, ((span.start, span.end) for span in sorted(wanted[name])[:most]), anybodys[name]
        )
        found.append(Passage(name, pieces=list(pieces(text, own.get(name, ()), kept))))
    return Excerpt(found, set[Marked]().union(*differing.values())) if found else None


def old_and_new(
    task: Task | None, old: str | None, new: str | None, before: Texts, after: Texts
) -> tuple[Excerpt, Excerpt] | None:
    """Two labels of spans, each on its own texts. A span that only followed an edit is the same."""
    was, now = _placed(task, old, before), _placed(task, new, after)
    if was is None or now is None:
        return None

    def moved(placed: dict[str, set[Marked]], there: Texts, here: Texts) -> str:
        spans = carried([span for each in placed.values() for span in each], there, here)
        return as_json([span for span in spans if span.start < span.end])

    one = excerpt(task, old, before, [moved(now, after, before)])
    other = excerpt(task, new, after, [moved(was, before, after)])
    return (one, other) if one and other else None


def types(task: Task | None, label: str | None) -> list[tuple[str, int]]:
    """How many spans of each type a label has. Any other label has none."""
    return Counter(span.label for span in _spans(task, label) or ()).most_common()


def few_turns(turns: Sequence[Turn], search: str) -> Sequence[Turn]:
    """Those that a list shows: from the first that has a word sought, or else from the start."""
    hits = (any(found for found, _ in wording.excerpt(turn.words, search)) for turn in turns)
    first = next((number for number, hit in enumerate(hits) if hit), 0) if search else 0
    start = max(0, min(first, len(turns) - _TURNS))
    return turns[start : start + _TURNS]


def has_parts(task: Task | None) -> bool:
    """Whether two labels can differ in part, so that votes are best read beside each other."""
    return task is not None and (kind_of(task).is_list or kind_of(task).is_written)


def is_short(text: str) -> bool:
    return len(text) <= SHORT


def members(
    task: Task | None, label: str | None, beside: Iterable[str | None] = ()
) -> dict[str, bool] | None:
    """A set's classes, each with whether a set beside it lacks it. None for any other label."""
    if not (own := _members(task, label)):
        return None
    others = [names for other in beside if (names := _members(task, other)) is not None]
    return {name: any(name not in names for names in others) for name in own}


def answer(task: Task | None, label: str | None, against: str | None = None) -> list[Mark] | None:
    """A written answer, with the words marked that `against` lacks. None for any other label."""
    if task is None or label in (None, task.abstain) or not kind_of(task).is_written:
        return None
    words = in_words(task, label, {}) or ""
    if against in (None, task.abstain):
        return [("same", words)]
    marks = word_marks(in_words(task, against, {}) or "", words)
    return [mark for mark in marks if mark[0] != "removed"]


def in_words(task: Task | None, label: str | None, texts: Texts) -> str | None:
    return label_in_words(task or Task(), label, texts)


def hue(task: Task, name: str) -> int:
    """The types that a task lists get different colours, while those last."""
    return (task.labels.index(name) if name in task.labels else crc32(name.encode())) % _HUES


def verbatim(words: str) -> Markup:
    """One character in the page for each of these. A parser drops a bare CR or a NUL."""
    return Markup(str(escape(words)).replace("\r", "&#13;").replace("\0", "\ufffd"))


def _placed(task: Task | None, label: str | None, texts: Texts) -> dict[str, set[Marked]] | None:
    """A label's spans by the name of their text, if every one has a text to be on."""
    if (spans := _spans(task, label)) is None:
        return None
    placed: dict[str, set[Marked]] = {}
    for span in spans:
        if (name := text_under(span, texts)) is None:
            return None
        placed.setdefault(name, set()).add(span._replace(on=column_key(name)))
    return placed


def _spans(task: Task | None, label: str | None) -> list[Marked] | None:
    if task and label and kind_of(task).marks_text:
        # It may be an abstention, or from before the task had this kind.
        with suppress(ValueError, TypeError, LookupError, AttributeError):
            return marked_in(label)
    return None


def _members(task: Task | None, label: str | None) -> list[str] | None:
    if task and label and kind_of(task).is_set:
        with suppress(ValueError):
            return names if isinstance(names := json.loads(label), list) else None
    return None
