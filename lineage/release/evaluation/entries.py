"""One file of predictions, read, checked and lined up with a version's rows."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from lineage.errors import UsageError
from lineage.formats.columns.known import Known
from lineage.formats.options import ReadOptions, checked, taken_by
from lineage.history.query.cells import FOLD
from lineage.model.results import FileReading
from lineage.release.evaluation.answers import TrueLabels
from lineage.release.evaluation.column_roles import past_a_copy
from lineage.release.evaluation.guesses import Guesses
from lineage.release.evaluation.prediction_file import read_file
from lineage.release.evaluation.row_scores import answer_scores, ranking_scores
from lineage.release.evaluation.submission import Scope, Submission, checked_submission


@dataclass(frozen=True)
class PredictionReader:
    """How the files of predictions are read."""

    options: ReadOptions
    score: str | None = None
    positive: str | int | None = None
    cutoff: float | None = None

    def __post_init__(self) -> None:
        given = checked(self.options)
        if unused := sorted(given.keys() - taken_by("predictions")):
            raise UsageError(f"predictions are read without the option {unused[0]}")


@dataclass(frozen=True)
class Predictions:
    """`scored` tells which of the version's rows have a label and a prediction.

    `rows` has a line for each of those rows, with the columns of `TrueLabels.rows` and `Guesses`.
    """

    read: FileReading
    submission: Submission
    scored: pl.Series
    rows: pl.DataFrame
    positive: str | None = None
    cutoff: float | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def entered(
    data: Any,
    reading: PredictionReader,
    known: Known,
    answers: TrueLabels | None,
    scope: Scope,
    first: Predictions | None = None,
) -> Predictions:
    file = read_file(data, reading.options, reading.score, known, answers)
    file, passed_over = past_a_copy(file, answers) if answers else (file, ())
    needed = file.columns.keys
    if file.columns.in_doubt and file.columns.score:
        needed = [file.columns.score]  # a copy of the answers is empty on unlabelled rows
    has_all = (pl.col(key).str.strip_chars().fill_null("") != "" for key in needed)
    filled = file.cells.with_columns(pl.all_horizontal(True, *has_all).alias("is filled"))[:, -1]
    if answers and answers.kind == "answers":  # an empty prediction says that there is no answer
        filled |= True
    submission = checked_submission(file, filled, scope, first.submission if first else None)
    scored = submission.lines.is_not_null() & scope.rows["labelled"]
    roles = {"id": tuple(map(file.name_of, file.id_keys))}
    roles |= {} if file.fold is None else {FOLD: (file.name_of(file.fold),)}
    notes = (*file.table.notes, *passed_over, *submission.notes)
    warnings = (*file.table.warnings, *submission.warnings)
    if answers is None or not filled.any():
        read = FileReading(file.table.name, len(filled), roles)
        return Predictions(read, submission, scored, scope.rows, notes=notes, warnings=warnings)

    positive = None if reading.positive is None else answers.class_named(str(reading.positive))
    separator = reading.options.get("label_separator")
    guesses = Guesses(file.only(filled), answers, positive, reading.cutoff, separator).read()
    places = (filled.cum_sum().cast(pl.Int64) - 1).gather(submission.lines)
    columns = {name: column.gather(places) for name, column in guesses.columns.items()}
    if answers.references is not None:
        scores, said = answer_scores(answers.references, columns["prediction"])
        columns, notes = columns | scores.to_dict(), (*notes, *said)
    elif answers.are_scored_by_row:
        columns |= ranking_scores(answers.stored, columns["prediction"]).to_dict()
    return Predictions(
        FileReading(file.table.name, len(filled), roles | guesses.roles),
        submission,
        scored,
        answers.rows.with_columns(**columns),
        guesses.positive if "score" in columns else None,
        guesses.cutoff_used,
        (*notes, *guesses.notes),
        (*warnings, *guesses.warnings),
    )
