"""Label Studio's JSON: tasks, each with its data, annotations and predictions."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import msgspec

from lineage.errors import InputError, counted
from lineage.formats.json.values import Objects, as_list
from lineage.formats.tables.layout import GOLD, PREDICTION
from lineage.formats.tools import label_studio_flat, signatures
from lineage.formats.tools.answers import ANNOTATOR, DATA, TIME, TOOL_ID, Answers
from lineage.formats.tools.content import Content
from lineage.formats.tools.label_studio_results import cell_of
from lineage.formats.tools.label_studio_shape import Annotation, Result, Task, plain, task_of

# In a table, a flag is text.
_UNSET = (False, None, "false", "False")
_REMEMBERED = 1024


def read(content: Content, answers: Answers) -> None:
    answers.local_names = "[0-9]+|admin@.*|.*@localhost"
    if signatures.label_studio_annotations(content):
        _read_tasks(_around_annotations(content), answers)
        answers.is_fragment = content.at == 1
    elif content.has("annotator") and not signatures.label_studio_tasks(content):
        label_studio_flat.read(content, answers)
    else:
        nested = ("data", "annotations", "completions", "predictions", "drafts")
        _read_tasks(content.objects(nested, Task), answers)
    answers.count_blanks()


def _around_annotations(content: Content) -> Objects:
    """A storage has each task inside its annotation. The API gives only the task's number."""
    for line, annotation in content.objects(nested=("task", "result", "completed_by")):
        task = annotation["task"]
        task = task if isinstance(task, dict) else {"id": task, "data": {}}
        yield line, task | {"annotations": [annotation], "drafts": []}


def _read_tasks(tasks: Iterable[tuple[int, Any]], answers: Answers) -> None:
    answers.titles = {TOOL_ID: "task_id", ANNOTATOR: "completed_by", TIME: "updated_at"}
    answers.aliases = {"id": TOOL_ID}
    results = _Results(answers)
    fields: dict[str, Any] = {}
    only_numbered = 0
    for line, record in tasks:
        task = record if type(record) is Task else task_of(record)
        number, data = plain(task.id), plain(task.data)
        fields |= data
        is_listed = False
        annotations = task.annotations or task.completions or ()
        for annotation in annotations:
            if (annotation.was_cancelled or annotation.skipped) not in _UNSET:
                answers.skipped["cancelled"] += 1
                continue
            if annotation.last_action == "rejected":
                answers.skipped["rejected"] += 1
                continue
            given, who = results.given(annotation.result), annotation.completed_by
            who = _name_in(bytes(who)) if type(who) is msgspec.Raw else _name_of(who)
            begun = annotation.created_at
            time = annotation.updated_at or begun
            answers.add(line, number, data, given, who, time, None, begun)
            is_listed = True
            if annotation.ground_truth not in _UNSET:
                answers.add(line, number, data, given, who, time, GOLD)
        for listed in map(plain, as_list(task.predictions)) if task.predictions else ():
            prediction = listed if isinstance(listed, dict) else _copy_of(listed, annotations)
            if prediction is None:
                only_numbered += 1
                continue
            given = results.given(prediction["result"] if answers.with_predictions else None)
            model, time = prediction.get("model_version") or "model", prediction.get("created_at")
            answers.add(line, number, data, given, model, time, PREDICTION)
            is_listed = True
        if task.drafts:
            answers.skipped["draft"] += len(as_list(task.drafts))
        if not is_listed:
            answers.add(line, number, data)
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
    answers.texts = {name: None for name in fields if name in results.shown}
    answers.aliases |= {f"data.{name}": DATA + name for name in fields}


def _copy_of(number: Any, annotations: Iterable[Annotation]) -> dict[str, Any] | None:
    """An annotation that began from a prediction holds the whole of it."""
    copies = (plain(annotation.prediction) or {} for annotation in annotations)
    return next((copy for copy in copies if copy.get("id") == number and "result" in copy), None)


def _name_of(user: Any) -> Any:
    return user.get("email") or user.get("id") if isinstance(user, dict) else user


@lru_cache(maxsize=_REMEMBERED)
def _name_in(user: bytes) -> Any:
    return _name_of(plain(msgspec.Raw(user)))


class _Results:
    """Reads each list of results as cells by question. `shown` has the tags that they are about."""

    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        self.shown: dict[Any, None] = {}
        self._known: dict[bytes, dict[str, Any]] = {}

    def given(self, results: Any) -> dict[str, Any]:
        """Most annotations repeat an earlier one, and are read again only if that tells more."""
        if results is msgspec.UNSET:
            raise KeyError("result")
        if not results:
            return {}
        if type(results[0]) is not Result:
            self._known = {}
            return self._read(results)
        if (given := self._known.get(key := msgspec.json.encode(results))) is None:
            answers = self.answers
            learnt, unread = (dict(answers.kinds), dict(answers.controls)), answers.unread.total()
            given = self._read(plain(msgspec.Raw(key)))
            if learnt != (answers.kinds, answers.controls) or len(self._known) >= _REMEMBERED:
                self._known = {}
            elif answers.unread.total() == unread:
                self._known[key] = given
        return given

    def _read(self, results: list[Any] | None) -> dict[str, Any]:
        values: dict[str, list[Any]] = {}
        for result in results or ():
            if "from_name" in result:
                values.setdefault(result["from_name"], []).append(_value(result))
                self.shown[result.get("to_name")] = None
            else:
                self.answers.unread[result["type"]] += 1
        return {name: cell_of(name, each, self.answers) for name, each in values.items()}


def _value(result: dict[str, Any]) -> Any:
    """A span's value lacks the name of its text, which stands beside it."""
    value = result["value"]
    return value | {"on": result.get("to_name")} if "start" in value else value
