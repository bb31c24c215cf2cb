"""Whether a column holds predicted labels, scores or a copy of the answers.

Names do not settle it. Submissions keep probabilities in `prediction` and essay grades in `score`,
and `label` beside `score` is the truth in one file and the model's choice in the next.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress, islice

import polars as pl

from lineage.errors import InputError, listed, quoted
from lineage.formats.predictions.probabilities import numbers_in
from lineage.formats.tables.cells import trimmed
from lineage.model.frames import aligned
from lineage.model.labels import SEPARATORS
from lineage.model.spellings import alike
from lineage.model.wide import by_column
from lineage.release.evaluation.answers import TrueLabels
from lineage.release.evaluation.column_names import Columns
from lineage.release.evaluation.prediction_file import PredictionFile
from lineage.release.label_kinds import HALF, as_numbers

# More different values than this are no classes, and a few of them show what they are.
_MOST_VALUES = 20_000
# Beside two classes, more whole numbers than this are ranks or percentages.
_MOST_STRAYS = 10
# Among more columns than this, those without one label or number are ruled out together.
_MANY_COLUMNS, _MOST_NAMED = 50, 5


@dataclass(frozen=True)
class ColumnRoles:
    """A file's keys. The score `is_confidence` if it speaks for whichever label is beside it."""

    label: str | None = None
    score: str | None = None
    is_confidence: bool = False
    notes: tuple[str, ...] = ()


def past_a_copy(
    file: PredictionFile, answers: TrueLabels
) -> tuple[PredictionFile, tuple[str, ...]]:
    """The file with a rival in the place of a column that only repeats the answers; and notes."""
    given = file.columns
    if not given.rivals or not _copies_answers(file, given.keys[0], answers):
        return file, ()
    rivals = list(islice(_rivals(file, answers), _MOST_NAMED))
    if not rivals:
        return file, ()
    copy, names = file.name_of(given.keys[0]), [file.name_of(key) for key in rivals]
    # Other numbers may be anything: a length, or the confidence of a model that is always right.
    if len(rivals) > 1 or not _holds_labels(file.cells[rivals[0]], answers):
        raise InputError(
            f"{file.table.name}: {quoted(copy)} equals the answers in every row, so the "
            f"predictions may be in {listed(names)}",
            f"Say which with --label or --score. --label {copy} scores that column all the same.",
        )
    return replace(file, columns=Columns(rivals[0])), (_not_scored(copy),)


def _rivals(file: PredictionFile, answers: TrueLabels) -> Iterator[str]:
    """The columns that mostly hold labels or numbers."""

    def may_count(cells: pl.Series) -> pl.Series:
        values = (cells := trimmed(cells)).drop_nulls().unique()
        counting = values.filter(_numbers(values).is_not_null()).to_list()
        return cells.is_in([*counting, *_labels_among(values, answers)])

    columns = [file.cells[key] for key in file.columns.rivals]
    if len(columns) > _MANY_COLUMNS and not answers.are_scored_by_row:
        columns = list(compress(columns, (each.any() for each in by_column(columns, may_count))))
    return (c.name for c in columns if _holds_labels(c, answers) or _holds_numbers(c))


def column_roles(file: PredictionFile, answers: TrueLabels, positive: str | None) -> ColumnRoles:
    given = file.columns
    label, score = given.label, given.score
    if answers.are_scored_by_row and label:
        return ColumnRoles(label)
    if label and score:
        if given.named:
            return ColumnRoles(label, score)
        return _of_both(file, answers, positive, label, score)
    if score and not given.named and _holds_grades(file.cells[score], answers):
        return ColumnRoles(label=score)
    if label and _holds_scores(file.cells[label], answers, positive):
        return ColumnRoles(score=label)
    return ColumnRoles(label, score)


def are_within(scores: pl.Series, least: float) -> bool:
    """From `least` to 1."""
    return bool(scores.is_between(least, 1).all())


