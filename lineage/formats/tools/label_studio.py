"""Label Studio's JSON: tasks, each with its data, annotations and predictions."""

from typing import Any

from lineage.errors import InputError, counted
from lineage.formats.json.values import Objects, as_list
from lineage.formats.tables.layout import GOLD, PREDICTION
from lineage.formats.tools import label_studio_flat, signatures
from lineage.formats.tools.answers import ANNOTATOR, DATA, TIME, TOOL_ID, Answers
from lineage.formats.tools.content import Content
from lineage.formats.tools.label_studio_results import cell_of

# In a table, a flag is text.
_UNSET = (False, None, "false", "False")


def read(content: Content, answers: Answers) -> None:
    answers.local_names = "[0-9]+|admin@.*|.*@localhost"
    if signatures.label_studio_annotations(content):
        _read_tasks(_around_annotations(content), answers)
        answers.is_fragment = content.at == 1
    elif content.has("annotator") and not signatures.label_studio_tasks(content):
        label_studio_flat.read(content, answers)
    else:
        nested = ("data", "annotations", "completions", "predictions", "drafts")
        _read_tasks(content.objects(nested), answers)
    answers.count_blanks()


def _around_annotations(content: Content) -> Objects:
    """A storage has each task inside its annotation. The API gives only the task's number."""
    for line, annotation in content.objects(nested=("task", "result", "completed_by")):
        task = annotation["task"]
        task = task if isinstance(task, dict) else {"id": task, "data": {}}
        yield line, task | {"annotations": [annotation], "drafts": []}


def _read_tasks(tasks: Objects, answers: Answers) -> None:
    answers.titles = {TOOL_ID: "task_id", ANNOTATOR: "completed_by", TIME: "updated_at"}
    answers.aliases = {"id": TOOL_ID}
    shown: dict[Any, None] = {}
    fields: dict[str, Any] = {}
    only_numbered = 0
    for line, task in tasks:
        row = line, task.get("id"), task["data"]
        fields |= row[2]
        is_listed = False
        annotations = task.get("annotations") or task.get("completions") or ()
        for annotation in annotations:
            if why := _why_no_vote(annotation):
                answers.skipped[why] += 1
                continue
            given = _given(annotation["result"], answers, shown)
            who = annotation.get("completed_by")
            if isinstance(who, dict):
                who = who.get("email") or who.get("id")
            begun = annotation.get("created_at")
            time = annotation.get("updated_at") or begun
            answers.add(*row, given, who, time, None, begun)
            is_listed = True
            if annotation.get("ground_truth") not in _UNSET:
                answers.add(*row, given, who, time, GOLD)
        for listed in as_list(task["predictions"]) if task.get("predictions") else ():
            prediction = listed if isinstance(listed, dict) else _copy_of(listed, annotations)
            if prediction is None:
                only_numbered += 1
                continue
            wanted = prediction["result"] if answers.with_predictions else None
            given, model = _given(wanted, answers, shown), prediction.get("model_version")
            answers.add(*row, given, model or "model", prediction.get("created_at"), PREDICTION)
            is_listed = True
        if drafts := task.get("drafts"):
            answers.skipped["draft"] += len(as_list(drafts))
        if not is_listed:
            answers.add(*row)
    if only_numbered:
        lack = f"{answers.name} lists {counted(only_numbered, 'prediction')} by id alone"
        if answers.with_predictions:
            raise InputError(
                f"{lack}, so --with-predictions cannot record them",
                "Leave that option out, or export a snapshot through Label Studio's API with "
                '"serialization_options": {"predictions": {"only_id": false}}.',
            )
        answers.notes.append(f"{lack}, without what the model said.")
    # `to_name` is the name of a tag, which is often that of the field that the tag shows.
    answers.texts = {name: None for name in fields if name in shown}
    answers.aliases |= {f"data.{name}": DATA + name for name in fields}


def _copy_of(number: Any, annotations: Any) -> dict[str, Any] | None:
    """An annotation that began from a prediction holds the whole of it."""
    copies = (annotation.get("prediction") or {} for annotation in annotations)
    return next((copy for copy in copies if copy.get("id") == number and "result" in copy), None)


def _why_no_vote(annotation: dict[str, Any]) -> str | None:
    if (annotation.get("was_cancelled") or annotation.get("skipped")) not in _UNSET:
        return "cancelled"
    return "rejected" if annotation.get("last_action") == "rejected" else None


def _given(results: list[Any] | None, answers: Answers, shown: dict[Any, None]) -> dict[str, Any]:
    if results and len(results) == 1 and "from_name" in (only := results[0]):  # most annotations
        shown[only.get("to_name")] = None
        return {only["from_name"]: cell_of(only["from_name"], [_value(only)], answers)}
    values: dict[str, list[Any]] = {}
    for result in results or ():
        if "from_name" in result:
            values.setdefault(result["from_name"], []).append(_value(result))
            shown[result.get("to_name")] = None
        else:
            answers.unread[result["type"]] += 1
    return {question: cell_of(question, each, answers) for question, each in values.items()}


def _value(result: dict[str, Any]) -> Any:
    """A span's value lacks the name of its text, which stands beside it."""
    value = result["value"]
    return value | {"on": result.get("to_name")} if "start" in value else value
