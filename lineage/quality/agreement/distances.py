"""Distances between labels that have parts, from 0 for the same to 1."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lineage.model.kinds.text import answers_in
from lineage.model.rankings import ranks_in
from lineage.quality.arrays import Codes, Floats


@dataclass(frozen=True, eq=False)
class Overlaps:
    """`parts` are sparse matrices of the distinct labels by their parts.

    `distances` gives a line for each of `levels`. It is told how many parts one label, in the
    first matrix, shares with another in each matrix; and how many parts each of the two has.
    """

    levels: tuple[str, ...]
    parts: Sequence[Any]
    distances: Callable[[Sequence[Floats], Codes, Codes], Floats]


def of_sets(labels: pl.Series) -> Overlaps:
    """1 less Jaccard's similarity, which is the members in both sets over those in either.

    MASI (Passonneau 2006) multiplies the similarity by 2/3 where one set lies within the other,
    and by 1/3 where they only overlap. Two empty sets are the same.
    """

    def distances(counts: Sequence[Floats], first: Codes, second: Codes) -> Floats:
        (shared,) = counts
        either = first + second - shared
        jaccard = np.where(either > 0, shared / either.clip(1), 1)
        nested = np.where(shared == np.minimum(first, second), 2 / 3, 1 / 3)
        return np.array([1 - jaccard * np.where(shared == either, 1, nested), 1 - jaccard])

    return Overlaps(("masi", "jaccard"), _matrices(list(map(json.loads, labels))), distances)


def of_rankings(labels: pl.Series) -> Overlaps:
    """Kendall's: of the pairs of items that both rank, the share that they order differently.

    A pair that is level in only one counts half. Rankings with no pair in common are half apart,
    as two random orders are.
    """

    def distances(counts: Sequence[Floats], first: Codes, second: Codes) -> Floats:
        alike, half, opposite = counts
        shared = alike + half + opposite
        return np.array([np.where(shared, (half / 2 + opposite) / shared.clip(1), 0.5)])

    # Each pair of a label's items, with -1, 0 or 1 for the order that it gives them.
    orders = [
        [(a, b, (x > y) - (x < y)) for (a, x), (b, y) in combinations(sorted(ranks.items()), 2)]
        for ranks in map(ranks_in, labels)
    ]
    tables = (
        [
            [(a, b, n) for a, b, own in each for n in (-1, 0, 1) if abs(n - own) == gap]
            for each in orders
        ]
        for gap in (0, 1, 2)
    )
    return Overlaps(("kendall",), _matrices(*tables), distances)


def of_answers(labels: pl.Series) -> Overlaps:
    """1 less the F1 of two answers' tokens. Of several answers in a label, the first counts."""
    from lineage.model.answer_tokens import is_unspaced, tokens_of

    def occurrences(label: str) -> list[tuple[str, int]]:
        words = "".join(answers_in(label).words[:1])
        counts = Counter(tokens_of(words, is_unspaced(words)))
        return [(token, n) for token, count in counts.items() for n in range(count)]

    return by_f1("token_f1", *_matrices(list(map(occurrences, labels))))


def by_f1(level: str, parts: Any) -> Overlaps:
    """1 less the F1 of two labels' parts."""

    def distances(counts: Sequence[Floats], first: Codes, second: Codes) -> Floats:
        return np.array([(first + second - 2 * counts[0]) / (first + second).clip(1)])

    return Overlaps((level,), [parts], distances)


# By the level that a kind of task names first.
BY_LEVEL = {"masi": of_sets, "kendall": of_rankings, "token_f1": of_answers}


def _matrices(*tables: Sequence[Sequence[Hashable]]) -> list[Any]:
    """Each table lists every label's parts. A part has the same column in all of the matrices."""
    numbers: dict[Hashable, int] = {}
    found = [[numbers.setdefault(p, len(numbers)) for parts in t for p in parts] for t in tables]
    return [
        csr_array(
            (np.ones(len(columns)), np.array(columns, np.intp), np.cumsum([0, *map(len, table)])),
            shape=(len(table), len(numbers)),
        )
        for table, columns in zip(tables, found, strict=True)
    ]
