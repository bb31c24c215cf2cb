"""SQuAD's nested files: articles hold paragraphs, which hold questions with their answers."""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, BinaryIO

import polars as pl

from lineage.errors import InputError, UsageError, advice, listed
from lineage.formats.json.records import table_of
from lineage.formats.json.values import as_list, parsed
from lineage.formats.tables.table import Table
from lineage.formats.tables.writing import dumps
from lineage.formats.tools.task_files import Dataset
from lineage.model.columns import LINE
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.text import NOWHERE, answers_in, passage_among

Record = dict[str, Any]
_LEVELS = ("paragraphs", "qas")
# The order of the columns in Hugging Face's copy.
_FIRST = ("id", "title", "context", "question", "answers")


def by_question(table: Table, spoken_for: Collection[str] = ()) -> Table:
    """A table of articles or of paragraphs, with a line for each question; any other as it is.

    So is one whose nested column is `spoken_for`, by an option or by the store.
    """
    level = next((key for key in _LEVELS if key in table.columns), None)
    batch = next(table.batches(), None) if level and level not in spoken_for else None
    if level is None or batch is None or not batch[level].str.contains('"question": ?').any():
        return table
    if level == "paragraphs" and not batch[level].str.contains('"qas": ?').any():
        return table
    flat = table_of(enumerate(_questions(table), 1), table.name, "question")
    return replace(flat, notes=table.notes, warnings=table.warnings)


def _questions(table: Table) -> Iterator[Record]:
    for batch in table.batches():
        for line, *cells in batch.select(LINE, *table.columns).iter_rows():
            named = zip(table.columns.items(), cells, strict=True)
            record = {key if key in _LEVELS else name: cell for (key, name), cell in named}
            try:
                yield from map(_question, _within(record, {}))
            except (TypeError, AttributeError):
                raise InputError(
                    f"{table.place(line)}: its paragraphs and questions are not lists of objects",
                    'SQuAD has {"title": …, "paragraphs": [{"context": …, "qas": [{…}]}]}.',
                ) from None


def _within(record: Record, above: Record) -> Iterator[Record]:
    """Each question, with the fields of its paragraph and its article."""
    level = next((key for key in _LEVELS if key in record), None)
    if level is None:
        yield above | record
        return
    whose = "article" if level == "paragraphs" else "paragraph"
    own = {f"{whose}_id" if k == "id" else k: v for k, v in record.items() if k not in _LEVELS}
    for inner in as_list(parsed(record[level]) or []):
        if level == "qas" or "qas" in inner:
            yield from _within(inner, above | own)


def _question(record: Record) -> Record:
    answers = record.get("answers")
    # An empty list says as much, and a column that repeated it would not follow a correction.
    if record.get("is_impossible") == (not answers):
        answers = [] if record.pop("is_impossible") else answers
    if answers == []:
        record["answers"] = {"text": [], "answer_start": []}
    return {key: record[key] for key in _FIRST if key in record} | record


def write_squad(batches: Iterable[pl.DataFrame], file: BinaryIO, data: Dataset) -> None:
    """Questions that follow each other and have one title, or one passage, go under it together."""
    tasks = [task.name for task in data.tasks if kind_of(task).is_written]
    passage = passage_among(data.texts)
    if len(tasks) != 1 or len(data.texts) != 2 or passage is None:
        found = listed([*data.texts, *(f"{t.name} ({t.kind})" for t in data.tasks)])
        raise UsageError(
            "SQuAD's format holds a question, a passage and one task of the kind text, "
            f"and this export has {found}",
            advice("Export JSON Lines", ", or choose among them with {--columns}."),
        )
    (question,) = set(data.texts) - {passage}

    def asked(row: Record) -> Record:
        others = {k: row[k] for k in data.attributes if k != "title" and row[k] is not None}
        own = {"id": row["id"], "question": row[question]} | _answered(row[tasks[0]], row[passage])
        return {name: _value(cell) for name, cell in others.items()} | own

    rows = (row for batch in batches for row in batch.iter_rows(named=True))
    file.write(b'{"version":"v2.0","data":[')
    for number, (title, own) in enumerate(groupby(rows, lambda row: row.get("title"))):
        paragraphs = [
            {"context": context, "qas": list(map(asked, questions))}
            for context, questions in groupby(own, lambda row: row[passage])
        ]
        article = dumps({"title": title or "", "paragraphs": paragraphs})
        file.write(f"{',' if number else ''}{article}".encode())
    file.write(b"]}\n")


def _answered(label: str | None, passage: str | None) -> Record:
    if label is None:
        return {}
    _, words, starts = answers_in(label)
    starts = starts or [passage.find(each) if passage else NOWHERE for each in words]
    answers = [{"text": text, "answer_start": at} for text, at in zip(words, starts, strict=True)]
    return {"answers": answers, "is_impossible": not answers}


def _value(cell: str) -> Any:
    """Fields such as `plausible_answers` go back as the lists that they were."""
    return cell if parsed(cell) is cell else json.loads(cell)
