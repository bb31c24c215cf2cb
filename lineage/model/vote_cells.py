"""Read the votes that one cell holds: a list, a list of objects, an object, or joined labels."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import polars as pl

from lineage.errors import listed, quoted
from lineage.model.label_cells import list_in, names_in
from lineage.model.labels import BadLabelError

# The fields of a vote that is an object, the surest first.
WHO = (
    *("annotator", "annotator_id", "annotator_name", "worker", "worker_id", "workerid", "rater"),
    *("rater_id", "user", "user_id", "username", "completed_by", "coder", "judge", "labeler"),
)
_WHAT = ("label", "labels", "vote", "answer", "annotation", "choice", "rating", "score", "value")
_TIMES = ("count", "votes", "n")
# Each vote is stored by itself, and a larger number is more likely to count views or likes.
MOST_VOTES = 10_000


class Vote(NamedTuple):
    annotator: str | None
    label: str
    times: int = 1


def votes_in(cell: str, mark: str, keys_are_classes: bool, names: str | None = None) -> list[Vote]:
    """`mark` joins a plain cell's labels. `names` is a cell that lists who gave each of them."""
    if cell.startswith("{"):
        if (whole := object_in(cell)) is None:
            raise BadLabelError(cell, f"{quoted(cell)} is not a JSON object")
        return _of_object(whole, keys_are_classes)
    items = items_in(cell, mark)
    if items and all(isinstance(item, dict) for item in items):
        return _given(map(_of_record, items))
    voters = [None] * len(items) if names is None else items_in(names, mark)
    if len(voters) != len(items):
        message = f"the votes {quoted(cell)} and the annotators {quoted(names)} differ in number"
        raise BadLabelError(cell, message, "Give each vote one annotator.")
    return _given((who, what, 1) for who, what in zip(voters, items, strict=True))


def items_in(cell: str, mark: str) -> list[Any]:
    items = names_in(cell)
    return cell.split(mark) if items is None else items


def object_in(cell: str) -> dict[str, Any] | None:
    found = list_in(f"[{cell}]") if cell.startswith("{") else None
    return found[0] if found and len(found) == 1 else None


def cell_of(value: Any) -> str:
    """A vote's label or name, as a cell of its own would hold it."""
    if value is None or isinstance(value, str):
        return (value or "").strip()
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def mark_of(cells: pl.Series, within_a_label: str | None = None) -> str:
    """What joins the votes in a column's plain cells."""
    plain = cells.filter(~cells.str.contains(r"^[\[{]"))
    marks = [mark for mark in ",;|" if mark != within_a_label]
    return next((mark for mark in marks if plain.str.contains(mark, literal=True).any()), marks[0])


def is_vote(record: Mapping[str, Any]) -> bool:
    """Whether an object gives a label to a whole row, as a span does not."""
    keys = {key.lower() for key in record}
    return not keys.isdisjoint(_WHAT) and not any(key.startswith("start") for key in keys)


def is_named_vote(record: Mapping[str, Any]) -> bool:
    """Whether an object says who gave which label, in fields that are plain values or lists."""
    fields = {key.lower(): value for key, value in record.items() if not isinstance(value, dict)}
    return is_vote(fields) and not fields.keys().isdisjoint(WHO)


def count_in(cell: str) -> int:
    digits = cell.removesuffix(".0")
    if not (digits.isascii() and digits.isdecimal()):
        hint = "Give whole numbers. Shares do not say how many voted."
        raise BadLabelError(cell, f"{quoted(cell)} is not a count of votes", hint)
    if len(digits) > len(str(MOST_VOTES)) or int(digits) > MOST_VOTES:
        raise BadLabelError(cell, f"{quoted(cell)} is more than the limit of {MOST_VOTES:,} votes")
    return int(digits)


def _of_object(whole: dict[str, Any], keys_are_classes: bool) -> list[Vote]:
    whole = {key: value for key, value in whole.items() if value is not None}
    if is_vote(whole) and all(isinstance(value, list) for value in whole.values()):
        # Hugging Face turns a list of objects into an object of lists.
        if len(set(map(len, whole.values()))) > 1:
            raise BadLabelError("", f"the lists {listed(whole)} differ in length")
        records = zip(*whole.values(), strict=True)
        return _given(_of_record(dict(zip(whole, each, strict=True))) for each in records)
    if keys_are_classes:
        return _given((None, name, count_in(cell_of(count))) for name, count in whole.items())
    return _given(
        (name, _of_record(said)[1] if isinstance(said, dict) else said, 1)
        for name, said in whole.items()
    )


def _of_record(record: dict[str, Any]) -> tuple[Any, Any, int]:
    fields = {key.lower(): value for key, value in record.items()}
    others = [key for key in fields if key not in (*WHO, *_TIMES)]
    what = next((key for key in _WHAT if key in fields), others[0] if len(others) == 1 else None)
    if what is None or any(key.startswith("start") for key in fields):
        message = f"nothing tells which of {listed(record)} is a vote's label"
        raise BadLabelError("", message, "Call that field label.")
    who = next((fields[key] for key in WHO if key in fields), None)
    times = next((fields[key] for key in _TIMES if key in fields and who is None), "1")
    return who, fields[what], count_in(cell_of(times))


def _given(votes: Iterable[tuple[Any, Any, int]]) -> list[Vote]:
    """The votes as text, without the empty ones."""
    spelled = (Vote(cell_of(who) or None, cell_of(what), times) for who, what, times in votes)
    return [vote for vote in spelled if vote.label and vote.times]
