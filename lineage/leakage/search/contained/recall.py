"""Measuring what a search for contained rows finds, by planting edited copies in the corpus."""

import random

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein

from lineage.leakage.search.comparing.distances import is_below
from lineage.leakage.search.comparing.recall import Tally
from lineage.leakage.search.contained.matcher import ContainedMatcher

_SURROUNDINGS = 600
_MOST_CHARACTERS = 400_000


def contained_recall(matcher: ContainedMatcher, documents: pl.Series, copies: int = 400) -> Tally:
    """How many of the copies that are planted `matcher` finds.

    `documents` is any batch of the corpus. Each copy is of a random searched row, with random edits
    to a share of its characters that is spread evenly from none up to the threshold.
    """
    chance = random.Random(0)
    hosts = documents.drop_nulls()
    if matcher.searched.is_empty() or hosts.is_empty():
        return Tally()
    rows = matcher.searched.gather(chance.choices(range(len(matcher.searched)), k=copies))
    texts = matcher.compared(matcher.rows.gather(rows))
    # Aligning is dear on long rows, so they get fewer copies, and the interval says so.
    texts = texts.head(max(30, int((texts.str.len_chars().cum_sum() <= _MOST_CHARACTERS).sum())))
    edited_texts = [edited(text, chance.random() * matcher.threshold, chance) for text in texts]
    wanted, pages = [], list[str]()
    for row, text, copy in zip(
        rows, texts, matcher.compared(pl.Series(edited_texts)), strict=False
    ):
        edits, longer = Levenshtein.distance(text, copy), max(len(text), len(copy))
        if is_below(matcher.threshold, np.array(edits), np.array(longer)):
            host = hosts[chance.randrange(len(hosts))]
            at = chance.randint(0, len(host))
            before, after = host[max(0, at - _SURROUNDINGS) : at], host[at : at + _SURROUNDINGS]
            wanted.append((row, len(pages)))
            pages.append(f"{before} {copy} {after}")
    found = matcher.match(pl.Series(pages, dtype=pl.String)).select("row", "other")
    return Tally(len(set(wanted) & set(found.iter_rows())), len(wanted), len(wanted))


def edited(text: str, share: float, chance: random.Random) -> str:
    """`text` with `share` of its characters replaced, dropped or given a new neighbour."""
    characters = list(text)
    for place in chance.sample(range(len(text)), round(share * len(text))):
        new = chance.choice(text)
        while new == text[place] and text.strip(new):
            new = chance.choice(text)
        characters[place] = chance.choice([new, "", new + text[place]])
    return "".join(characters)
