"""Rows as the tasks that labelling tools import. Each carries our id, to be found by on return."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, BinaryIO

import polars as pl

from lineage.errors import UsageError, listed, quoted
from lineage.formats.tables.usual_names import EXPORTED_ID
from lineage.formats.tools.label_studio_results import PATH_SEPARATOR
from lineage.formats.tools.signatures import DOCCANO_QUESTIONS
from lineage.model.columns import Task, column_key
from lineage.model.kinds.base import kind_of, refusal
from lineage.model.kinds.text import answers_in
from lineage.model.tagging import Tagging

Row = dict[str, Any]
_dumps = partial(json.dumps, ensure_ascii=False)

# doccano takes a field of such a name for its own, or gives it back as the text or as labels.
_DOCCANO_OWN = {*DOCCANO_QUESTIONS, "categories", "relations", "comments", "data", "text"}
_DOCCANO_OWN |= {"filename", "upload_name", "example_uuid"}


@dataclass(frozen=True)
class Dataset:
    """The columns of an export, by name. `choices` has each task's labels, declared or in use.

    `controls` has the Label Studio control that last answered a task. `labels_asked` says that
    the user asked for the labels, and did not merely leave them in.
    """

    version: str
    texts: Sequence[str]
    attributes: Sequence[str]
    tasks: Sequence[Task]
    choices: Mapping[str, Sequence[str]]
    controls: Mapping[str, str] = field(default_factory=dict)
    labels_asked: bool = False
    # By name, the tasks whose spans the batches have as tags.
    taggings: Mapping[str, Tagging] = field(default_factory=dict)

    def label(self, row: Row, task: Task) -> Any:
        """Sets and spans as lists."""
        label = row.get(task.name)
        if label and not (kind_of(task).is_measurable or kind_of(task).is_written):
            raise refusal(task, "shown in a labelling tool")
        return json.loads(label) if label and kind_of(task).is_list else label


def write_label_studio(batches: Iterable[pl.DataFrame], file: BinaryIO, data: Dataset) -> None:
    lines = map(_dumps, _label_studio(_rows(batches), data))
    file.write(b"[")
    file.writelines(f"{',' if n else ''}\n{line}".encode() for n, line in enumerate(lines))
    file.write(b"\n]\n")


def write_prodigy(batches: Iterable[pl.DataFrame], file: BinaryIO, data: Dataset) -> None:
    file.writelines(f"{_dumps(task)}\n".encode() for task in _prodigy(_rows(batches), data))


def write_doccano(batches: Iterable[pl.DataFrame], file: BinaryIO, data: Dataset) -> None:
    file.writelines(f"{_dumps(task)}\n".encode() for task in _doccano(_rows(batches), data))


def _rows(batches: Iterable[pl.DataFrame]) -> Iterator[Row]:
    return (row for batch in batches for row in batch.iter_rows(named=True))


def _cells(row: Row, names: Iterable[str]) -> Row:
    return {name: row[name] for name in names if row[name] is not None}


def _label_studio(rows: Iterable[Row], data: Dataset) -> Iterator[Row]:
    """Labels go as predictions: annotations would mark the tasks done, and come back as votes."""
    _require_text(data, "Label Studio", most=len(data.texts))
    controls = {task.name: _control(task, data) for task in data.tasks}
    for row in rows:
        texts = {name: row[name] or "" for name in data.texts}
        fields = {"id": row["id"]} | texts | _cells(row, data.attributes) | {EXPORTED_ID: row["id"]}
        results = [
            {"from_name": task.name, "to_name": name, "type": control, "value": value}
            for task in data.tasks
            for control in [controls[task.name]]
            for name, label in _by_text(row, task, data)
            for value in _values(control, label, texts[name])
        ]
        shown = [{"model_version": f"lineage {data.version}", "result": results}]
        yield {"data": fields} | ({"predictions": shown} if results else {})


def _by_text(row: Row, task: Task, data: Dataset) -> list[tuple[str, Any]]:
    """Each text with its spans. Any other label goes with the first text."""
    label = data.label(row, task)
    if not (label and kind_of(task).marks_text):
        return [(data.texts[0], label)]
    if len(data.texts) > 1 and not all("on" in span for span in label):
        raise UsageError(
            f"the spans of row {quoted(row['id'])} do not record which text they are on",
            "Leave them out with --no-labels, or export another --task.",
        )
    keys = {name: column_key(name) for name in data.texts}
    return [(n, [span for span in label if span.get("on", key) == key]) for n, key in keys.items()]


def _control(task: Task, data: Dataset) -> str:
    """The control whose values can hold the task's labels. Label Studio rejects any other's."""
    if not (kind := kind_of(task)).classifies:
        return "labels" if kind.marks_text else "textarea" if kind.is_written else "number"
    labels, used = data.choices[task.name], data.controls.get(task.name)
    are_stars = kind.is_one_class and all(re.fullmatch("0|[1-9][0-9]?", each) for each in labels)
    if are_stars and (used == "rating" if used else kind.is_ordered):
        return "rating"
    has_paths = any(PATH_SEPARATOR in each for each in labels)
    return "taxonomy" if (used == "taxonomy" if used else has_paths) else "choices"


def _values(control: str, label: Any, text: str) -> Iterator[Row]:
    if label is None:
        return
    if control == "labels":
        for span in label:
            place = {"start": span["start"], "end": span["end"]}
            yield place | {"text": text[span["start"] : span["end"]], "labels": [span["label"]]}
    elif control in ("number", "rating"):
        yield {control: json.loads(label)}
    elif control == "textarea":
        yield {"text": list(answers_in(label).words[:1])}
    elif control == "taxonomy":
        yield {control: [path.split(PATH_SEPARATOR) for path in _as_list(label)]}
    else:
        yield {control: _as_list(label)}


def _prodigy(rows: Iterable[Row], data: Dataset) -> Iterator[Row]:
    _require_text(data, "Prodigy")
    task = _only_task(data, "Prodigy")
    for row in rows:
        line = {"id": row["id"], "text": row[data.texts[0]] or ""}
        line["meta"] = _cells(row, data.attributes)
        label = task and data.label(row, task)
        if task and kind_of(task).marks_text:
            line |= {} if label is None else {"spans": label}
        elif task:
            line["options"] = [{"id": name, "text": name} for name in data.choices[task.name]]
            line["config"] = {"choice_style": "multiple" if kind_of(task).is_set else "single"}
            line["accept"] = _as_list(label)
        yield line


def _doccano(rows: Iterable[Row], data: Dataset) -> Iterator[Row]:
    """Labels go only when asked for: doccano makes them the importer's, to come back as votes."""
    _require_text(data, "doccano")
    task = _only_task(data, "doccano")
    attributes = [name for name in data.attributes if column_key(name) not in _DOCCANO_OWN]
    for row in rows:
        text = row[data.texts[0]] or ""
        label = data.label(row, task) if task and data.labels_asked else None
        if label and task and kind_of(task).marks_text:
            label = [_doccano_span(text, **span) for span in label]
        # doccano imports with pandas, which makes NaN of a field that only some lines have.
        fields = dict.fromkeys(attributes, "") | _cells(row, attributes)
        own = {"text": text, "label": None if label is None else _as_list(label)}
        yield {"id": row["id"]} | fields | {EXPORTED_ID: row["id"]} | own


