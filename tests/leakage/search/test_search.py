import sys
import unicodedata

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import Levenshtein

from lineage.leakage.inputs.normalizing import normalized
from lineage.leakage.search.buckets.grams import GramIndex, Scheme
from lineage.leakage.search.buckets.search import BucketSearch
from lineage.leakage.search.buckets.sketches import SketchShape
from lineage.leakage.search.buckets.symbols import Symbols
from lineage.leakage.search.comparing import budgets
from lineage.leakage.search.comparing.recall import Tally
from lineage.leakage.search.parallel import blocks
from lineage.leakage.search.templates import Templates
from tests.leakage.plain_search import (
    ALPHABETS,
    Writer,
    compared,
    listed_pairs,
    plain_pairs,
    table,
)


def whole(repo, rows, **options):
    return repo.leak(rows, contained=False, **options)


def leaked(writer, rows=150, corpus=400, most=0.35):
    """Half the rows have a copy in the corpus, and either side may be the edited one."""
    own, others = writer.texts(rows), writer.texts(corpus)
    for number in range(0, rows, 2):
        copy = writer.edited(others[number], writer.chance.uniform(0, most))
        own[number], others[number] = writer.chance.sample([copy, others[number]], 2)
    return own, others


def test_normalizing_agrees_with_python_on_every_character():
    characters = (chr(code) for code in range(sys.maxunicode + 1))
    known = [each for each in characters if unicodedata.category(each) not in ("Cn", "Cs", "Co")]
    texts = [f"A{each}{each} e{each}" for each in known] + ["ΟΔΟΣ  Straße\r\n", "e\u0301", "ｶﾞ"]
    texts += [" ", "", "\n a \t", "\x1f\xa0 B\u2028", " ¨"]
    assert normalized(pl.Series(texts)).to_list() == [compared(text) for text in texts]


@pytest.mark.parametrize(("threshold", "raw"), [("0.3", False), ("0.1", True), ("0.55", False)])
def test_comparing_everything_gives_the_plain_answer(repo, threshold, raw):
    rows, corpus = leaked(Writer(1), 80, 200)
    rows += [rows[0].upper(), "", None, " ", "a", "\0\0\0\0"]
    corpus += [corpus[0], "  ", None, "a", "b", "\0\0\0\0\0"]
    report = whole(
        repo,
        table(rows, id=range(1, 87)),
        against=table(corpus, id=range(1, 207)),
        threshold=float(threshold),
        raw=raw,
    )
    assert listed_pairs(report) == plain_pairs(rows, corpus, threshold, raw)
    assert (report.exhaustive, report.recall, report.empty_rows) == (True, None, 3)


@pytest.mark.parametrize("script", ALPHABETS)
def test_buckets_find_the_pairs_in_any_script_and_length(repo, script):
    rows, corpus = leaked(Writer(2, script))
    report = whole(repo, table(rows), against=table(corpus), exhaustive=False)
    assert listed_pairs(report) == plain_pairs(rows, corpus)
    assert not report.exhaustive
    assert 0.98 < report.recall.low <= report.recall.estimate <= report.recall.high <= 1


@pytest.mark.usefixtures("templates_kept")
def test_the_search_widens_among_reports_made_from_one_form(repo, monkeypatch):
    # So little at first that only widening can reach the pairs.
    monkeypatch.setattr(budgets, "_ONLY_BLOCK", budgets.Budget(widening=20))
    monkeypatch.setattr(budgets, "_AGAIN", ())
    writer = Writer(3)
    rows, corpus = ([writer.report() for _ in range(count)] for count in (100, 1200))
    expected = plain_pairs(rows, corpus)
    found = listed_pairs(whole(repo, table(rows), against=table(corpus)))
    assert len(expected) > 200
    assert found.items() <= expected.items()
    assert len(found) >= 0.995 * len(expected)


def test_a_poor_search_says_so(repo, monkeypatch):
    monkeypatch.setattr(budgets, "_AGAIN", ())
    monkeypatch.setattr(BucketSearch, "run", lambda self, budget, guessing: None)
    rows, corpus = leaked(Writer(4))
    report = whole(repo, table(rows), against=table(corpus), exhaustive=False)
    assert report.recall.high < 0.5
    assert "--exhaustive" in report.warnings[0]


