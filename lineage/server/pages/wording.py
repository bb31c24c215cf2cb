"""Format names, messages and users' texts for the pages."""

import json
from collections.abc import Iterable
from itertools import chain, pairwise

from lineage.errors import spelt
from lineage.model.columns import Task
from lineage.model.folding import folded, places_of
from lineage.model.kinds.base import kind_of

CHANGES = {
    "relabelled": "relabelled",
    "added": "added",
    "removed": "removed",
    "text_edited": "text edited",
    "attributes_edited": "attributes edited",
    "reverted": "changed and changed back",
    "confirmed": "confirmed",
}
STATUSES = {
    "unlabelled": "No vote or decision gives it a label.",
    "set": "The label was given directly, without votes.",
    "voted": "The label comes from the votes.",
    "tied": "The votes are level, on the label or on a part of it.",
    "consensus": "The label comes from weighing the votes.",
    "adjudicated": "Somebody decided it.",
    "contested": "A later label disagrees with the decision.",
}
CAUSES = {
    "tied": "tied",
    "contested": "contested",
    "overturned": "overturned by one vote",
    "suspect": "suspected by an audit",
    "divided": "with divided votes",
    "far_apart": "with numbers far apart",
    "stale": "text edited since",
    "older_guideline": "under an older guideline",
}
OPERATIONS = {
    "rm": "removal",
    "set": "edit",
    "remap": "renaming of classes",
    "alias": "renaming of annotators",
    "aggregate": "consensus",
    "withdraw": "withdrawal",
    "erase": "erasure",
}
EVENTS = {
    "added": "Row added",
    "removed": "Row removed",
    "text_edited": "Text edited",
    "attributes_edited": "Attribute edited",
    "relabelled": "Label became",
    "set": "Label set",
    "vote": "Vote",
    "consensus": "Consensus",
    "adjudication": "Decision",
    "retract": "Taken back",
    "restore": "Restored",
    "remap": "Class renamed",
    "gold": "Known answer",
    "gold_vote": "Answer on gold",
}
_EXCERPT, _LEAD_IN = 320, 80


def sentence(message: str) -> str:
    """An error's message, which is written to follow "error:"."""
    return message[:1].upper() + message[1:] + ("" if message.endswith((".", "?")) else ".")


def without_options(texts: Iterable[str]) -> tuple[str, ...]:
    """The library's notes, without what they say of a command's options."""
    return tuple(filter(None, (spelt(text, {}) for text in texts)))


def no_classes(task: Task) -> str:
    """Why a task has no balance of classes to show."""
    if (kind := kind_of(task)).classifies or kind.marks_text:
        return f"No row has a {'span' if kind.marks_text else 'label'} yet."
    return f"This task's labels are {kind.plural}, not classes."


def label(value: str) -> str:
    """A set without its JSON."""
    try:
        members = json.loads(value) if value.startswith("[") else None
    except (ValueError, RecursionError):
        return value
    if isinstance(members, list) and all(isinstance(each, str) for each in members):
        return "{" + ", ".join(members) + "}"
    return value


def excerpt(text: str, search: str = "") -> list[tuple[bool, str]]:
    """Part of a text from near the first word sought, in pieces that are such a word or not."""
    words = folded(search).split()
    first = next(places_of(words, text), None) if words else None
    start = max(0, first[0] - _LEAD_IN) if first and first[1] > _EXCERPT else 0
    end = start + _EXCERPT
    part = ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
    edges = [0, *chain.from_iterable(places_of(words, part) if words else ()), len(part)]
    return [(number % 2 == 1, part[a:b]) for number, (a, b) in enumerate(pairwise(edges))]
