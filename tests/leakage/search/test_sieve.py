"""The sieve stands under `--exhaustive`, so it may never stop a pair that matches."""

import math
import random
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

from lineage.leakage.search.comparing import distances
from lineage.leakage.search.comparing.sieve import Sieve
from lineage.leakage.search.comparing.texts import Texts
from tests.leakage.plain_search import ALPHABETS, Writer, listed_pairs, plain_pairs, table


def texts_of(strings):
    return Texts.of(pl.Series(strings), np.arange(len(strings)))


def passing(strings, other_strings, threshold):
    texts, others = texts_of(strings), texts_of(other_strings)
    lengths = range(max(texts.lengths[-1], others.lengths[-1]) + 1)
    most = [max(math.ceil(Fraction(threshold) * length) - 1, 0) for length in lengths]
    places, other_places = Sieve(others, np.array(most)).passing(texts, slice(0, len(texts)))
    return set(zip(texts.numbers[places], others.numbers[other_places], strict=True))


def worst_copies(text, threshold):
    """With every edit allowed, so placed as to spoil the most bigrams or to move them farthest."""
    count = math.ceil(Fraction(threshold) * len(text)) - 1
    added = math.ceil(len(text) * Fraction(threshold) / (1 - Fraction(threshold))) - 1
    head, tail = text[: 2 * count : 2], text[2 * count :]
    yield "".join(f"{each}#" for each in head) + tail
    yield head + tail
    yield from (text[count:], text[: len(text) - count], "#" * added + text, text + "#" * added)
    yield text[count // 2 :] + "#" * (count // 2)


@pytest.mark.parametrize("threshold", ["0.05", "0.3", "0.4"])
def test_the_worst_copies_pass(threshold):
    chance = random.Random(0)
    for length in (1, 2, 3, 4, 7, 10, 11, 20, 33, 64, 100, 150):
        text = "".join(chance.sample(ALPHABETS["chinese"], length))
        copies = list(worst_copies(text, threshold))
        assert len(plain_pairs([text], copies, threshold)) == len(copies)
        for copy in copies:
            assert passing([text], [copy], threshold) == {(0, 0)}
            assert passing([copy], [text], threshold) == {(0, 0)}


def test_unrelated_texts_are_stopped():
    writer = Writer(1)
    assert len(passing(writer.texts(300, (8,)), writer.texts(300, (8,)), "0.3")) < 900


@pytest.mark.parametrize(
    ("letters", "threshold"), [("ab", "0.3"), ("abc\0😀", "0.4"), (ALPHABETS["bengali"], "0.3")]
)
def test_comparing_everything_through_sieves_gives_the_plain_answer(
    repo, monkeypatch, letters, threshold
):
    monkeypatch.setattr(distances, "_FEWEST_SIFTED", 5)
    monkeypatch.setattr(distances, "_SIEVE_WIDTH", 70)
    monkeypatch.setattr(distances, "_SIFTED_AT_ONCE", 30_000)
    writer = Writer(2)
    lengths = [*range(1, 180, 2), *[20] * 110]
    rows = ["".join(writer.chance.choices(letters, k=length)) for length in lengths]
    corpus = [writer.edited(text, 0.35) for text in rows * 2]
    own, others = table(rows), table(corpus, id=range(1, len(corpus) + 1))
    options = {"raw": True, "exhaustive": True, "contained": False}
    report = repo.leak(own, against=others, threshold=float(threshold), **options)
    assert listed_pairs(report) == plain_pairs(rows, corpus, threshold, raw=True)