def _of_both(
    file: PredictionFile, answers: TrueLabels, positive: str | None, label: str, score: str
) -> ColumnRoles:
    in_doubt, names = file.columns.in_doubt, (file.name_of(label), file.name_of(score))
    labels_alone, scores_alone = (
        ColumnRoles(label, notes=(f"The column {quoted(names[1])} is not used.",)),
        ColumnRoles(score=score, notes=(_not_scored(names[0]),)),
    )
    undecided = InputError(
        f"{file.table.name}: either {quoted(names[0])} or {quoted(names[1])} may hold the "
        "predictions",
        f"Say which: --label {names[0]}, or --score {names[1]}.",
    )
    if trimmed(file.cells[label]).has_nulls():
        return scores_alone
    if answers.kind in ("sets", "spans"):
        return labels_alone
    numeric = _holds_scores(file.cells[label], answers, positive)
    if not in_doubt and not answers.are_binary and _copies_answers(file, score, answers):
        return ColumnRoles(score=label) if numeric else labels_alone
    copied = in_doubt and _copies_answers(file, label, answers)
    if numeric:
        if copied:
            return scores_alone
        raise undecided
    scores = numbers_in(file.table, file.cells, score)
    if not answers.are_binary:
        on_the_scale = answers.are_numbered and not are_within(scores, 0)
        if copied and (positive or on_the_scale):
            return scores_alone
        if in_doubt and on_the_scale:
            raise undecided
        return labels_alone
    if are_within(scores, HALF):
        if copied:
            raise undecided
        return ColumnRoles(label, score, is_confidence=True)
    if in_doubt and (copied or not _follows(file.cells[label], scores)):
        return scores_alone
    return ColumnRoles(label, score)


def _not_scored(name: str) -> str:
    return f"{quoted(name)} holds answers, and is not scored."


def _values(cells: pl.Series) -> pl.Series:
    many = cells.head(2 * _MOST_VALUES).n_unique() > _MOST_VALUES
    return trimmed((cells.bottom_k(2 * _MOST_VALUES) if many else cells).unique())


def _holds_numbers(cells: pl.Series) -> bool:
    values = _values(cells).drop_nulls()
    return 2 * _numbers(values).count() > len(values)


def _holds_labels(cells: pl.Series, answers: TrueLabels) -> bool:
    """Whether most cells are labels of the task."""
    cells = trimmed(cells).drop_nulls()
    if answers.are_scored_by_row:
        return not _holds_numbers(cells)
    return 2 * cells.is_in(_labels_among(_values(cells).drop_nulls(), answers)).sum() > len(cells)


def _labels_among(values: pl.Series, answers: TrueLabels) -> list[str]:
    labels = list(answers.spelling(values.to_list()))
    if answers.kind in ("sets", "spans"):
        labels += values.filter(values.str.contains(rf"^\[|\w[{SEPARATORS}]\w")).to_list()
    return labels


def _numbers(values: pl.Series) -> pl.Series:
    return as_numbers(values.str.replace(",", ".").str.replace(r"\s*%$", "e-2"))


def _holds_grades(cells: pl.Series, answers: TrueLabels) -> bool:
    if answers.kind != "classes" or not answers.are_numbered:
        return False
    if alike(answers.classes) == ["0", "1"]:
        return False
    values = _values(cells).unique()
    others = _no_classes(values, answers)
    # A whole number that no row has is a wrong grade, and must not be rounded to a right one.
    numbers = as_numbers(others)
    return len(others) < len(values) and bool((numbers == numbers.round()).fill_null(False).all())


def _no_classes(values: pl.Series, answers: TrueLabels) -> pl.Series:
    return values.filter(~values.is_in(list(answers.spelling(values.to_list()))))


def _holds_scores(cells: pl.Series, answers: TrueLabels, positive: str | None) -> bool:
    if answers.kind in ("sets", "spans", "numbers"):
        return answers.kind == "numbers"
    values = _values(cells)
    others = _no_classes(values, answers)
    numbers = _numbers(others)
    if 2 * numbers.count() <= len(others):
        return False
    names_no_class = len(others) == len(values)
    are_ranks = answers.are_binary and len(others) > _MOST_STRAYS
    return (
        are_ranks
        or (names_no_class and positive is not None)
        or bool((numbers != numbers.round()).any())
    )


def _copies_answers(file: PredictionFile, key: str, answers: TrueLabels) -> bool:
    truth, cells = aligned(file.ids, answers.rows), trimmed(file.cells[key])
    if "value" in truth.columns:
        same = (as_numbers(cells) - truth["value"]).abs() < 1e-6
    elif answers.kind in ("sets", "spans"):
        same = _bare(cells) == _bare(truth["label"])
    else:
        same = cells.replace(answers.spelling(_values(cells).to_list())) == truth["label"]
    same = same.filter(truth["label"].is_not_null())
    return bool(len(same) and same.fill_null(False).all())


def _bare(lists: pl.Series) -> pl.Series:
    """Without the spaces and quotes in which JSON, pandas and an export differ."""
    return lists.str.replace_all(r"""[\s'"]""", "")


def _follows(labels: pl.Series, scores: pl.Series) -> bool:
    """Whether some threshold on the scores gives exactly these labels."""
    lines = pl.DataFrame({"label": trimmed(labels), "score": scores})
    ranges = lines.group_by("label").agg(low=pl.min("score"), high=pl.max("score"))
    ranges = ranges.sort("low", "high")
    return bool((ranges["high"] <= ranges["low"].shift(-1)).all())
