"""The fields by which each tool's export is known. Only the reader that is needed is imported.

Names are tested before values, because finding a value may mean reading a whole table.
"""

from typing import Any

from lineage.formats.tables.usual_names import ANSWER_LISTS
from lineage.formats.tools.content import Content
from lineage.formats.tools.flat import holds
from lineage.model import vote_cells
from lineage.model.columns import column_key

PRODIGY_VERDICTS = ("accept", "reject", "ignore")
DOCCANO_QUESTIONS = ("label", "labels", "cats", "entities")
# The files of a shared project, and of the examples that nobody has labelled.
DOCCANO_NOBODY = ("all", "unknown")


def label_studio(content: Content) -> bool:
    is_flat = content.has("id", "annotator", "annotation_id", "lead_time")
    return is_flat or label_studio_tasks(content) or label_studio_annotations(content)


def label_studio_tasks(content: Content) -> bool:
    lists = [name for name in ("annotations", "completions", "predictions") if content.has(name)]
    is_bare = content.fields == ["data"]
    if not (lists or is_bare) or not isinstance(content.value("data"), dict):
        return False
    return is_bare or any(isinstance(content.value(name), list) for name in lists)


def label_studio_annotations(content: Content) -> bool:
    """As a target storage holds them: each with its task inside it."""
    return content.has("task", "result", "completed_by") and isinstance(
        content.value("result"), list
    )


def prodigy(content: Content) -> bool:
    if content.has("_input_hash", "_task_hash") or content.has("options", "accept", "config"):
        return True
    marks: tuple[str, ...] = ("_input_hash", "_view_id", "_annotator_id", "_session_id")
    marks += () if content.has("annotator") else ("accept", "spans")
    is_marked = content.is_json and any(map(content.has, marks))
    return is_marked and content.value("answer") in PRODIGY_VERDICTS


def argilla(content: Content) -> bool:
    if content.has("fields", "responses"):
        return isinstance(content.value("fields"), dict)
    return content.has("id", "status", "_server_id") or any(
        name.endswith((".responses.users", ".suggestion.agent")) for name in content.fields
    )


def mturk(content: Content) -> bool:
    keys = [name.lower() for name in content.fields]
    return {"hitid", "workerid"} <= set(keys) and any(key.startswith("answer.") for key in keys)


def mturk_cells(header: tuple[str, ...]) -> int | None:
    """A row ends at its last answer."""
    if header[-2:] != ("Approve", "Reject") or "HITId" not in header:
        return None
    answers = (n for n, name in enumerate(header, 1) if name.startswith("Answer."))
    return next(answers, len(header) - 2)


def toloka(content: Content) -> bool:
    prefixes = {name.partition(":")[0].upper() for name in content.fields if ":" in name}
    return "INPUT" in prefixes and bool(prefixes & {"OUTPUT", "GOLDEN"})


def sagemaker(content: Content) -> bool:
    return (content.has("source") or content.has("source-ref")) and any(
        content.has(name.removesuffix("-metadata")) or value.keys() & {"job-name", "type"}
        for name in content.fields
        if name.endswith("-metadata") and isinstance(value := content.value(name), dict)
    )


def doccano(content: Content) -> bool:
    names, source = content.fields, content.source
    if doccano_by_user(content):
        return True
    if source is None or source.suffix not in (".csv", ".jsonl", ".json", ""):
        return False
    if names[:3] == ["id", "data", "label"]:  # from version 1.3 to 1.5
        if content.is_json:
            is_text = isinstance(content.value("data"), str)
            return is_text and isinstance(content.value("label"), list)
        return source.stem in ("admin", *DOCCANO_NOBODY) or bool(
            holds(content.table, ["label"], lambda cell: cell.str.contains(r"\w#\w"))
        )
    if not (content.has("id", "text") and any(map(content.has, DOCCANO_QUESTIONS))):
        return False
    if content.has("annotation_approver"):
        return True
    if content.is_json and isinstance(content.value("Comments"), list):
        return True
    if content.has("entities", "relations"):
        return _first(content.value("entities")).keys() >= {"start_offset"}
    # A person's own sheet may have such columns, so only doccano's very spelling will do.
    return names[:2] == ["id", "text"] and set(names[-2:]) == {"label", "Comments"}


def doccano_cells(header: tuple[str, ...]) -> int | None:
    """A row without comments may lack their cell."""
    is_ours = header[:2] == ("id", "text") and header[-2:] == ("label", "Comments")
    return len(header) - 1 if is_ours else None


def doccano_by_user(content: Content) -> bool:
    """Before version 1.3, one file held every user's annotations."""
    if content.has("id", "text", "user", "label", "annotation_approver"):
        return True
    if not content.has("id", "text", "annotations"):
        return False
    first = _first(content.value("annotations"))
    return "user" in first or (not first and content.has("annotation_approver"))


def field_of_answers(content: Content) -> str | None:
    """In a file that no tool is known by, a field that lists people's answers, but not as votes."""
    for name in content.fields:
        is_likely = column_key(name) in ANSWER_LISTS or content.has(f"{name}-suggestion")
        first = _first(content.value(name)) if is_likely else {}
        keys = {key.lower() for key in first}
        is_read = column_key(name) in ANSWER_LISTS and vote_cells.is_named_vote(first)
        if keys & {*vote_cells.WHO, "from_name"} and not is_read:
            return name
    return None


def _first(objects: Any) -> dict[str, Any]:
    """The first of a list of objects; nothing for any other value."""
    is_list = isinstance(objects, list) and objects and isinstance(objects[0], dict)
    return dict(objects[0]) if is_list else {}