def test_the_interval_is_wilsons_and_widens_when_pairs_come_together():
    apart, together = (Tally(90, 100, squares).recall("sample") for squares in (100, 1000))
    assert (apart.low, apart.high) == pytest.approx((0.8256, 0.9448), abs=1e-4)
    assert (together.low, together.high) == pytest.approx((0.5958, 0.9821), abs=1e-4)


def test_a_distance_equal_to_the_threshold_is_not_near(repo):
    corpus = table(["xyz3456789", "xy23456789", "abcdefghijklmnopqrstuvwxyz0123"])
    rows = table(["0123456789", "abcdefghijklmnopqrstu#########"])
    assert listed_pairs(whole(repo, rows, against=corpus)) == {("1", "2"): 0.2}


def test_a_lower_threshold_gives_a_subset_through_buckets(repo):
    rows, corpus = map(table, leaked(Writer(5)))
    wide, narrow = (
        listed_pairs(whole(repo, rows, against=corpus, threshold=each, exhaustive=False))
        for each in (0.3, 0.12)
    )
    assert narrow == {pair: distance for pair, distance in wide.items() if distance < 0.12}


@pytest.mark.parametrize("exhaustive", [True, False])
def test_a_corpus_of_many_blocks(repo, monkeypatch, exhaustive):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 40_000)
    rows, corpus = leaked(Writer(6))
    corpus = [*corpus[::-1], *corpus[:20]]
    report = whole(repo, table(rows), against=table(corpus), exhaustive=exhaustive)
    assert listed_pairs(report) == plain_pairs(rows, corpus)
    assert report.corpora[0].rows == 420


@pytest.mark.parametrize("exhaustive", [True, False])
def test_nearest_distances_are_true_unless_marked(repo, exhaustive):
    rows, corpus = leaked(Writer(7), 40, 80)
    report = whole(repo, table(rows), against=table(corpus), exhaustive=exhaustive)
    assert report.nearest["approximate"].any() != exhaustive
    for text, line in zip(rows, report.nearest.iter_rows(named=True), strict=True):
        least = min(Levenshtein.normalized_distance(compared(text), compared(c)) for c in corpus)
        assert line["matched"] == (least < 0.3)
        assert line["distance"] >= least - 1e-9
        assert line["approximate"] or line["distance"] == pytest.approx(least)


def test_thousands_of_equal_rows_keep_their_first_matches(repo):
    rows, corpus = (
        table(["same text"] * 10_000 + ["lone"]),
        table(["same text"] * 10_000 + ["lone"] * 2),
    )
    report = whole(repo, rows, against=corpus, max_pairs=35_000)
    assert (report.matched_rows, report.pair_count, report.truncated) == (10_001, 30_002, True)
    assert set(report.pairs["corpus_id"]) == {"1", "2", "3", "10001", "10002"}
    assert "--max-pairs" in report.warnings[0]


def test_ten_equal_texts_are_all_reported(repo):
    report = whole(repo, table(["same text"] * 10), against=table(["Same text"] * 10))
    assert (report.pair_count, report.truncated) == (100, False)


@pytest.mark.parametrize("exhaustive", [True, False])
@pytest.mark.usefixtures("templates_kept")
def test_a_template_shared_by_every_row_keeps_the_nearest(repo, monkeypatch, exhaustive):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 30_000)
    writer = Writer(8)
    form = writer.text(25)
    rows = [f"{form} {writer.text(3)}" for _ in range(300)]
    corpus = [f"{text}!" for text in rows]
    report = whole(repo, table(rows), against=table(corpus), exhaustive=exhaustive, max_pairs=1000)
    assert (report.matched_rows, report.truncated) == (300, True)
    assert report.pair_count <= 1000
    nearest = report.pairs.filter(pl.col("id").is_first_distinct())
    assert (nearest["id"] == nearest["corpus_id"]).all()


