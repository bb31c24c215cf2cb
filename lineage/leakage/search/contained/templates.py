"""Find the wording that many texts begin or end with, such as a prompt's instructions."""

from dataclasses import dataclass
from typing import Self

import polars as pl
from rapidfuzz.distance import Prefix

# Anything shorter or rarer is a turn of phrase, such as "which of the following is".
_SHORTEST = 32
_FEWEST_TEXTS, _LEAST_SHARE = 5, 0.02
# Texts that have less than this of their own are variants of one text.
_LEAST_LEFT = 20


@dataclass(frozen=True)
class Templates:
    openings: tuple[str, ...]
    endings: tuple[str, ...]

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        texts = texts.unique()
        fewest = max(_FEWEST_TEXTS, _LEAST_SHARE * len(texts))
        openings = _shared_openings(_alike(texts, texts.str.head(_SHORTEST), fewest), 1)
        endings = _shared_openings(_alike(texts, texts.str.tail(_SHORTEST), fewest), -1)
        return cls(openings, endings)

    def set_aside(self, texts: pl.Series) -> pl.Series:
        """The texts without their templates."""
        if not self.openings + self.endings:
            return texts
        own = texts.to_frame("text")
        for opening in self.openings:
            own = own.select(pl.col("text").str.strip_prefix(opening))
        for ending in self.endings:
            own = own.select(pl.col("text").str.strip_suffix(ending))
        return own["text"].zip_with(own["text"].str.len_bytes() >= _LEAST_LEFT, texts)


def _alike(texts: pl.Series, keys: pl.Series, fewest: float) -> list[list[str]]:
    groups = pl.DataFrame({"text": texts, "key": keys}).filter(pl.len().over("key") >= fewest)
    return groups.group_by("key").agg("text")["text"].to_list()


def _shared_openings(groups: list[list[str]], direction: int) -> tuple[str, ...]:
    """What each group's texts begin with when read in `direction`, in whole words if it has any."""
    shared = []
    for texts in groups:
        read = sorted(text[::direction] for text in texts)
        opening = read[0][: Prefix.similarity(read[0], read[-1])]
        if (space := opening.rfind(" ")) >= len(opening) - _LEAST_LEFT:
            opening = opening[: space + 1]
        own = sorted(len(text) - len(opening) for text in texts)
        if len(opening) >= _SHORTEST and own[len(own) // 2] >= _LEAST_LEFT:
            shared.append(opening[::direction])
    return tuple(sorted(shared))