def _doccano_span(text: str, start: int, end: int, label: str) -> Any:
    """doccano counts in UTF-16. Where that differs, the words let the file be read back."""
    first, last = (at + len(re.findall("[^\0-\uffff]", text[:at])) for at in (start, end))
    if last == end:
        return [start, end, label]
    return {"start_offset": first, "end_offset": last, "label": label, "text": text[start:end]}


def _as_list(label: Any) -> list[Any]:
    return [] if label is None else label if isinstance(label, list) else [label]


def _require_text(data: Dataset, tool: str, most: int = 1) -> None:
    if not data.texts:
        raise UsageError(f"{data.version} has no text for {tool} to show")
    if len(data.texts) > most:
        raise UsageError(
            f"{tool} shows one text, and {data.version} has {listed(data.texts)}",
            "Use --format label-studio, or a spreadsheet.",
        )


def _only_task(data: Dataset, tool: str) -> Task | None:
    if len(data.tasks) > 1:
        names = listed(task.name for task in data.tasks)
        raise UsageError(f"{tool} asks one question, not {names}", "Say which with --task.")
    kind = kind_of(data.tasks[0]) if data.tasks else None
    if kind and not (kind.classifies or kind.marks_text):
        raise UsageError(
            f"{tool} has no question for {kind.plural}",
            "Use --format label-studio, or a spreadsheet.",
        )
    return data.tasks[0] if data.tasks else None
