"""doccano's JSON Lines and CSV exports: a file for each annotator, which bears their name."""

from contextlib import suppress

import polars as pl

from lineage.errors import advice, quoted
from lineage.formats.json.values import dump, parsed
from lineage.formats.tools import doccano_by_user, signatures
from lineage.formats.tools.answers import ANSWER, DATA, TOOL_ID, Answers
from lineage.formats.tools.content import Content
from lineage.formats.tools.flat import are_serial, converted, holds
from lineage.model.columns import LINE
from lineage.model.kinds.spans import spans_in
from lineage.model.labels import BadLabelError

_OWN = ("comments", "comment_count", "relations", "annotation_approver")


def read(content: Content, answers: Answers) -> None:
    answers.local_names = "[0-9]+|admin"
    if signatures.doccano_by_user(content):
        doccano_by_user.read(content, answers)
        return
    table = content.table
    questions = [key for key in table.columns if key in signatures.DOCCANO_QUESTIONS]
    if not questions:
        raise KeyError("label")
    answers.titles = {TOOL_ID: "id"}
    answers.texts = {"text": None, "data": None}
    stem = content.source.stem if content.source else None
    # Before version 1.3 a file was a whole project's, and named after that.
    if stem and stem not in signatures.DOCCANO_NOBODY and not content.has("annotation_approver"):
        answers.default_annotator = stem
    answers.notes.append(
        advice(
            "doccano names a file after its annotator: {stem}, unless {--annotator} is given.",
            "If this is a plain table, pass {--format} csv or jsonl.",
            stem=quoted(stem),
        )
        if answers.default_annotator
        else advice(
            "The file names no annotator; with {--annotator} its labels are that person's votes."
        )
    )
    if holds(table, table.columns.keys() & {"relations"}, lambda cell: cell != "[]"):
        answers.unread["relations"] += sum(
            b.filter(pl.col("relations") != "[]").height for b in table.batches()
        )

    def cell(question: str, text: str) -> str | None:
        value = parsed(text)
        if not isinstance(value, list):
            parts = text.split("#")
            return answers.choices(question, parts if all(parts) else [text])
        if not value:  # doccano does not tell an example without labels from one never opened
            return None
        if isinstance(value[0], list | dict):
            return answers.spans(question, value)
        return answers.choices(question, value)

    # Columns without a name are a spreadsheet's or pandas'.
    names = {key: DATA + name for key, name in table.columns.items() if name}
    if "id" in names and are_serial(table, "id"):
        names["id"] = TOOL_ID
    data = [key for key in names if key not in (*questions, *_OWN)]
    if "meta" in data and not holds(table, ["meta"], lambda cell: cell != "{}"):
        data.remove("meta")
    answers.types |= {names[key]: {dict} for key in data if key in table.structured}
    text = next((key for key in answers.texts if key in table.columns), None)
    for batch in table.batches():
        given = {key: converted(batch[key], key, cell) for key in questions}
        for key in questions:
            if text and answers.kinds.get(key) == "spans":
                given[key] = _with_words(given[key], batch[text])
        answers.add_batch(
            batch.select(
                LINE,
                *(batch[key].alias(names[key]) for key in data),
                *(given[key].alias(ANSWER + key) for key in questions),
            )
        )


def _with_words(cells: pl.Series, texts: pl.Series) -> pl.Series:
    """Spans on texts with emoji, with the words that doccano means."""
    quoting = {}
    for index in (cells.is_not_null() & texts.str.contains(r"[^\x00-\uffff]")).arg_true():
        with suppress(BadLabelError):
            quoting[index] = dump(
                [
                    {"start": start, "end": end, "label": label}
                    | {"text": words or doccano_by_user.words_at(texts[index], start, end)}
                    for start, end, label, words, _ in spans_in(cells[index])
                ]
            )
    return cells.clone().scatter(list(quoting), list(quoting.values())) if quoting else cells
