"""People's votes as arrays, and how far any answer is from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lineage.errors import UsageError, advice
from lineage.model import numbers
from lineage.model.columns import Task
from lineage.model.kinds.base import kind_of
from lineage.quality.agreement import distances
from lineage.quality.agreement.marks import marks_of
from lineage.quality.agreement.scale import scale_of
from lineage.quality.arrays import Codes, Floats, sums

_MOST_MEETINGS = 50_000_000
_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class Labels:
    """The distinct labels, and the `distance` between two by their numbers.

    On a scale they have `values`, and the distance is the square of the difference.
    """

    names: pl.Series
    distance: Callable[[Codes, Codes], Floats]
    values: Floats | None = None

    @classmethod
    def of(cls, task: Task, used: pl.Series, ordinal: bool) -> "Labels":
        kind, names = kind_of(task), used.unique().sort()
        if scale := scale_of(task, names, ordinal):
            stated = numbers.canonical(scale.labels).cast(pl.Float64)
            at = np.arange(len(stated), dtype=float) if stated.has_nulls() else stated.to_numpy()
            return cls(scale.labels, lambda a, b: (at[a] - at[b]) ** 2, at)
        if kind.marks_text:
            overlaps = distances.by_f1("span_f1", marks_of(names, kind).of_labels)
        elif kind.distances and kind.distances[0] in distances.BY_LEVEL:
            overlaps = distances.BY_LEVEL[kind.distances[0]](names)
        else:
            return cls.plain(names)
        return cls(names, lambda a, b: _by_overlap(overlaps, a, b))

    @classmethod
    def plain(cls, names: pl.Series) -> "Labels":
        """Classes, which are either the same or not."""
        return cls(names, lambda a, b: (a != b).astype(float))

    def numbers_of(self, labels: pl.Series) -> Codes:
        return codes(labels, self.names)


def _by_overlap(overlaps: distances.Overlaps, first: Codes, second: Codes) -> Floats:
    own, found = overlaps.parts[0], np.zeros(len(first))
    sizes, differing = np.diff(own.indptr).astype(np.intp), np.flatnonzero(first != second)
    for part in np.split(differing, range(_AT_ONCE, len(differing), _AT_ONCE)):
        a, b = first[part], second[part]
        shared = [own[a].multiply(other[b]).sum(axis=1) for other in overlaps.parts]
        found[part] = overlaps.distances(shared, sizes[a], sizes[b])[-1]
    return found


def codes(cells: pl.Series, among: pl.Series) -> Codes:
    """Each cell's place `among` the distinct values, or -1."""
    places = cells.replace_strict(among, range(len(among)), default=-1, return_dtype=pl.Int64)
    return places.cast(pl.Int64).fill_null(-1).to_numpy().astype(np.intp)


@dataclass(frozen=True, eq=False)
class Panel:
    """Each vote's `row` among `ids`, `person` among `people` (-1 without a name) and `label`."""

    labels: Labels
    ids: pl.Series
    people: pl.Series
    row: Codes
    person: Codes
    label: Codes

    @classmethod
    def of(cls, votes: pl.DataFrame, labels: Labels) -> "Panel":
        ids, people = votes["id"].unique().sort(), votes["annotator"].drop_nulls().unique().sort()
        row, person = codes(votes["id"], ids), codes(votes["annotator"], people)
        return cls(labels, ids, people, row, person, labels.numbers_of(votes["label"]))

    @cached_property
    def voters(self) -> Codes:
        """Of each row."""
        return np.bincount(self.row, minlength=len(self.ids))

    def answers(self, votes: pl.DataFrame) -> Codes:
        """One annotator's label for each row, or -1."""
        rows, said = codes(votes["id"], self.ids), np.full(len(self.ids), -1, np.intp)
        said[rows[rows >= 0]] = self.labels.numbers_of(votes["label"])[rows >= 0]
        return said

    def from_each(self, said: Codes) -> Floats:
        """For each vote, its distance from the answer `said` of its row; 0 where there is none."""
        answer = said[self.row]
        return self.labels.distance(np.where(answer < 0, self.label, answer), self.label)

    @cached_property
    def from_others(self) -> Floats:
        """For each vote, the sum of its distances from the row's other votes."""
        width = len(self.labels.names)
        cells, of_vote, counts = np.unique(
            self.row * width + self.label, return_inverse=True, return_counts=True
        )
        row, label = np.divmod(cells, width)
        distinct = np.bincount(row, minlength=len(self.ids))[row]
        if (meetings := int(distinct.sum())) > _MOST_MEETINGS:
            raise UsageError(
                f"labels meet {meetings:,} times on these rows, "
                f"and the limit is {_MOST_MEETINGS:,}",
                advice("Take fewer rows", " with {--where}."),
            )
        total, first = np.zeros(len(cells)), np.searchsorted(row, row)
        waiting = np.arange(len(cells))
        for step in range(int(distinct.max(initial=0))):
            waiting = waiting[distinct[waiting] > step]
            other = first[waiting] + step
            total[waiting] += counts[other] * self.labels.distance(label[waiting], label[other])
        return total[of_vote]

    def row_sums(self, by_vote: Floats) -> Floats:
        return sums(self.row, by_vote, len(self.ids))
