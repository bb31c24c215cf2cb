"""Guess from their names which columns hold a model's predictions and scores."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from lineage.errors import InputError, listed
from lineage.formats.columns.claims import Claims
from lineage.formats.predictions.names import (
    PREDICTION,
    PREFIX,
    SCORE,
    class_columns,
    former_class_columns,
    require_classes,
)
from lineage.formats.tables import usual_names
from lineage.history.query.cells import FOLD
from lineage.model.columns import column_key
from lineage.release.evaluation.answers import TrueLabels

_OTHER_FOLDS = ("kfold", "fold_id", "cv_fold")
# What pandas calls a column that has no name.
_UNNAMED = "0"
_OF_WHOLE_LABELS = rf"{PREDICTION}(_(text|answer|ranking))?"


@dataclass(frozen=True)
class Columns:
    """A file's keys, which are `in_doubt` if their names suit a copy of the answers just as well.

    `rivals` have no usual name, and may hold the predictions if the only other key is such a copy.
    """

    label: str | None = None
    score: str | None = None
    classes: tuple[tuple[str, str], ...] = ()
    in_doubt: bool = False
    named: bool = False
    rivals: tuple[str, ...] = ()

    @property
    def keys(self) -> list[str]:
        return [key for key in (self.label, self.score, *dict(self.classes).values()) if key]


def first(keys: Iterable[str]) -> str | None:
    return next(iter(keys), None)


def fold_column(claims: Claims) -> str | None:
    return first(claims.take([FOLD]) or claims.take(claims.unknown(_OTHER_FOLDS)[:1]))


def usual_columns(claims: Claims, answers: TrueLabels | None) -> Columns:
    table, known = claims.table, claims.known
    task = column_key(answers.task.name) if answers else "label"
    earlier = [key for keys in known.column_names.get(f"label:{task}", ()) for key in keys]
    by_row = answers is not None and answers.are_scored_by_row
    predicted = _only(claims, "prediction", _OF_WHOLE_LABELS if by_row else PREDICTION, "label")
    score = None if by_row else _only(claims, "score", SCORE, "score")
    label = first(key for key in (task, *earlier, *usual_names.SURE_LABELS) if key in claims.free)
    if answers and answers.kind != "spans" and not by_row:
        classes = class_columns(claims, answers.classes, answers.used)
        former = answers.task.former_names
        if outdated := former_class_columns(claims, answers.classes, answers.used, former):
            return Columns(predicted, classes=tuple(outdated.items()))
        if list(classes.values()) == [_UNNAMED]:
            classes = {}
        # One class's probability is a score that says whom it speaks for.
        is_score = len(classes) == 1 and answers.are_binary and not score
        if is_score or (len(classes) > 1 and classes.keys() >= set(answers.used)):
            return Columns(predicted, classes=tuple(classes.items()))
        are_prefixed = all(key.startswith(PREFIX) for key in classes.values())
        if classes and (are_prefixed or not (predicted or score or label)):
            require_classes(table, answers.used, classes)
    others = [key for key in claims.unknown(claims.free) if table.columns[key] and key != label]
    if predicted or (score and label):
        return Columns(predicted or label, score, in_doubt=not predicted)
    if score or label:
        return Columns(label, score, in_doubt=True, rivals=tuple(others))
    if len(others) != 1 and answers is not None:
        raise InputError(
            f"{table.name} has no column `prediction`, `label` or `score`, nor one for each class",
            f"Its columns are {listed(table.columns.values(), most=20)}. Name the predicted labels "
            "with --label, or the scores with --score.",
        )
    return Columns(first(others) if len(others) == 1 else None)


def _only(claims: Claims, name: str, others: str, option: str) -> str | None:
    """`name` wins outright. Two that match `others` leave it open."""
    if name in claims.free:
        return first(claims.take([name]))
    found = [key for key in claims.free if re.fullmatch(others, key)]
    claims.refuse_several(found, option)
    return first(claims.take(found))
