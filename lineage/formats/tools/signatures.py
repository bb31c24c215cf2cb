"""The fields by which each tool's export is known. Only the reader that is needed is imported."""

from lineage.formats.tools.content import Content

PRODIGY_VERDICTS = ("accept", "reject", "ignore")
DOCCANO_QUESTIONS = ("label", "labels", "cats", "entities")


def label_studio(content: Content) -> bool:
    is_flat = content.has("id", "annotator", "annotation_id", "lead_time")
    return is_flat or label_studio_tasks(content)


def label_studio_tasks(content: Content) -> bool:
    fields = content.fields
    if not isinstance(fields.get("data"), dict):
        return False
    lists = (fields.get(name) for name in ("annotations", "completions", "predictions"))
    return any(isinstance(each, list) for each in lists) or set(fields) == {"data"}


def prodigy(content: Content) -> bool:
    if content.has("_input_hash", "_task_hash") or content.has("options", "accept", "config"):
        return True
    marks: tuple[str, ...] = ("_input_hash", "_view_id", "_annotator_id", "_session_id")
    marks += () if content.has("annotator") else ("accept", "spans")
    return content.fields.get("answer") in PRODIGY_VERDICTS and any(map(content.has, marks))


def argilla(content: Content) -> bool:
    if content.has("fields", "responses"):
        return isinstance(content.fields["fields"], dict)
    return any(name.endswith((".responses.users", ".suggestion.agent")) for name in content.fields)


def mturk(content: Content) -> bool:
    keys = [name.lower() for name in content.fields]
    return {"hitid", "workerid"} <= set(keys) and any(key.startswith("answer.") for key in keys)


def toloka(content: Content) -> bool:
    prefixes = {name.partition(":")[0].upper() for name in content.fields if ":" in name}
    return "INPUT" in prefixes and bool(prefixes & {"OUTPUT", "GOLDEN"})


def sagemaker(content: Content) -> bool:
    fields = content.fields
    described = any(
        name.removesuffix("-metadata") in fields or value.keys() & {"job-name", "type"}
        for name, value in fields.items()
        if name.endswith("-metadata") and isinstance(value, dict)
    )
    return described and ("source" in fields or "source-ref" in fields)


def doccano(content: Content) -> bool:
    fields, names = content.fields, list(content.fields)
    if content.source is None or content.source.suffix not in (".csv", ".jsonl", ".json", ""):
        return False
    if isinstance(fields.get("Comments"), list):
        return content.has("id", "text") and any(map(content.has, DOCCANO_QUESTIONS))
    if all(isinstance(fields.get(name), list) for name in ("entities", "relations")):
        return "start_offset" in str(fields["entities"]) and content.has("id", "text")
    # A person's own sheet may have such columns, so only doccano's very spelling will do.
    return names[:2] == ["id", "text"] and set(names[-2:]) == {"label", "Comments"}
