"""Which of a file's columns may hold what a model said, to go by their names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from lineage.errors import InputError, listed
from lineage.formats import usual_names
from lineage.formats.claims import Claims
from lineage.formats.probabilities import PREFIX, class_keys, require_classes
from lineage.model.columns import column_key
from lineage.release.evaluation.answers import Answers

FOLD = "fold"
_OTHER_FOLDS = ("kfold", "fold_id", "cv_fold")
# What pandas calls a column that has no name.
_UNNAMED = "0"
_WHOSE = r"((y|oof|val|valid|test|model)_)?"
_PREDICTION = rf"{_WHOSE}(oof|hat|preds?|predicted|predictions?)(_(label|class|score|target))?"
_PROBABILITY = r"(probs?|probas?|probability)"
_SCORE = rf"{_WHOSE}((pred|predicted)_{_PROBABILITY}|{_PROBABILITY}|score)"
# Around a class's name, besides `PREFIX`.
_AFFIXES = (
    *((f"{word}_", "") for word in ("prob", "proba", "probability", "pred", "oof", "score")),
    *(("", f"_{word}") for word in ("prob", "proba", "probability", "pred", "score")),
    *((start, "") for start in ("p", "prob", "class_", "")),
)


@dataclass(frozen=True)
class Columns:
    """A file's keys. `label` is `in_doubt` if its name suits a copy of the answers just as well."""

    label: str | None = None
    score: str | None = None
    classes: tuple[tuple[str, str], ...] = ()
    in_doubt: bool = False
    named: bool = False

    @property
    def keys(self) -> list[str]:
        return [key for key in (self.label, self.score, *dict(self.classes).values()) if key]


def first(keys: Iterable[str]) -> str | None:
    return next(iter(keys), None)


def fold_column(claims: Claims) -> str | None:
    return first(claims.take([FOLD]) or claims.take(claims.unknown(_OTHER_FOLDS)[:1]))


def usual_columns(claims: Claims, answers: Answers | None) -> Columns:
    table, known = claims.table, claims.known
    task = column_key(answers.task.name) if answers else "label"
    earlier = [key for keys in known.column_names.get(f"label:{task}", ()) for key in keys]
    predicted = _only(claims, "prediction", _PREDICTION, "label")
    score = _only(claims, "score", _SCORE, "score")
    label = first(key for key in (task, *earlier, *usual_names.SURE_LABELS) if key in claims.free)
    if answers and answers.kind != "spans":
        taken = [key for key in table.columns if key not in claims.free]
        classes = class_keys(table, answers.classes, taken) or _affixed(claims, answers)
        if list(classes.values()) == [_UNNAMED]:
            classes = {}
        # One class's probability is a score that says whom it speaks for.
        is_score = len(classes) == 1 and answers.are_binary and not score
        if is_score or (len(classes) > 1 and classes.keys() >= set(answers.used)):
            return Columns(predicted, classes=tuple(classes.items()))
        are_prefixed = all(key.startswith(PREFIX) for key in classes.values())
        if classes and (are_prefixed or not (predicted or score or label)):
            require_classes(table, answers.used, classes)
    if predicted or score or label:
        return Columns(predicted or label, score, in_doubt=not predicted)
    others = [key for key in claims.unknown(claims.free) if table.columns[key]]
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


def _affixed(claims: Claims, answers: Answers) -> dict[str, str]:
    """Each class's column, where they are all named alike: prob_0 and prob_1, or toxic_score."""
    free = claims.unknown(claims.free)
    names = [column_key(name) for name in answers.classes]
    own = dict(zip(names, answers.classes, strict=True)) if len(set(names)) == len(names) else {}
    for start, end in _AFFIXES:
        fitting = (key for key in free if key.startswith(start) and key.endswith(end))
        stems = {key.removeprefix(start).removesuffix(end): key for key in fitting}
        spelling = answers.spelling(list(stems)) | {s: own[s] for s in stems if s in own}
        found = {name: stems[stem] for stem, name in spelling.items()}
        is_enough = answers.are_binary or found.keys() >= set(answers.used)
        # pred_0 to pred_4 beside two classes are five folds' predictions.
        if found and is_enough and len(found) == len(stems):
            return {name: found[name] for name in answers.classes if name in found}
    return {}
