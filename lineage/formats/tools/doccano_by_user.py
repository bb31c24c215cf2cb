"""doccano's exports before version 1.3: one file, in which each annotation names its user."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from lineage.formats.json.values import JsonNumber, Objects, as_list
from lineage.formats.tools.answers import ANNOTATOR, ANSWER, DATA, TIME, TOOL_ID, Answers
from lineage.formats.tools.content import Content

_QUESTION = "annotations"
# In CSV, the columns that describe the line's annotation.
_OF_ANNOTATION = {"label", "label_name", "user", "user_name", "start_offset", "end_offset"}
_OF_ANNOTATION |= {"created_at", "updated_at", "prob"}
_OWN = {"id", _QUESTION, "meta", "metadata", "annotation_approver", "comments", "comment_count"}


def read(content: Content, answers: Answers) -> None:
    answers.titles = {TOOL_ID: "id", ANNOTATOR: "user", TIME: "updated_at"}
    answers.aliases = {"label": ANSWER + _QUESTION}
    answers.texts = {"text": None}
    has_numbers = False
    for line, example in _examples(content):
        meta = example.get("meta") or example.get("metadata") or {}
        own = {k.removeprefix("meta."): v for k, v in example.items() if k not in _OWN}
        data = own | {name: value for name, value in meta.items() if name not in own}
        answers.aliases |= {f"meta.{name}": DATA + name for name in data}
        by_user: dict[Any, list[dict[str, Any]]] = {}
        for each in as_list(example.get(_QUESTION) or []):
            by_user.setdefault(each.get("user_name") or each["user"], []).append(each)
            has_numbers |= isinstance(each.get("label_name") or each.get("label"), JsonNumber)
        for who, theirs in by_user.items():
            time = max(each.get("updated_at") or "" for each in theirs) or None
            given = {_QUESTION: _cell(theirs, example["text"], answers)}
            begun = min(each.get("created_at") or "" for each in theirs) or None
            answers.add(line, example["id"], data, given, who, time, begun=begun)
        if not by_user:
            answers.add(line, example["id"], data)
    if has_numbers:
        answers.notes.append("This version of doccano gives its labels' numbers, not their names.")


def _examples(content: Content) -> Objects:
    records = content.objects(nested=(_QUESTION, "meta", "metadata"))
    return records if content.has(_QUESTION) else _gathered(records)


def _gathered(lines: Objects) -> Iterator[tuple[int, dict[str, Any]]]:
    """CSV has a line for each annotation."""
    for _, group in groupby(lines, lambda numbered: numbered[1]["id"]):
        numbers, records = zip(*group, strict=True)
        example = {k: v for k, v in records[0].items() if k not in _OF_ANNOTATION}
        yield numbers[0], example | {_QUESTION: [each for each in records if each["user"]]}


def _cell(annotations: list[dict[str, Any]], text: str, answers: Answers) -> str:
    """One user's answer on one example."""
    if "label" not in annotations[0]:  # a sequence-to-sequence project
        answers.comments.add(_QUESTION)
        return "\n".join(each["text"] for each in annotations)
    names = [each.get("label_name") or each["label"] for each in annotations]
    if annotations[0].get("start_offset") is None:
        return answers.choices(_QUESTION, names)
    spans = [
        {"start": JsonNumber(each["start_offset"]), "end": JsonNumber(each["end_offset"])}
        | {"label": str(name), "text": words_at(text, each["start_offset"], each["end_offset"])}
        for each, name in zip(annotations, names, strict=True)
    ]
    return answers.spans(_QUESTION, spans)


def words_at(text: str, start: int | str, end: int | str) -> str | None:
    """doccano counts an emoji as two characters. A commit recounts spans that quote their words."""
    try:
        return text.encode("utf-16-le")[2 * int(start) : 2 * int(end)].decode("utf-16-le") or None
    except UnicodeError:  # offsets that part an emoji were not counted in this way
        return None
