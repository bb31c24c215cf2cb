"""What a token's word and its neighbours say of its state, to judge by the other rows."""

from typing import Literal

import numpy as np
import polars as pl

from lineage.quality.arrays import Floats, shares, totals
from lineage.quality.spans.states import AFTER, BEFORE, BEGINS, NO_SPAN, REST
from lineage.quality.spans.tagging import OPENS, STAYS_OUT, Tagging

# How many tokens a broader estimate is worth: that of all tokens to a shape, and its to a word
# inside a span or beside one.
_SHAPE_PRIOR, _WORD_PRIOR, _NEIGHBOUR_PRIOR = 10.0, 1.0, 10.0
# A word that more of the voters mark than this is no mere lure.
_MOST_LURED = 0.1

# What the tokens that nobody marked add to the first column of a count.
_Unit = Literal["tokens", "votes"] | None


class Words:
    """A word tells in two ways: by how often it is in a span, and by how often it lures people
    into marking it when it is in none. Without the second, any word that a few keep marking
    would come to be believed."""

    def __init__(self, tagging: Tagging) -> None:
        voters, moves = np.bincount(tagging.row_of), tagging.moves
        unmarked = tagging.unmarked.with_columns(
            votes=pl.col("tokens") * voters[tagging.unmarked["row"]]
        )
        tokens = pl.DataFrame({"row": tagging.row, "word": tagging.word, "shape": tagging.shape})
        self._shape = _Groups(tokens, unmarked, "shape")
        self._word = _Groups(tokens, unmarked, "word")
        self._in_row = _Groups(tokens, unmarked, "word", "row")
        self._unmarked, self._voters = unmarked.sum().row(0, named=True), voters.mean()
        # By token, how many voters stayed out of a span, and how many opened one.
        self._moves = np.column_stack(
            [np.bincount(moves.token, moves.move == move) for move in (STAYS_OUT, OPENS)]
        )

    def evidence(self, posteriors: Floats) -> Floats:
        """By token and state, a log-likelihood."""
        outside, inside = posteriors[:, NO_SPAN].sum(axis=1), posteriors[:, NO_SPAN.stop :]
        # The words of one span are not independent witnesses: together they count as one.
        spans, rests = posteriors[:, BEGINS].sum(axis=0) + 1, posteriors[:, REST].sum(axis=0)
        weights = np.repeat(spans / (spans + rests), 2)
        in_span = self._lifts(np.column_stack([outside, inside]), "tokens", _WORD_PRIOR)
        evidence = np.empty_like(posteriors)
        evidence[:, NO_SPAN] = self._lured(outside)[:, None]
        evidence[:, NO_SPAN.stop :] = weights * (in_span[:, 1:] - in_span[:, :1])
        return evidence + self._by_neighbours(posteriors)

    def _by_neighbours(self, posteriors: Floats) -> Floats:
        """A word such as "in" tells that a span is next to it, and of which type."""
        evidence = np.zeros_like(posteriors)
        beside = self._lifts(posteriors[:, NO_SPAN], "tokens", _NEIGHBOUR_PRIOR)
        evidence[:, [BEFORE, AFTER]] = beside[:, 1:] - beside[:, :1]

        def of_type(types: Floats, step: int) -> Floats:
            lifts = self._lifts(np.roll(types, step, axis=0), None, _NEIGHBOUR_PRIOR)
            return np.roll(lifts, -step, axis=0)

        ends = np.roll(posteriors[:, [AFTER]], -1)
        evidence[:, REST] = ends * of_type(ends * (posteriors[:, BEGINS] + posteriors[:, REST]), 1)
        evidence[:, BEGINS] = evidence[:, REST] + of_type(posteriors[:, BEGINS], -1)
        return evidence

    def _lifts(self, counts: Floats, unit: _Unit, prior: float) -> Floats:
        """The logarithm of how much commoner each column is with a token's word than in all."""
        usual = self._usual(counts, unit)
        shape, word = self._elsewhere(counts, unit, self._shape, self._word)
        by_shape = shares(shape + _SHAPE_PRIOR * usual, axis=1)
        return np.asarray(np.log(shares(word + prior * by_shape, axis=1) / usual))

    def _lured(self, outside: Floats) -> Floats:
        """How much better the word explains the moves at each token, if it is in no span.

        Shapes are no lures: spans that most people missed would make one of every capital.
        """
        counts = outside[:, None] * self._moves
        usual = self._usual(counts, "votes")
        (word,) = self._elsewhere(counts, "votes", self._word)
        rate = shares(word + _WORD_PRIOR * self._voters * usual, axis=1)[:, 1]
        rate = rate.clip(max=max(_MOST_LURED, usual[1]))
        logs = np.log(np.column_stack([1 - rate, rate]) / usual)
        return np.asarray(np.sum(self._moves * logs, axis=1))

    def _usual(self, counts: Floats, unit: _Unit) -> Floats:
        overall = counts.sum(axis=0) + 1
        overall[0] += self._unmarked[unit] if unit else 0
        return shares(overall, axis=0)

    def _elsewhere(self, counts: Floats, unit: _Unit, *groups: "_Groups") -> list[Floats]:
        own = self._in_row.totals(counts, unit)
        return [(group.totals(counts, unit) - own).clip(0) for group in groups]


class _Groups:
    """The tokens that are alike in `keys`, marked or not."""

    def __init__(self, tokens: pl.DataFrame, unmarked: pl.DataFrame, *keys: str) -> None:
        others = unmarked.group_by(keys).agg(pl.sum("tokens", "votes"))
        self._unmarked = tokens.join(others, keys, "left", maintain_order="left").fill_null(0)
        numbers = tokens.select(pl.struct(keys).rank("dense") - 1).to_series()
        self._number = numbers.to_numpy().astype(np.intp)

    def totals(self, counts: Floats, unit: _Unit) -> Floats:
        """By token, its group's `counts`."""
        seen = totals(self._number, counts, self._number.max() + 1)[self._number]
        if unit:
            seen[:, 0] += self._unmarked[unit].to_numpy()
        return np.asarray(seen)
