"""Reading a file of predictions: its ids, and the columns that may hold what a model said."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from lineage.errors import InputError, listed
from lineage.formats import usual_names
from lineage.formats.ahead import read_ahead
from lineage.formats.claims import Claims
from lineage.formats.known import Known
from lineage.formats.options import ReadOptions
from lineage.formats.probabilities import PREFIX, class_keys, id_keys, ids_in, require_classes
from lineage.formats.readers import open_table
from lineage.formats.table import Table
from lineage.model import progress
from lineage.model.columns import LINE, column_key
from lineage.release.evaluation.answers import Answers

FOLD = "fold"
_PREDICTIONS = (
    *("prediction", "predictions", "predicted", "pred", "y_pred"),
    *("predicted_label", "pred_label", "predicted_class", "predicted_score"),
)
_SCORES = ("score", "probability", "prob", "proba", "y_score", "y_prob")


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


@dataclass(frozen=True)
class PredictionFile:
    """`cells` has `LINE` and the columns in use, and is aligned with `ids`, which may repeat."""

    table: Table
    id_keys: Sequence[str]
    columns: Columns
    ids: pl.Series
    cells: pl.DataFrame

    def name_of(self, key: str) -> str:
        return self.table.columns[key] or key

    def only(self, kept: pl.Series) -> "PredictionFile":
        return replace(self, ids=self.ids.filter(kept), cells=self.cells.filter(kept))


def read_file(
    data: Any, options: ReadOptions, score: str | None, known: Known, answers: Answers | None
) -> PredictionFile:
    table, _ = open_table(data, options)
    if not table.columns:
        raise InputError(f"{table.name} has no rows")
    ids = id_keys(table, options, known)
    claims = Claims(table, known)
    claims.take(ids)
    label, scores = claims.given(options.get("label")), claims.given(score)
    fold = claims.take([FOLD])
    if label or scores:
        columns = Columns(_first(label), _first(scores), named=True)
    else:
        columns = _usual_columns(claims, answers)
    keys = list(dict.fromkeys([*ids, *fold, *columns.keys]))
    batches = [pl.DataFrame(schema={LINE: pl.Int64} | dict.fromkeys(keys, pl.String))]
    with progress.step(f"Reading {table.name}") as advance:
        for batch in read_ahead(table.batches()):
            batches.append(batch.select(LINE, *keys))
            advance(batch.height)
    cells = pl.concat(batches, rechunk=True)
    if cells.is_empty():
        raise InputError(f"{table.name} has no rows")
    return PredictionFile(table, ids, columns, ids_in(table, cells, ids), cells)


def _first(keys: Iterable[str]) -> str | None:
    return next(iter(keys), None)


def _usual_columns(claims: Claims, answers: Answers | None) -> Columns:
    table, known = claims.table, claims.known
    task = column_key(answers.task.name) if answers else "label"
    earlier = [key for keys in known.column_names.get(f"label:{task}", ()) for key in keys]
    predicted, score = (_only(claims, names) for names in (_PREDICTIONS, _SCORES))
    label = _first(key for key in (task, *earlier, *usual_names.SURE_LABELS) if key in claims.free)
    taken = [key for key in table.columns if key not in claims.free]
    classes: dict[str, str] = {}
    if answers and answers.kind != "spans":
        classes = class_keys(table, answers.classes, taken)
        if len(classes) == 1 and answers.are_binary and not score:
            # One class's probability is a score that says whom it speaks for.
            return Columns(predicted, classes=tuple(classes.items()))
        if len(classes) > 1 and classes.keys() >= set(answers.used):
            return Columns(predicted, classes=tuple(classes.items()))
        if classes and (not (predicted or score or label) or _are_prefixed(classes.values())):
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
    return Columns(others[0] if len(others) == 1 else None)


def _are_prefixed(keys: Iterable[str]) -> bool:
    return all(key.startswith(PREFIX) for key in keys)


def _only(claims: Claims, names: Sequence[str]) -> str | None:
    """The first name wins outright. Two of the others leave it open."""
    found = [name for name in names if name in claims.free]
    if names[0] not in found:
        claims.refuse_several(found, "score" if names is _SCORES else "label")
    return _first(claims.take(found[:1]))
