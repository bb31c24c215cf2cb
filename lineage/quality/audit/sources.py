"""Probabilities for a version's labelled rows: from the user's file, or from a model made here."""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np
import polars as pl

from lineage.errors import InputError, LineageError, counted, how_to_install, listed
from lineage.formats.predictions.probabilities import Probabilities
from lineage.history.query.cells import words_of_rows
from lineage.history.read.timeline import Timeline
from lineage.history.records.audits import ProbabilitySource
from lineage.model.columns import keys_of
from lineage.model.frames import aligned
from lineage.quality.arrays import Array

# From sorted ids and their classes' numbers, to each row's fold and any warnings.
FoldMaker = Callable[[pl.Series, Array], tuple[Array, list[str]]]
# From the labelled rows and the task's classes, to what the user's file says of them.
FileReader = Callable[[pl.DataFrame, list[str]], Probabilities]

MODEL = ProbabilitySource("model", "character n-grams")
FEWEST_ROWS = 5
MAX_MODEL_CLASSES, MAX_MODEL_CELLS = 500, 50_000_000
_OWN_MODEL = "Give your own model's out-of-fold probabilities with --probabilities FILE."


@dataclass(frozen=True)
class Predicted:
    """`values` has a line for each of `rows` (id and label), and a column for each of `classes`."""

    source: ProbabilitySource
    rows: pl.DataFrame
    classes: list[str] = field(default_factory=list)
    values: Array = field(default_factory=lambda: np.empty((0, 0)))
    warnings: list[str] = field(default_factory=list)


def numbered(labels: pl.Series, classes: list[str]) -> Array:
    return labels.cast(pl.Enum(classes)).to_physical().to_numpy().astype(np.int64)


def from_file(read: Probabilities, rows: pl.DataFrame, classes: list[str]) -> Predicted:
    """`classes` are all the task's, in order."""
    places = aligned(rows["id"], read.ids.to_frame("id").with_row_index("place"))["place"]
    warnings = list(read.warnings)
    if len(missing := rows["id"].filter(places.is_null())):
        warnings.insert(
            0,
            f"{read.name} has no probabilities for {counted(len(missing), 'labelled row')}, so "
            f"the audit leaves out {listed(missing, len(missing))}.",
        )
    rows = rows.filter(places.is_not_null())
    if rare := _rare_classes(rows):
        warnings.append(
            f"With fewer than {FEWEST_ROWS} rows, the thresholds and noise rates of these classes "
            f"mean little: {listed(rare)}."
        )
    given = read.values.columns
    order = [name for name in classes if name in given] + sorted(set(given) - set(classes))
    values = read.values[places.drop_nulls(), order].to_numpy()
    kind = "table" if read.sha256 is None else "file"
    source = ProbabilitySource(kind, PurePath(read.name).name, read.sha256)
    return Predicted(source, rows, order, values, warnings)


def from_model(
    timeline: Timeline, rows: pl.DataFrame, classes: list[str], make_folds: FoldMaker
) -> Predicted:
    keys = keys_of(timeline.head.columns, "text")
    if not keys:
        raise InputError("the rows have no texts to learn the labels from", _OWN_MODEL)
    rare = _rare_classes(rows)
    _require_feasible(rows.height, rows["label"].n_unique() - len(rare))
    texts = words_of_rows(timeline, rows["id"])
    is_filled = pl.any_horizontal(pl.all().str.contains(r"\S")).fill_null(False)
    usable, warnings = texts.select(is_filled).to_series(), []
    if len(empty := rows["id"].filter(~usable)):
        warnings.append(
            f"Left out {counted(len(empty), 'row')} without text: {listed(empty, len(empty))}."
        )
    if rare := _rare_classes(rows.filter(usable)):
        usable &= ~rows["label"].is_in(rare)
        warnings.append(
            f"Left out the classes with fewer than {FEWEST_ROWS} rows, too few to learn from: "
            f"{listed(rare)}."
        )
    rows, texts = rows.filter(usable), texts.filter(usable)
    used = set(rows["label"].unique())
    classes = [name for name in classes if name in used]
    if len(classes) < 2:
        return Predicted(MODEL, rows.clear(), warnings=warnings)

    from lineage.quality.audit.text_model import out_of_fold

    labels = numbered(rows["label"], classes)
    folds, of_folds = make_folds(rows["id"], labels)
    judged, values = out_of_fold(texts, labels, folds)
    if len(unjudged := rows["id"].filter(~judged)):
        of_folds.append(
            f"Left out {counted(len(unjudged), 'row')} whose class has hardly any text but copies "
            f"of theirs: {listed(unjudged, len(unjudged))}."
        )
    return Predicted(MODEL, rows.filter(judged), classes, values, warnings + of_folds)


def _rare_classes(rows: pl.DataFrame) -> list[str]:
    sizes = rows["label"].value_counts()
    return sizes.filter(pl.col("count") < FEWEST_ROWS)["label"].sort().to_list()


def _require_feasible(rows: int, classes: int) -> None:
    if importlib.util.find_spec("sklearn") is None:
        raise LineageError(
            "making probabilities needs scikit-learn, which is not installed",
            f"{_OWN_MODEL} Or let lineage fit a model. {how_to_install('audit')}",
        )
    if classes > MAX_MODEL_CLASSES or rows * classes > MAX_MODEL_CELLS:
        raise InputError(
            f"{rows:,} rows in {classes:,} classes are past the built-in model's limits, of "
            f"{MAX_MODEL_CLASSES} classes and {MAX_MODEL_CELLS:,} for rows times classes",
            f"Audit a part at a time, with --where. Or: {_OWN_MODEL}",
        )
