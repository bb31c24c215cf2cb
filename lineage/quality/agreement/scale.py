"""Where the labels of an ordered task stand."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lineage.errors import InputError, UsageError, advice, listed, quoted
from lineage.model import numbers
from lineage.model.columns import Task
from lineage.model.kinds.base import kind_of
from lineage.quality.arrays import Floats

# "1 - poor", "2. fair", "3 (good)"; but not "1-5" or "2-day".
_NUMBERED_ITEM = r"^([-+]?[0-9]{1,9})(?: ?[-–.:=)] +| \()\p{L}"
# The hyphen of "level-2" is no minus sign.
_ONE_NUMBER = r"^(?<before>[^0-9]*?)(?<number>(?:\B[-+])?[0-9]{1,9})(?<after>[^0-9]*)$"


@dataclass(frozen=True)
class Scale:
    """`labels` run from low to high. Weighted kappa uses `steps`, and interval alpha `values`.

    They differ only where numbers are declared: of 1, 2 and 5, the last is one step above 2.
    """

    labels: pl.Series
    steps: Floats
    values: Floats

    def of(self, classes: pl.Series) -> "Scale":
        """The part of the scale that these classes are, which are in its order."""
        used = self.labels.is_in(classes.implode()).to_numpy()
        return Scale(classes, self.steps[used], self.values[used])


def scale_of(task: Task, used: pl.Series, ordinal: bool) -> Scale | None:
    """None if the labels have no order. `used` are those of the votes."""
    kind = kind_of(task)
    if not (kind.is_ordered or ordinal):
        return None
    if not (kind.is_ordered or kind.is_one_class):
        raise UsageError(
            f"the labels of {quoted(task.name)} are of the kind {task.kind}, and have no order",
            advice("Leave out {--ordinal}."),
        )
    used = used.unique().sort()
    labels = pl.Series("label", task.labels, pl.String) if task.labels else used
    values = numbers.canonical(labels).cast(pl.Float64)
    if values.has_nulls() and not task.labels:
        values = _numbering(labels, otherwise=values)
    if task.labels and used.is_in(labels.implode()).all():
        steps = _unit(np.arange(len(labels), dtype=np.float64))
        return Scale(labels, steps, steps if values.has_nulls() else _unit(values.to_numpy()))
    if task.labels or values.has_nulls():
        unplaced = used.filter(~used.is_in(task.labels) if task.labels else values.is_null())
        named = "" if task.name == Task().name else " --task NAME"
        raise InputError(
            f"the task {quoted(task.name)} declares no order for {listed(unplaced)}",
            "Declare the whole scale from low to high, as in "
            f"`lineage init{named} --kind ordinal --labels low,mid,high`.",
        )
    order = np.argsort(values.to_numpy(), kind="stable")
    ascending = _unit(values.to_numpy()[order])
    return Scale(labels.gather(order), ascending, ascending)


def _numbering(labels: pl.Series, otherwise: pl.Series) -> pl.Series:
    """The numbers of items in a list, or of labels that differ in nothing else, as "1st grade" and
    "2nd grade" do. Not of "1 week" and "2 days"."""
    found = labels.str.extract(_NUMBERED_ITEM).cast(pl.Float64).fill_null(otherwise)
    if found.has_nulls():
        parts = labels.str.to_lowercase().str.extract_groups(_ONE_NUMBER).struct.unnest()
        after = parts["after"].str.replace(r"^(st|nd|rd|th)\b", "").str.replace(r"(\w\w)s$", "${1}")
        if parts["before"].n_unique() == after.n_unique() == 1:
            found = parts["number"].cast(pl.Float64)
    return found if found.drop_nulls().n_unique() == len(labels) else otherwise


def _unit(values: Floats) -> Floats:
    """From 0 to 1, which changes no coefficient and keeps powers of large numbers finite."""
    if not len(values):
        return values
    return (values - float(values.min())) / (float(np.ptp(values)) or 1)