@pytest.mark.parametrize(
    ("rows", "corpus", "pairs", "matched"),
    [
        ("banking77_test", "banking77_train", 4852, 1484),
        ("ja_captions_valid", "ja_captions_train", 2215, 402),
    ],
)
def test_real_corpora(repo, real_data, rows, corpus, pairs, matched):
    rows, corpus = (real_data / "text" / f"{name}.csv" for name in (rows, corpus))
    everything = whole(repo, rows, against=corpus, raw=True)
    assert (everything.pair_count, everything.matched_rows) == (pairs, matched)
    assert everything.exhaustive
    found = listed_pairs(whole(repo, rows, against=corpus, raw=True, exhaustive=False))
    assert found.items() <= listed_pairs(everything).items()
    assert len(found) >= 0.995 * pairs


@pytest.mark.usefixtures("templates_kept")
def test_a_crowd_is_seen_before_its_pairs_are_found(repo):
    writer = Writer(9)
    form = writer.text(40)
    rows = [f"{form} {writer.text(4)}" for _ in range(2000)]  # twice the pairs that are kept
    corpus = table([f"{text}!" for text in rows])
    report = whole(repo, table(rows), against=corpus, exhaustive=False)
    assert (report.matched_rows, report.truncated) == (2000, True)
    assert report.pair_count < 200_000
    nearest = report.pairs.filter(pl.col("id").is_first_distinct())
    assert (nearest["id"] == nearest["corpus_id"]).all()


def test_very_long_texts_beside_very_short_ones(repo):
    writer = Writer(10)
    long = writer.text(3000)
    rows, corpus = [long, "ab", "abcd"], ["abcde", writer.text(3000), writer.edited(long, 0.2), "é"]
    found = listed_pairs(whole(repo, table(rows), against=table(corpus), exhaustive=False))
    assert found.keys() == {("1", "3"), ("3", "1")}


def test_a_huge_text_among_thousands_has_its_grams_placed():
    # There are not bits enough for both the texts' numbers and every offset.
    strings = pl.Series([*map(str, range(10_000, 15_000)), Writer(11).text(100_000)])
    lengths = strings.str.len_chars().to_numpy()
    index = GramIndex(Symbols.of(strings), lengths, Scheme(8, 3, 100, SketchShape(3, 64)))
    owners = index.owners(index.entries)
    before = index.characters_before(index.entries, owners)[owners == 5000]
    assert np.bincount(owners).tolist() == index.counts.tolist()
    assert np.quantile(before, [0, 0.5, 1]) / lengths[-1] == pytest.approx([0, 0.5, 1], abs=0.01)


def test_short_texts_are_compared_whole_long_before_others_are(repo, monkeypatch):
    first = budgets.Budget(short_bands=9, widening=9)
    monkeypatch.setattr(budgets, "_ONLY_BLOCK", first)
    writer = Writer(12)
    short, long = writer.texts(200, (2, 4, 8)), writer.texts(20, (60,))
    for rows, is_exhaustive in ((short, True), (short + long, False)):
        corpus = [writer.edited(text, 0.2) for text in rows]
        report = whole(repo, table(rows), against=table(corpus))
        assert listed_pairs(report) == plain_pairs(rows, corpus)
        assert report.exhaustive == is_exhaustive


def test_texts_that_share_only_common_phrases_meet_by_their_long_runs(repo, monkeypatch):
    monkeypatch.setattr(budgets, "_ONLY_BLOCK", budgets.Budget(verifying=0.1))
    monkeypatch.setattr(budgets, "_AGAIN", ())
    writer = Writer(13)
    writer.words = writer.words[:25]
    corpus, chance = writer.texts(3000, (50,)), writer.chance
    rows = [
        " ".join(writer.text(1) if chance.random() < 0.1 else word for word in text.split())
        for text in corpus[:1000]
    ]
    pairs = whole(repo, table(rows), against=table(corpus), exhaustive=False).pairs
    assert (pairs["id"] == pairs["corpus_id"]).sum() >= 990


@pytest.fixture
def templates_kept(monkeypatch):
    """As for a form that too few of a large corpus's texts share to be seen in its sample."""
    monkeypatch.setattr(Templates, "of", lambda texts, fewest=None: Templates())
