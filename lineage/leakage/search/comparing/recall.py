"""Estimate a search's recall from planted copies and from a sample's pairs."""

import random
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import polars as pl

from lineage.leakage.arrays import Array
from lineage.leakage.results import Recall
from lineage.leakage.search.comparing import distances
from lineage.leakage.search.comparing.texts import Texts
from lineage.model.intervals import wilson

_FIRST_COPIES, _LATER_COPIES = 1000, 400
_MOST_CHARACTERS = 400_000
FEWEST_SAMPLED_PAIRS = 30


@dataclass(frozen=True)
class Tally:
    """`squares` sums the square of each row's known pairs, which tend to be missed together."""

    found: int = 0
    known: int = 0
    squares: int = 0

    @classmethod
    def of(cls, known: pl.DataFrame, found: pl.DataFrame, by: str) -> Self:
        hits = known.join(found, on=["row", "other"], how="semi").height
        together = known.group_by(by).len()["len"].cast(pl.Int64)
        return cls(hits, known.height, int((together * together).sum()))

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.found + other.found, self.known + other.known, self.squares + other.squares
        )

    def recall(self, method: Literal["planted", "sample"]) -> Recall:
        """Wilson's interval, on Kish's effective sample size."""
        if not self.known:
            return Recall(0.0, 0.0, 1.0, 0, 0, method)
        share, size = self.found / self.known, self.known**2 / self.squares
        return Recall(share, *wilson(share, size), self.found, self.known, method)


def lower_recall(planted: Tally, sampled: Tally) -> Recall:
    """Planted copies cannot show what is missed in a crowd, nor a sample what is rare."""
    measured = [planted.recall("planted")] if planted.known else []
    if sampled.known >= FEWEST_SAMPLED_PAIRS or not measured:
        measured.append(sampled.recall("sample"))
    return min(measured, key=lambda recall: recall.estimate)


def edited_copies(rows: Texts, reach: float, block: int) -> tuple[Array, pl.Series]:
    """The places of some random rows, and a copy of each at any distance up to about `reach`."""
    chance = random.Random(block)
    places = np.array(chance.choices(range(len(rows)), k=_LATER_COPIES if block else _FIRST_COPIES))
    places = places[: max(30, (np.cumsum(rows.lengths[places]) <= _MOST_CHARACTERS).sum())]
    copies = [edited(text, reach, chance) for text in rows[places].strings]
    return places, pl.Series(copies, dtype=pl.String)


def edited(text: str, reach: float, chance: random.Random) -> str:
    """A copy with typing errors or replaced words, at any distance up to about `reach`."""
    # Some edits undo others, so the share edited has to reach beyond the distance wanted.
    edit = chance.choice([_mistyped, _reworded])
    return edit(text, chance.uniform(0, min(1.2 * reach, 1)), chance)


def near_copies(rows: Texts, places: Array, copies: pl.Series, threshold: float) -> pl.DataFrame:
    """The `row` and the index, as `other`, of each copy that the search ought to find."""
    longer = np.maximum(rows.lengths[places], copies.str.len_chars().to_numpy())
    strings = np.array(copies.to_list(), object)
    edits = distances.edits_between(rows[places].strings, strings, longer, threshold)
    near = np.flatnonzero(distances.is_below(threshold, edits, longer))
    return pl.DataFrame({"row": rows.numbers[places[near]], "other": near})


def _mistyped(text: str, share: float, chance: random.Random) -> str:
    """Scattered edits of one character, which leave the fewest grams whole."""
    characters = list(text)
    count = max(1, round(share * len(text)))
    places = chance.sample(range(len(text)), count)
    kinds = chance.choices((0, 1, 2), (3, 1, 1), k=count)
    for place, new, kind in zip(places, chance.choices(text, k=count), kinds, strict=True):
        characters[place] = (new, new + text[place], "")[kind]
    return "".join(characters) or text


def _reworded(text: str, share: float, chance: random.Random) -> str:
    words = text.split(" ")
    count = round(share * len(words))
    if not count:
        return _mistyped(text, share, chance)
    places = chance.sample(range(len(words)), count)
    for place, new in zip(places, chance.choices(words, k=count), strict=True):
        words[place] = new
    return " ".join(words)
