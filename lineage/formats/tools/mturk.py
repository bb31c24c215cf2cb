"""Mechanical Turk's batch results: one line an assignment."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from lineage.formats.json.values import dump, parsed
from lineage.formats.tools.answers import ANNOTATOR, ANSWER, DATA, TIME, TOOL_ID, Answers
from lineage.formats.tools.content import Content
from lineage.formats.tools.flat import holds, only_counted, prefixed
from lineage.model.columns import LINE

_OWN = {TOOL_ID: "HITId", ANNOTATOR: "WorkerId", TIME: "SubmitTime"}
# What the crowd elements append to a question's name.
_VALUE_FIELDS = ("label", "labels", "entities", "on")


def read(content: Content, answers: Answers) -> None:
    table = content.table
    if "workerid" not in table.columns:
        raise KeyError("WorkerId")
    answers.titles = dict(_OWN)
    own = {column: name.lower() for column, name in _OWN.items() if name.lower() in table.columns}
    inputs, outputs = prefixed(table, "input."), prefixed(table, "answer.")
    answers.aliases = {f"Input.{name}": DATA + name for name in inputs.values()}
    boxes = outputs.keys() - holds(
        table, outputs, lambda cell: ~cell.str.to_lowercase().is_in(["true", "false"])
    )
    for key, name in outputs.items():
        question = _split(name, key in boxes)[0]
        answers.aliases |= dict.fromkeys(
            [f"Answer.{name}", f"Answer.{question}"], ANSWER + question
        )
    is_rejected = pl.lit(False)
    if "assignmentstatus" in table.columns:
        is_rejected |= pl.col("assignmentstatus").str.to_lowercase() == "rejected"
    if "reject" in table.columns:  # filled in by the requester, to be uploaded
        is_rejected |= pl.col("reject").is_not_null()
    why_not = pl.when(is_rejected).then(pl.lit("rejected"))

    for batch in table.batches():
        batch = only_counted(batch, why_not, [*outputs, "workerid"], answers)
        lines = batch.select(
            LINE,
            *(pl.col(key).alias(column) for column, key in own.items()),
            *(pl.col(key).alias(DATA + name) for key, name in inputs.items()),
        )
        forms = batch.select(list(outputs)).rows()
        cells = {
            form: dict(_given(_form(outputs, boxes, form), answers))
            for form in dict.fromkeys(forms)
        }
        questions = dict.fromkeys(question for given in cells.values() for question in given)
        answers.add_batch(
            lines.with_columns(
                pl.Series(ANSWER + name, [cells[form].get(name) for form in forms], pl.String)
                for name in questions
            )
        )


def _split(name: str, is_box: bool) -> tuple[str, str]:
    """A column's question, and which of its options or fields the column holds, if not all."""
    question, dot, field = name.rpartition(".")
    return (question, field) if dot and (is_box or field in _VALUE_FIELDS) else (name, "")


def _form(names: dict[str, str], boxes: set[str], cells: tuple[Any, ...]) -> dict[str, Any]:
    """An assignment's answers as the page sent them, before MTurk spread them over columns."""
    form: dict[str, Any] = {}
    for (key, name), cell in zip(names.items(), cells, strict=True):
        if cell in (None, "{}"):  # the latter is a field that was left blank
            continue
        question, field = _split(name, key in boxes)
        if name == "taskAnswers":
            form |= parsed(cell)[0]
        elif field:
            is_box = key in boxes and field != "label"
            form.setdefault(question, {})[field] = (
                cell.lower() == "true" if is_box else parsed(cell)
            )
        else:
            form[name] = cell
    return form


def _given(form: dict[str, Any], answers: Answers) -> Iterator[tuple[str, str]]:
    for question, value in form.items():
        if isinstance(value, dict) and len(value) == 1 and value.keys() <= set(_VALUE_FIELDS):
            (value,) = value.values()
        if isinstance(value, dict) and all(isinstance(each, bool) for each in value.values()):
            yield question, answers.choices(question, [name for name in value if value[name]])
        elif isinstance(value, dict):
            answers.unread[question] += 1
        elif value is not None:
            yield question, value if isinstance(value, str) else dump(value)
