"""Lay out votes on spans as what each annotator did at each token."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from lineage.errors import InputError, advice
from lineage.quality.arrays import Codes, Mask
from lineage.quality.methods.ballots import MOST_CELLS
from lineage.quality.spans.layers import layered
from lineage.quality.spans.states import state_count
from lineage.quality.spans.tokens import tokens_of

# What an annotator does at a token: from outside a span, and then from inside one.
MOVES = STAYS_OUT, OPENS, CLOSES, REOPENS, GOES_ON = range(5)
# A token's work grows with the square of the types.
_MOST_TYPES = 300


class TooManySpansError(InputError):
    """The votes are beyond what the model can hold. They can still be counted."""


@dataclass(frozen=True, eq=False)
class Moves:
    """A line for each vote at each token. `type` is that of the span that it is in, or -1."""

    token: Codes
    vote: Codes
    move: Codes
    type: Codes


@dataclass(frozen=True, eq=False)
class Tagging:
    """The tokens that somebody marked, each run with its two neighbours. No span lies elsewhere.

    Vote v is on `row_of[v]`. By token: `row`, `word`, `shape`, and whether it `is_first` of its
    run. `spans` are the given ones, with their tokens from `first` up to `stop`. Of the other
    tokens, `unmarked` counts those of each `row`, `word` and `shape`.
    """

    row_of: Codes
    row: Codes
    word: Codes
    shape: Codes
    is_first: Mask
    moves: Moves
    spans: pl.DataFrame
    unmarked: pl.DataFrame


def tagged(spans: pl.DataFrame, row_of: Codes, texts: Mapping[str, pl.Series]) -> Tagging:
    """`spans` have vote, on, start, end and type. Vote v is on `row_of[v]`, which ascends.

    `texts` has the rows' texts for each value of `on`.
    """
    rows, vote = int(row_of[-1]) + 1, spans["vote"].to_numpy()
    column = spans["on"].replace_strict(list(texts), range(len(texts)), return_dtype=pl.Int64)
    text = column.to_numpy() * rows + row_of[vote]
    edges = (spans[name].to_numpy() for name in ("start", "end"))
    tokens = tokens_of(pl.concat(texts.values()), text, *edges)
    spans = layered(spans.with_columns(text=text, first=tokens.first, stop=tokens.stop))

    # Each text is there once for every type's own layer, and for any other that it has a span in.
    count = rows * len(texts)
    of_span = spans["layer"].to_numpy() * count + text
    copies = np.union1d(np.arange((spans["home"].to_numpy().max() + 1) * count), of_span)
    layer, original = np.divmod(copies, count)
    sizes = np.diff(tokens.starts)[original]
    copy, token = ranges(tokens.starts[original], sizes)
    shift = (np.cumsum(sizes) - sizes - tokens.starts[original])[np.searchsorted(copies, of_span)]
    first, length = tokens.first + shift, tokens.stop - tokens.first
    everywhere = pl.DataFrame(
        {
            "row": original[copy] % rows,
            "word": tokens.word[token] * (layer[-1] + 1) + layer[copy],
            "shape": tokens.shape[token] * (layer[-1] + 1) + layer[copy],
        }
    )

    is_marked = np.zeros(len(token), bool)
    is_marked[ranges(first, length)[1]] = True
    is_kept = is_marked | np.roll(is_marked, 1) | np.roll(is_marked, -1)
    kept = np.flatnonzero(is_kept)
    first = np.searchsorted(kept, first)
    spans = spans.with_columns(first=first, stop=first + length)
    row, word, shape = (each.to_numpy() for each in everywhere[kept])
    _check_size(np.bincount(row_of)[row], spans["type"].n_unique())
    is_first = ~is_kept[kept - 1] | (np.diff(copy[kept], prepend=-1) != 0)
    unmarked = everywhere.filter(~is_kept).group_by(pl.all()).len("tokens")
    return Tagging(row_of, row, word, shape, is_first, _moves(spans, row, row_of), spans, unmarked)


def _check_size(voters: Codes, types: int) -> None:
    """`voters` has each token's."""
    counting = advice("`aggregate {--method} majority` has no limit.")
    if types > _MOST_TYPES:
        problem = f"{types:,} types of span are too many to fit: the limit is {_MOST_TYPES}"
        raise TooManySpansError(problem, counting)
    if np.maximum(voters, state_count(types)).sum() > MOST_CELLS:
        raise TooManySpansError(
            f"{len(voters):,} marked tokens, with these types and voters, are too many to fit: "
            f"the limit is {MOST_CELLS:,} cells",
            advice("Take part of the rows with {--where}.", "{counting}", counting=counting),
        )


def ranges(starts: Codes, sizes: Codes) -> tuple[Codes, Codes]:
    """The numbers of several ranges end to end, after the range that each is from."""
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(sizes) + sizes)[owner]


def _moves(spans: pl.DataFrame, row: Codes, row_of: Codes) -> Moves:
    voters = np.bincount(row_of)
    first_vote, sizes = (np.cumsum(voters) - voters)[row], voters[row]
    token, vote = ranges(first_vote, sizes)
    # The line of vote v at token t is base[t] + v.
    base = np.cumsum(sizes) - sizes - first_vote
    own, first, stop, kind = (spans[n].to_numpy() for n in ("vote", "first", "stop", "type"))
    span, inside = ranges(first, stop - first)
    move, types = np.full(len(token), STAYS_OUT), np.full(len(token), -1)
    move[base[stop] + own] = CLOSES
    opening = np.where(move[base[first] + own] == CLOSES, REOPENS, OPENS)
    move[base[inside] + own[span]], types[base[inside] + own[span]] = GOES_ON, kind[span]
    move[base[first] + own] = opening
    return Moves(token, vote, move, types)
