"""Prodigy's `db-out`: one line an answer."""

from typing import Any

from lineage.formats.tools.answers import ANNOTATOR, DATA, TIME, TOOL_ID, Answers
from lineage.formats.tools.content import Content
from lineage.formats.tools.signatures import PRODIGY_VERDICTS

_OWN = {"answer", "accept", "options", "label", "spans", "tokens", "relations", "config", "meta"}
_OWN |= {"score", "priority", "flagged", "html", "user_input", "versions", "sessions", "view_id"}
# Views that ask for a yes or no on spans that they only show.
_SHOWN_SPANS = ("ner", "spans", "pos", "dep")
_MARKED_SPANS = ("ner_manual", "spans_manual", "pos_manual", "relations")


def read(content: Content, answers: Answers) -> None:
    answers.titles = {TOOL_ID: "_input_hash", ANNOTATOR: "_annotator_id", TIME: "_timestamp"}
    # Without a named session, the annotator is the dataset's name.
    answers.local_names = "[^-]*|.*-default"
    answers.texts = {"text": None}
    answers.comments.add("user_input")
    for line, task in content.objects(nested=("accept", "spans", "config", "meta")):
        meta = task.get("meta") if isinstance(task.get("meta"), dict) else {}
        data = {k: v for k, v in task.items() if k not in _OWN and (k == "_id" or k[:1] != "_")}
        for name, value in (meta or {}).items():
            if name not in data and name not in ("score", "pattern"):
                data[name] = value
                answers.aliases[f"meta.{name}"] = DATA + name
        if given := _given(task, answers):
            if task.get("user_input"):
                given["user_input"] = task["user_input"]
            who = task.get("_annotator_id") or task.get("_session_id")
            answers.add(line, task.get("_input_hash"), data, given, who, task.get("_timestamp"))
        else:
            answers.add(line, task.get("_input_hash"), data)


def _given(task: dict[str, Any], answers: Answers) -> dict[str, str]:
    verdict, view = task.get("answer"), task.get("view_id") or task.get("_view_id")
    if verdict is None:
        answers.skipped["missing"] += 1
        return {}
    if verdict not in PRODIGY_VERDICTS:
        raise TypeError(verdict)
    if verdict == "ignore":
        answers.skipped["ignored"] += 1
        return {}
    has_choices = task.get("accept") is not None or bool(task.get("options"))
    has_only_tokens = bool(task.get("tokens")) and not (has_choices or task.get("label"))
    has_spans = view in _MARKED_SPANS or (
        view not in ("choice", "classification", *_SHOWN_SPANS)
        and (task.get("spans") is not None or (view == "blocks" and has_only_tokens))
        and (bool(task.get("tokens")) or not (has_choices or task.get("label")))
    )
    if view in _SHOWN_SPANS or (has_spans and task.get("_is_binary")):
        answers.unread["suggested spans"] += 1
        return {}
    if not has_choices and not has_spans:
        question = task.get("label") or "answer"
        answers.own_tasks.add(question)
        return {question: answers.choices(question, ["yes" if verdict == "accept" else "no"])}
    if verdict == "reject":
        answers.skipped["rejected"] += 1
        return {}
    given = {}
    if has_choices:
        several = (task.get("config") or {}).get("choice_style") == "multiple"
        given["accept"] = answers.choices("accept", task.get("accept") or [], several)
    if has_spans:
        wanted = ("start", "end", "label", "text")
        spans = [{name: span.get(name) for name in wanted} for span in task.get("spans") or ()]
        given["spans"] = answers.spans("spans", spans)
    if task.get("relations"):
        answers.unread["relations"] += len(task["relations"])
    return given
