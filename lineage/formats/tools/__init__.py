"""Readers of labelling tools' exports. Each gives one line an answer, beside the row's data."""

from collections.abc import Callable
from typing import Any

from polars.exceptions import PolarsError

from lineage.errors import InputError, advice
from lineage.formats.json.values import without_collector
from lineage.formats.options import ReadOptions
from lineage.formats.tables.table import Table
from lineage.formats.tools.content import Content

# Readers take a record's shape on trust, and this is how any other shape shows.
_OTHER_SHAPE = (LookupError, TypeError, ValueError, AttributeError, RecursionError, PolarsError)


def read_export(
    title: str, read: Callable[[Content, Any], None], content: Content, options: ReadOptions
) -> Table:
    from lineage.formats.tools.answers import Answers

    with_predictions = bool(options.get("with_predictions"))
    answers = Answers(title, content.name, content.unit, with_predictions)
    try:
        with without_collector():
            read(content, answers)
            answers.flush()
    except _OTHER_SHAPE as error:
        place = f"{content.name}, {content.unit} {content.at}" if content.at else content.name
        fault = f"it lacks {error}" if isinstance(error, KeyError) else "a field has another shape"
        raise InputError(
            f"{place}: this is not as {title} exports it: {fault}",
            advice(
                "To read the file as a plain table, name its format, as in {--format} json or csv."
            ),
        ) from error
    return answers.table(content.notes)
