"""Argilla's records, nested or flattened."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lineage.errors import counted
from lineage.formats.json.values import as_list
from lineage.formats.tables.layout import PREDICTION
from lineage.formats.tools import signatures
from lineage.formats.tools.answers import ANNOTATOR, DATA, TOOL_ID, Answers
from lineage.formats.tools.content import Content

_OWN = {"id", "external_id", "status", "_server_id", "inserted_at", "updated_at"}
_FLAT = re.compile(r"(.+)\.(responses(?:\.users|\.status)?|suggestion(?:\.score|\.agent)?)")
_GENERATED_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

# The question, its value, who gave it, and its status: that of a suggestion is `PREDICTION`.
_Response = tuple[str, Any, Any, str | None]


def read(content: Content, answers: Answers) -> None:
    answers.titles = {TOOL_ID: "id", ANNOTATOR: "user_id"}
    is_nested = content.has("fields", "responses")
    if not (is_nested or signatures.argilla(content)):
        raise KeyError("responses")
    nested = ["fields", "metadata", "responses", "suggestions"]
    nested += [name for name in content.fields if _FLAT.fullmatch(name)]
    types = _question_types(content)
    orders = defaultdict[str, list[list[Any]]](list)
    one_completes = is_nested and any(_is_done_by_one(each) for _, each in content.objects(nested))
    in_doubt = 0
    for line, record in content.objects(nested):
        if is_nested:
            data = {**record["fields"], **(record.get("metadata") or {})}
            answers.texts |= dict.fromkeys(record["fields"])
        else:
            data = {k: v for k, v in record.items() if k not in _OWN and not _FLAT.fullmatch(k)}
        tool_id = record.get("external_id") or record.get("id")
        if tool_id is not None and not _GENERATED_ID.fullmatch(tool_id):
            data, tool_id = {"id": tool_id} | data, None
        answers.add(line, tool_id, data)
        implied = _implied_status(record) if one_completes else None
        for question, value, who, stated in _nested(record) if is_nested else _flat(record):
            status = stated or implied
            in_doubt += status is None
            if status not in (None, "submitted", PREDICTION):
                answers.skipped[status or ""] += 1
            elif status == PREDICTION and not answers.with_predictions:
                answers.add(line, tool_id, data, kind=PREDICTION)
            elif (cell := _cell(question, value, types.get(question), answers)) is not None:
                kind = PREDICTION if status == PREDICTION else None
                answers.add(line, tool_id, data, {question: cell}, who, None, kind)
                if question not in types and answers.kinds.get(question) == "set" and value:
                    orders[question].append(value)
    for question, lists in orders.items():
        if _is_ranking(question, lists):
            answers.kinds[question] = "ranking"
    answers.aliases = {f"fields.{name}": DATA + name for name in answers.texts}
    if in_doubt:
        answers.warnings.append(
            f"{content.name} does not give the status of {counted(in_doubt, 'response')}, so any "
            "drafts and discarded answers among them count as votes. Export with "
            "to_list(flatten=True) to leave them out."
        )


def _question_types(content: Content) -> dict[str, str]:
    """`to_disk` saves the dataset's settings beside its records."""
    if content.source is None or content.source.stem != "records":
        return {}
    try:
        settings = json.loads((content.source.path.parent / ".argilla/settings.json").read_bytes())
        return {each["name"]: each["settings"]["type"] for each in settings["questions"]}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _is_done_by_one(record: dict[str, Any]) -> bool:
    users = {who for _, _, who, status in _nested(record) if status != PREDICTION}
    return record.get("status") == "completed" and len(users) == 1


def _implied_status(record: dict[str, Any]) -> str | None:
    """Where one submitted response completes a record, a pending record has none."""
    if record.get("status") == "pending":
        return "unsubmitted"
    return "submitted" if _is_done_by_one(record) else None


def _nested(record: dict[str, Any]) -> Iterator[_Response]:
    responses, suggestions = record["responses"] or {}, record.get("suggestions") or {}
    if isinstance(responses, list):  # by user, as the server and Argilla 1 give them
        for each in responses:
            for question, given in (each.get("values") or {}).items():
                yield question, given.get("value"), each["user_id"], each.get("status")
    else:
        for question, answers in responses.items():
            for each in answers or ():
                yield question, each.get("value"), each["user_id"], each.get("status")
    if isinstance(suggestions, list):
        suggestions = {each["question_name"]: each for each in suggestions}
    for question, each in suggestions.items():
        yield question, each["value"], each.get("agent") or "model", PREDICTION


def _flat(record: dict[str, Any]) -> Iterator[_Response]:
    for name, values in record.items():
        question, _, part = name.rpartition(".")
        if part == "responses" and values:
            users, statuses = record[f"{name}.users"], record.get(f"{name}.status")
            lists = values, users, statuses or [None] * len(values)
            for value, who, status in zip(*map(as_list, lists), strict=True):
                yield question, value, who, status
        elif part == "suggestion" and values is not None:
            yield question, values, record.get(f"{name}.agent") or "model", PREDICTION


def _cell(question: str, value: Any, type: str | None, answers: Answers) -> Any:
    if not isinstance(value, list):
        if type == "text":
            answers.comments.add(question)
        elif type is not None:
            answers.kinds[question] = "ordinal" if type == "rating" else "class"
        return value
    if not value:
        return None if type == "ranking" else "[]"
    if not isinstance(value[0], dict):
        if type == "ranking":
            return answers.ranking(question, value)
        return answers.choices(question, value, several=True)
    if "start" in value[0]:
        return answers.spans(question, value)
    places: dict[int, list[Any]] = {}
    for each in (each for each in value if each.get("rank") is not None):
        places.setdefault(int(each["rank"]), []).append(each["value"])
    if places:
        return answers.ranking(question, [places[rank] for rank in sorted(places)])
    answers.unread[question] += 1
    return None


def _is_ranking(question: str, lists: list[list[Any]]) -> bool:
    """A ranking is exported as a list of choices, but one that always has every option."""
    options = set(lists[0])
    if len(options) < 2 or any(set(each) != options for each in lists):
        return False
    is_reordered = len({tuple(each) for each in lists}) > 1
    is_named = re.search("rank|prefer|order", question.lower()) is not None
    return is_named or (is_reordered and len(options) + len(lists) > 4)
