"""A version's labels, prepared as the ground truth for predictions."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from lineage.errors import UsageError, listed, quoted
from lineage.model.columns import Task
from lineage.model.frames import aligned
from lineage.model.kinds.base import classes_in_order, kind_of, refusal
from lineage.model.ordering import in_order
from lineage.model.spellings import alike, classes_meant
from lineage.release.label_kinds import (
    NEGATIVE,
    POSITIVE,
    LabelsAs,
    as_numbers,
    classes_of,
    labels_as,
    misspellings,
)

# Negative, then positive. Only these, and `X` beside `not X`, say which class a score is for.
_USUAL_PAIRS = (
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("neg", "pos"),
    ("negative", "positive"),
    ("ham", "spam"),
)
_NEGATION = re.compile(r"(?:non|not|no)[ _-]?(.+)")


@dataclass(frozen=True)
class TrueLabels:
    """`rows` has id and `label`, which is a class for fractions, and for any numbers `value`.

    `stored` has the labels as the version does. `classes` are those declared or `used`. `places`
    puts each on its scale, if they have an order.
    """

    task: Task
    kind: LabelsAs
    rows: pl.DataFrame
    stored: pl.Series
    classes: Sequence[str] = ()
    used: Sequence[str] = ()
    places: Mapping[str, float] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    # For written answers, each row's list of the labels that a prediction may match.
    references: pl.Series | None = None

    @property
    def are_scored_by_row(self) -> bool:
        return self.kind in ("rankings", "answers")

    @property
    def one_a_row(self) -> bool:
        return self.kind in ("classes", "fractions")

    @property
    def are_binary(self) -> bool:
        return self.one_a_row and len(self.classes) <= 2

    @property
    def are_numbered(self) -> bool:
        return bool(self.classes) and not as_numbers(pl.Series(self.classes)).has_nulls()

    @property
    def usual_positive(self) -> str | None:
        spelled = dict(zip(alike(self.classes), self.classes, strict=True))
        negated = [(name, found[1]) for name in spelled if (found := _NEGATION.fullmatch(name))]
        pairs = (pair for pair in (*_USUAL_PAIRS, *negated) if set(pair) == set(spelled))
        return next((spelled[positive] for _, positive in pairs), None)

    @property
    def grades(self) -> list[str]:
        """Numbered classes, with the steps between them that no row happens to have."""
        values = as_numbers(pl.Series(self.classes))
        if self.task.labels or (values != values.round()).any():
            return list(self.classes)
        held = sorted(int(value) for value in values)
        step = math.gcd(*(value - held[0] for value in held)) or 1
        if (held[-1] - held[0]) // step >= 2 * len(held):  # codes, rather than a scale
            return list(self.classes)
        return [*self.classes, *(str(n) for n in range(held[0], held[-1], step) if n not in held)]

    def spelling(self, names: Sequence[str]) -> dict[str, str]:
        exact = {name: name for name in set(names) & set(self.classes)}
        former = self.task.former_names
        renamed = {name: former[old] for name, old in classes_meant(names, list(former)).items()}
        return renamed | classes_meant(names, self.classes) | exact

    def class_named(self, name: str) -> str:
        if found := self.spelling([name.strip()]):
            return found[name.strip()]
        raise UsageError(
            f"{quoted(name)} is not a class of the task {quoted(self.task.name)}",
            f"Its classes are {listed(self.classes, most=12)}."
            if self.classes
            else f"Its labels are {self.kind}.",
        )


def written_answers_of(
    task: Task, ids: pl.Series, labels: pl.Series, votes: pl.DataFrame
) -> TrueLabels:
    """Where `votes` (id and label) decide a row, every one is a reference, even if they tie."""
    rows = pl.DataFrame({"id": ids, "label": labels})
    given = pl.concat([rows.drop_nulls(), votes.select("id", "label").sort("label")])
    references = aligned(ids, given.group_by("id").agg("label"))["label"]
    rows = rows.with_columns(label=references.list.first())
    return TrueLabels(task, "answers", rows, labels, references=references)


def answers_of(task: Task, ids: pl.Series, labels: pl.Series) -> TrueLabels:
    kind, rows = labels_as(task, labels), pl.DataFrame({"id": ids, "label": labels})
    if kind_of(task).is_sequence:
        names = classes_in_order(labels, task)
        return TrueLabels(task, "rankings", rows, labels, names, names)
    if kind is None:
        raise refusal(task, "scored")
    if kind in ("numbers", "fractions"):
        rows = rows.with_columns(value=pl.col("label").cast(pl.Float64))
    if kind == "numbers":
        return TrueLabels(task, kind, rows, labels)
    if kind == "fractions":
        classes = classes_of(labels, kind)
        rows = rows.with_columns(label=labels.clone().scatter(classes["row"], classes["class"]))
        return TrueLabels(task, kind, rows, labels, (NEGATIVE, POSITIVE), (NEGATIVE, POSITIVE))

    used = in_order(classes_of(labels.unique(), kind)["class"].unique())
    names = in_order(used, task.labels)
    if kind != "classes":
        return TrueLabels(task, kind, rows, labels, names, used)
    merged, warnings = misspellings(task, names), []
    if merged:
        rows = rows.with_columns(pl.col("label").replace(merged))
        warnings.append(f"The labels {listed(merged)} are scored as {listed(merged.values())}.")
    names = _with_the_other([name for name in names if name not in merged])
    used = list(dict.fromkeys(merged.get(name, name) for name in used))
    return TrueLabels(task, kind, rows, labels, names, used, _places(task, names), tuple(warnings))


def _with_the_other(classes: list[str]) -> list[str]:
    """Rows that are all `1`, or all `no`, still belong to a task of two classes."""
    pairs = (pair for pair in _USUAL_PAIRS if len(classes) == 1 and alike(classes)[0] in pair)
    pair = next(pairs, None)
    return [classes[0] if [name] == alike(classes) else name for name in pair] if pair else classes


def _places(task: Task, classes: list[str]) -> dict[str, float]:
    """Numbers stand at their values, so a grade that no row has keeps its neighbours apart."""
    if kind_of(task).is_ordered and task.labels and len(classes) == len(task.labels):
        return {name: place for place, name in enumerate(classes)}
    if tuple(alike(classes)) in _USUAL_PAIRS:
        return {}
    values = as_numbers(pl.Series(classes, dtype=pl.String))
    return {} if values.has_nulls() else dict(zip(classes, values, strict=True))
