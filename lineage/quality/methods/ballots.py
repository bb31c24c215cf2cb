"""Votes as arrays of integers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lineage.errors import InputError, advice
from lineage.model.ordering import in_order
from lineage.quality.arrays import Codes, Floats, Mask, sums

# The largest table that a fit may hold. It holds about ten at a time.
MOST_CELLS = 25_000_000


@dataclass(frozen=True, eq=False)
class Ballots:
    """Vote v says that `annotators[annotator[v]]` gave `ids[row[v]]` `classes[label[v]]`.

    Names are sorted, and votes go by row and then annotator, so the order in which they came
    is lost. `anchor` has each row's known class, or -1.
    """

    ids: pl.Series
    annotators: pl.Series
    classes: pl.Series
    row: Codes
    annotator: Codes
    label: Codes
    anchor: Codes

    @classmethod
    def of(
        cls, votes: pl.DataFrame, anchors: pl.DataFrame | None = None, order: Sequence[str] = ()
    ) -> "Ballots":
        """`votes` has id, annotator and label, one line for each id and annotator.

        Votes without a name all have the first annotator, null. It may vote often on a row.
        `anchors` has id and label; those without votes are dropped. The classes are the labels
        in either, those in `order` first and in that order.
        """
        (ids, row), (annotators, annotator) = _ranked(votes["id"]), _ranked(votes["annotator"])
        known = votes.select("id", "label").clear() if anchors is None else anchors
        known = known.select("id", "label").drop_nulls().filter(pl.col("id").is_in(ids.implode()))
        used = set(votes["label"].unique()) | set(known["label"].unique())
        names = in_order(used, (name for name in order if name in used))
        classes = pl.Series("label", names, pl.String)

        by_row = np.argsort(row * len(annotators) + annotator)
        anchor = np.full(len(ids), -1)
        anchor[_codes(known["id"], ids)] = _codes(known["label"], classes)
        label = _codes(votes["label"], classes)
        return cls(ids, annotators, classes, row[by_row], annotator[by_row], label[by_row], anchor)

    @property
    def shape(self) -> tuple[int, int, int]:
        """How many rows, annotators and classes."""
        return len(self.ids), len(self.annotators), len(self.classes)

    @cached_property
    def anchored(self) -> Codes:
        """The rows whose class is known."""
        return np.flatnonzero(self.anchor >= 0)

    @cached_property
    def votes_a_row(self) -> Codes:
        return np.bincount(self.row, minlength=len(self.ids))

    @cached_property
    def is_shared(self) -> Mask:
        """By row: whether it has two votes or more."""
        return self.votes_a_row > 1

    @cached_property
    def is_tested(self) -> Mask:
        """By row: whether a vote on it can be held against another, or a known class."""
        return self.is_shared | (self.anchor >= 0)

    def others(self, heard: Mask) -> Codes:
        """By vote: how many of its row's other votes are `heard`."""
        return np.bincount(self.row[heard], minlength=len(self.ids))[self.row] - heard

    def counts(self, heard: Mask | None = None) -> Any:
        """`tallies` as a sparse matrix, of every vote or those `heard`. It has no limit."""
        ones = np.ones(len(self.row)) if heard is None else heard.astype(np.float64)
        return csr_array((ones, (self.row, self.label)), shape=(len(self.ids), len(self.classes)))

    @cached_property
    def tallies(self) -> Floats:
        """Rows by classes: the number of votes."""
        return self.weighed(np.ones(len(self.row)))

    def weighed(self, weights: Floats) -> Floats:
        """Rows by classes: the sum of the votes' weights."""
        rows, _, classes = self.shape
        self.check_size(rows, "rows")
        return sums(self.cell, weights, rows * classes).reshape(rows, classes)

    @cached_property
    def cell(self) -> Codes:
        """Each vote's place in a flattened table of rows by classes."""
        return self.row * len(self.classes) + self.label

    @cached_property
    def answers(self) -> "AnnotatorLabels":
        rows, _, classes = self.shape
        distinct, of_vote = _ranked(pl.Series(self.annotator * classes + self.label))
        self.check_size(len(distinct), "pairs of an annotator and a label that they gave")
        starts = np.concatenate([[0], np.cumsum(self.votes_a_row)])
        given = csr_array(
            (np.ones(len(of_vote)), of_vote.astype(np.int32), starts.astype(np.int32)),
            shape=(rows, len(distinct)),
        )
        annotator, label = np.divmod(distinct.to_numpy(), classes)
        return AnnotatorLabels(annotator, label, of_vote, given)

    def check_size(self, lines: int, what: str) -> None:
        """Refuse to make a table of so many lines by the classes, if it is too large."""
        if lines * len(self.classes) > MOST_CELLS:
            raise InputError(
                f"{lines:,} {what} by {len(self.classes):,} classes are too many to fit: "
                f"the limit is {MOST_CELLS:,} cells",
                advice(
                    "Take part of the rows with {--where}.",
                    "`aggregate {--method} majority` has no limit.",
                ),
            )


@dataclass(frozen=True, eq=False)
class AnnotatorLabels:
    """The pairs of annotator and label that occur, by annotator.

    With many classes they are far fewer than all pairs. `given` is a sparse matrix of rows by
    answers, so a sum over each row's or each answer's votes is a product with it.
    """

    annotator: Codes
    label: Codes
    of_vote: Codes
    given: Any

    def by_annotator(self, values: Floats) -> Floats:
        """The sum of each annotator's lines of `values`."""
        starts = np.flatnonzero(np.diff(self.annotator, prepend=-1))
        return np.add.reduceat(values, starts, axis=0)

    def as_matrices(self, values: Floats) -> Floats:
        """Answers by true classes, laid out as annotators by true classes by labels."""
        classes = values.shape[1]
        matrices = np.zeros((self.annotator[-1] + 1, classes, classes))
        matrices[self.annotator, :, self.label] = values
        return matrices

    def picked(self, matrices: Floats) -> Floats:
        """The reverse of `as_matrices`."""
        return matrices[self.annotator, :, self.label]


def _ranked(values: pl.Series) -> tuple[pl.Series, Codes]:
    """The distinct values in order, and each value's place among them."""
    if values.dtype.is_unsigned_integer() and not values.has_nulls():
        numbers = values.to_numpy().astype(np.intp)
        if numbers.max(initial=0) < MOST_CELLS:  # counting is faster than a join
            is_used = np.bincount(numbers) > 0
            return pl.Series(values.name, np.flatnonzero(is_used)), is_used.cumsum()[numbers] - 1
    distinct = values.unique().sort()
    return distinct, _codes(values, distinct)


def _codes(values: pl.Series, distinct: pl.Series) -> Codes:
    numbered = distinct.to_frame("value").with_row_index("code")
    coded = values.to_frame("value").join(
        numbered, on="value", how="left", maintain_order="left", nulls_equal=True
    )
    return coded["code"].to_numpy().astype(np.intp)
