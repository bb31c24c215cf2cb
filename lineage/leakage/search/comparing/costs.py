"""Estimate the cost of comparing texts, in nominal seconds of one core.

Work is never budgeted by the clock, so that every machine gives the same result.
"""

import math

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from lineage.leakage.arrays import Array
from lineage.leakage.search.comparing.distances import edits_between, is_below
from lineage.leakage.search.comparing.texts import Texts

_PAIRS_TRIED = 200
_BEGINNING = 192
_UNRELATED = 0.55
_LONGEST_WELL_SIFTED, _LOOSEST_WELL_SIFTED = 90, 0.3
_NANOSECONDS_TO_MARK = 5000


def seconds_per_pair(lengths: Array) -> Array:
    seconds: Array = (400 + 12 * lengths + 0.012 * lengths**2) / 1e9
    return seconds


def is_sifted(lengths: Array, reach: float) -> Array:
    """Whether a sieve stops nearly all unrelated texts of these lengths, even in one language."""
    return (lengths <= _LONGEST_WELL_SIFTED) & (reach <= _LOOSEST_WELL_SIFTED)


def seconds_for_all(reach: float, texts: Texts, others: Texts, sifting: bool = True) -> Array:
    """What `all_within` takes, for each text."""
    firsts, lasts = others.window(texts.lengths, reach)
    lengths = texts.lengths
    # Unlike texts are given up early. Those of one template are aligned to the end, and listed.
    unlike, alike = (10 + 0.8 * lengths + 0.003 * lengths**2) / 1e9, seconds_per_pair(lengths) / 2
    if sifting:
        sifted = (0.7 + 0.05 * lengths + _NANOSECONDS_TO_MARK / max(len(texts), 1)) / 1e9
        unlike = np.where(is_sifted(lengths, reach), np.minimum(sifted, unlike), unlike)
    seconds: Array = (lasts - firsts) * (unlike + share_alike(texts, others) * alike)
    return seconds


def share_alike(texts: Texts, others: Texts) -> float:
    """The share of pairs of about one length that begin more alike than unrelated texts do."""
    if not len(texts) or not len(others):
        return 0
    some = texts[:: len(texts) // _PAIRS_TRIED + 1]
    places = others.lengths.searchsorted(some.lengths).clip(max=len(others) - 1)
    places -= others.partition[places] == some.partition
    first, second = (
        each.series().str.head(_BEGINNING).to_list() for each in (some, others[places])
    )
    return float(
        np.mean(cpdist(first, second, scorer=Levenshtein.normalized_distance) < _UNRELATED)
    )


def least_pair_count(threshold: float, texts: Texts, others: Texts) -> float:
    """How many pairs there surely are, judging by random ones. Only a crowd shows in so few."""
    chance = np.random.default_rng(0)
    count = min(_PAIRS_TRIED * 5, int(0.05 / seconds_per_pair(texts.lengths).mean()))
    first, second = (each[chance.integers(len(each), size=count)] for each in (texts, others))
    longer = np.maximum(first.lengths, second.lengths)
    edits = edits_between(first.strings, second.strings, longer, threshold)
    hits = int((is_below(threshold, edits, longer) & (first.partition != second.partition)).sum())
    return max(hits - 4 * math.sqrt(hits), 0) / max(count, 1) * len(texts) * len(others)


def seconds_for_nearest(texts: Texts, others: Texts) -> float:
    return float((texts.lengths + 16).sum()) * float((others.lengths + 16).sum()) * 0.03 / 1e9
