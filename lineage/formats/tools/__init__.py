"""Readers of labelling tools' exports. Each gives one line an answer, beside the row's data."""

from collections.abc import Callable
from dataclasses import dataclass

from lineage.errors import InputError
from lineage.formats.json_values import without_collector
from lineage.formats.options import ReadOptions
from lineage.formats.table import Table
from lineage.formats.tools import argilla, doccano, label_studio, mturk, prodigy, sagemaker, toloka
from lineage.formats.tools.answers import Answers
from lineage.formats.tools.content import Content


@dataclass(frozen=True)
class Tool:
    title: str
    recognises: Callable[[Content], bool]
    read: Callable[[Content, Answers], None]


TOOLS = {
    "label-studio": Tool("Label Studio", label_studio.recognises, label_studio.read),
    "prodigy": Tool("Prodigy", prodigy.recognises, prodigy.read),
    "argilla": Tool("Argilla", argilla.recognises, argilla.read),
    "mturk": Tool("MTurk", mturk.recognises, mturk.read),
    "toloka": Tool("Toloka", toloka.recognises, toloka.read),
    "sagemaker": Tool("SageMaker Ground Truth", sagemaker.recognises, sagemaker.read),
    "doccano": Tool("doccano", doccano.recognises, doccano.read),
}


def recognised(content: Content) -> str | None:
    return next((name for name, tool in TOOLS.items() if tool.recognises(content)), None)


def read_export(name: str, content: Content, options: ReadOptions) -> Table:
    tool = TOOLS[name]
    answers = Answers(tool.title, content.name, content.unit, bool(options.get("with_predictions")))
    try:
        with without_collector():
            tool.read(content, answers)
    except (KeyError, IndexError, TypeError, AttributeError, RecursionError) as error:
        # Readers take a record's shape on trust, and this is how any other shape shows.
        place = f"{content.name}, {content.unit} {content.at}" if content.at else content.name
        fault = f"it lacks {error}" if isinstance(error, KeyError) else "a field has another shape"
        raise InputError(
            f"{place}: this is not as {tool.title} exports it: {fault}",
            "To read the file as a plain table, name its format, as in --format json or csv.",
        ) from error
    return answers.table(content.notes)
