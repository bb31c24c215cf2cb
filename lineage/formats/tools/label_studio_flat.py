"""Label Studio's CSV and JSON-MIN exports: one line an annotation, its answers among the data."""

import polars as pl

from lineage.formats.json.values import parsed
from lineage.formats.tables.layout import BEGUN
from lineage.formats.tables.table import Table
from lineage.formats.tables.usual_names import EXPORTED_ID, QUESTIONS, TEXTS
from lineage.formats.tools.answers import ANNOTATOR, ANSWER, DATA, TIME, TOOL_ID, Answers
from lineage.formats.tools.content import Content
from lineage.formats.tools.flat import are_serial, converted, holds
from lineage.formats.tools.free_text import is_comment
from lineage.formats.tools.label_studio_results import cell_of
from lineage.model.columns import LINE

_OWN = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
_OWN |= {"agreement", "history"}
_RESULT = r'^\[?\s*\{.*"(choices|taxonomy|rating|number|labels|selected)"\s*:|^\{"text"\s*:\s*\['
_USUAL_DATA = {"source", "split", "lang", "language", "domain", "dataset", "batch", "fold"}
_MOST_CHOICES = 30
# Fewer tasks than this may agree on every answer by chance.
_ENOUGH_OVERLAP = 20


def read(content: Content, answers: Answers) -> None:
    table = content.table
    id_column = TOOL_ID if are_serial(table, "id") else DATA + "id"
    # Columns without a name are a spreadsheet's or pandas'.
    names = {key: name for key, name in table.columns.items() if name and key not in _OWN}
    is_answered = pl.col("annotator").is_not_null()
    if "annotation_id" in table.columns:
        is_answered |= pl.col("annotation_id").is_not_null()
    # A single choice is a bare string, as data is. But data stands on untouched tasks too, and
    # never differs between the annotations of one task.
    data = {key for key in names if key.startswith("_data_") or key in (EXPORTED_ID, *TEXTS[0])}
    others = names.keys() - data
    data |= holds(table, others, lambda cell: cell.is_not_null() & ~is_answered)
    shaped = holds(table, others - data, lambda cell: cell.str.contains(_RESULT))
    varying = holds(table, others, lambda cell: cell.n_unique().over("id") > 1)
    questions = shaped | (varying - data) | {key for key in names if f"_data_{key}" in names}
    answers.unsure = [name for key, name in names.items() if key not in questions | data]
    # JSON-MIN writes an answer over the data of the same name.
    is_lost = not (questions or answers.unsure) and holds(table, ["id"], lambda _: is_answered)
    suspects = varying | (others & QUESTIONS) if is_lost else varying
    answers.mixed = [names[key].removeprefix("_data_") for key in sorted(data & suspects)]
    doubtful = [key for key in names if key not in questions | data | _USUAL_DATA]
    if content.is_json:  # JSON-MIN writes the answers after the id
        doubtful = [key for key in doubtful if names[key] not in _before_id(content)]
    answers.like_answers = [names[key] for key in _like_choices(table, doubtful)]
    answers.titles = {TOOL_ID: "id", ANNOTATOR: "annotator", TIME: "updated_at"}

    def cell(name: str, text: str) -> str | None:
        value = parsed(text)
        values = value if isinstance(value, list) else [value]
        if all(isinstance(each, dict) for each in values):
            return cell_of(name, values, answers) if values else None
        if is_comment(name):
            return text
        if len(values) > 1:  # a nested choice, or one for each region: several are in an object
            answers.unread[name] += 1
            return None
        answers.bare.add(name)
        return answers.choices(name, values)

    times = [key for key in ("updated_at", "created_at") if key in table.columns]
    for batch in table.batches():
        own = batch.select(
            LINE,
            pl.col("id").alias(id_column),
            pl.col("annotator").alias(ANNOTATOR),
            pl.coalesce(*times, pl.lit(None, pl.String)).alias(TIME),
            pl.coalesce(*times[::-1], pl.lit(None, pl.String)).alias(BEGUN),
        )
        answers.add_batch(
            own.with_columns(
                converted(batch[key], name, cell).alias(ANSWER + name)
                if key in questions
                else batch[key].alias(DATA + name.removeprefix("_data_"))
                for key, name in names.items()
            )
        )


def _before_id(content: Content) -> list[str]:
    return content.fields[: content.fields.index("id")]


def _like_choices(table: Table, keys: list[str]) -> list[str]:
    """The columns with a few recurring values, unless annotators had room to differ on them."""
    lines = next(table.batches(), None) if keys else None
    if (
        lines is None
        or lines.filter(pl.col("id").is_duplicated())["id"].n_unique() >= _ENOUGH_OVERLAP
    ):
        return []
    tasks = lines.unique("id")
    values = {key: tasks[key].drop_nulls() for key in keys}
    return [k for k, v in values.items() if 1 < v.n_unique() <= min(_MOST_CHOICES, len(v) / 2)]
