import random
import unicodedata
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
import regex
from rapidfuzz.distance import Levenshtein

from lineage.leakage.search.contained import matcher as matching
from lineage.leakage.search.contained import seeds
from lineage.leakage.search.contained.alignment import nearest_spans
from lineage.leakage.search.contained.matcher import ContainedMatcher
from lineage.leakage.search.contained.recall import contained_recall

QUESTION = "A robe takes 2 bolts of blue fiber and half that much white fiber. How many in total?"
ALPHABETS = {
    "latin": "abcdefghijklmnopqrstuvwxyz     ",
    "cyrillic": "абвгдежзиклмнопрстуфхцчшэюя     ",
    "han": [chr(code) for code in range(0x4E00, 0x4F00)],
    "bengali": [c + v for c in "কখগচজটদনপবমরলস" for v in ("", "া", "ি", "ে", "ো")] + [" "] * 12,
}


def match(rows, documents, threshold=0.3, raw=False):
    matcher = ContainedMatcher(pl.Series(rows, dtype=pl.String), threshold, raw)
    return matcher.match(pl.Series(documents, dtype=pl.String))


def plain(text):
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def noise(chance, length, alphabet=ALPHABETS["latin"]):
    return "".join(chance.choices(alphabet, k=length))


def changed(text, share, chance):
    characters = list(text)
    for place in chance.sample(range(len(text)), round(share * len(text))):
        characters[place] = chance.choice(["#", "", "#" + text[place]])
    return "".join(characters)


def assert_sound(found, rows, documents):
    for row, other, distance, start, end in found.iter_rows():
        text, span = plain(rows[row]), plain(documents[other][start:end])
        exact = Fraction(Levenshtein.distance(text, span), max(len(text), len(span)))
        assert distance == float(exact)
        assert exact < Fraction(3, 10)
        if not documents[other].isascii():
            boundaries = {0, *(m.end() for m in regex.finditer(r"\X", documents[other]))}
            assert {start, end} <= boundaries


def fewest_edits(row, text):
    line = [0] * (len(text) + 1)
    for number, wanted in enumerate(row, 1):
        above, line = line, [number]
        for place, character in enumerate(text):
            line.append(
                min(above[place] + (wanted != character), above[place + 1] + 1, line[-1] + 1)
            )
    return min(line)


def test_alignment_agrees_with_the_plain_edit_matrix():
    chance = random.Random(0)
    lengths = [1, 2, 5, 20, 63, 64, 65, 127, 128, 129, 150, 200, 257] * 3
    rows = [noise(chance, length, "ab語") for length in lengths]
    texts = [
        noise(chance, chance.randrange(30), "ab語c")
        + changed(row, chance.random(), chance)
        + noise(chance, chance.randrange(30), "ab語c")
        for row in rows
    ]
    spans = nearest_spans(rows, texts, np.array(lengths))
    for row, text, (edits, start, end) in zip(rows, texts, spans, strict=True):
        assert edits == fewest_edits(row, text) == Levenshtein.distance(row, text[start:end])


@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("length", [30, 120, 600])
def test_edited_copies_are_found_where_they_were_planted(script, length):
    chance, alphabet = random.Random(1), ALPHABETS[script]
    rows = [noise(chance, length, alphabet) for _ in range(20)]
    copies = [changed(row, 0.1, chance) for row in rows]
    starts = [noise(chance, chance.randrange(800), alphabet) for _ in rows]
    documents = [a + b + noise(chance, 300, alphabet) for a, b in zip(starts, copies, strict=True)]
    found = match(rows, documents)
    assert found.select("row", "other").rows() == [(n, n) for n in range(20)]
    for row, _, _, start, end in found.iter_rows():
        assert abs(start - len(starts[row])) <= 8
        assert abs(end - len(starts[row]) - len(copies[row])) <= 8
    assert_sound(found, rows, documents)


@pytest.mark.parametrize(
    "before",
    [
        "",
        "  \r\n\t ",
        "ﬃ ﷺ ㍿ ¨ ",
        "İSTANBUL Straße ẞ ",
        "ㅋㅋㅠㅠ ｶﾞｷﾞ ",
        "e\u0301 ো 👩‍👩‍👧 ",
        "a\x1c\u3000b ",
    ],
)
def test_offsets_are_into_the_text_as_stored(before):
    copy = QUESTION.upper().replace(" ", " \r\n ").replace("2", "２")
    document = f"{before * 20}{copy}  and so on"
    assert match([QUESTION], [document]).rows() == [
        (0, 0, 0.0, len(before) * 20, len(before) * 20 + len(copy))
    ]


@pytest.mark.parametrize(
    ("row", "span"),
    [
        ("👧 the whole family came along 👩", "👩‍👧 the whole family came along 👩‍👧"),
        ("ি বাংলায় গান গাই আমি বাংলার গান গ", "মি বাংলায় গান গাই আমি বাংলার গান গা"),
        ("🇩 is half of a flag, and so is 🇯", "🇧🇩 is half of a flag, and so is 🇯🇵"),
    ],
)
def test_a_span_grows_to_whole_graphemes(row, span):
    document = f"start {span} end"
    found = match([row], [document])
    assert document[found["start"][0] : found["end"][0]] == span
    assert_sound(found, [row], [document])


def test_the_threshold_itself_is_too_far():
    row = "".join(map(chr, range(0x430, 0x430 + 30)))
    nine, eight = (f"... {row[:10]}{'#' * n}{row[10 + n :]} ..." for n in (9, 8))
    assert match([row], [nine, eight]).select("other", "distance").rows() == [(1, 8 / 30)]


def test_raw_keeps_case():
    documents = [f"so {QUESTION.upper()} then", f"  so {QUESTION} then"]
    assert match([QUESTION], documents, raw=True).rows() == [(0, 1, 0.0, 5, 5 + len(QUESTION))]


def test_short_and_empty_rows_are_not_looked_for():
    rows = pl.Series(["thank you", None, " ", "ありがとう", "猫がソファの上で寝ています"])
    matcher = ContainedMatcher(rows, 0.3, raw=False)
    found = matcher.match(
        pl.Series(["well, thank you ありがとう。猫がソファの上で寝ています。", None, ""])
    )
    assert (matcher.too_short, found["row"].to_list()) == (2, [4])


@pytest.mark.parametrize(
    ("rows", "documents"),
    [([], ["a"]), ([QUESTION], []), ([QUESTION], [None, "a"]), ([QUESTION], [""])],
)
def test_nothing_to_match(rows, documents):
    found = match(rows, documents)
    assert (found.columns, found.height) == (["row", "other", "distance", "start", "end"], 0)


def test_a_row_is_not_pieced_together_from_two_documents():
    assert match([QUESTION], ["xx " + QUESTION[:42], QUESTION[42:] + " xx"]).is_empty()


def test_the_nearest_of_several_copies_is_reported_for_each_equal_row():
    chance = random.Random(2)
    worse = "".join(changed(QUESTION, 0.1, chance) + noise(chance, 200) for _ in range(8))
    found = match(
        [QUESTION, "something else that is long enough", QUESTION.upper()], [worse + QUESTION]
    )
    assert found.select("row", "distance", "start").rows() == [(n, 0.0, len(worse)) for n in (0, 2)]


def test_repetitive_text_is_one_match():
    found = match(["ha" * 20, "a" * 40, "ha" * 19 + "ho"], ["ha" * 20_000, "a" * 20_000])
    assert found.select("row", "other").rows() == [(0, 0), (1, 1), (2, 0)]


def test_a_shared_template_stops_at_max_pairs_but_loses_no_row():
    report = "Net profit of company {} rose in the last quarter, the board said on Monday.".format
    rows = pl.Series([*map(report, range(200)), QUESTION])
    documents = pl.Series([*(f"{'. ' * 200}{report(n)}" for n in range(500)), f"so {QUESTION}"])
    found = ContainedMatcher(rows, 0.3, False, max_pairs=1000).match(documents)
    assert 1000 < found.height < 10_000
    assert found["row"].n_unique() == len(rows)


def test_how_the_corpus_is_cut_up_changes_nothing(monkeypatch):
    chance = random.Random(3)
    rows = [noise(chance, 100) for _ in range(30)]
    documents = [
        "".join(noise(chance, 150) + changed(row, 0.15, chance) for row in rows[n::3])
        for n in range(3)
    ]
    whole = match(rows, documents)
    monkeypatch.setattr(matching, "_BYTES_AT_ONCE", 1000)
    monkeypatch.setattr(seeds, "_BLOCK", 900)
    monkeypatch.setattr(seeds, "_MOST_HITS", 50)
    assert whole.height == 30
    assert match(rows, documents).equals(whole)


def test_measured_recall_falls_when_the_search_does(monkeypatch):
    chance = random.Random(4)
    rows, documents = (pl.Series([noise(chance, n) for _ in range(50)]) for n in (100, 2000))
    tally = contained_recall(ContainedMatcher(rows, 0.3, False), documents, 100)
    assert tally.known > 90
    assert tally.found >= 0.97 * tally.known
    monkeypatch.setattr(matching, "_GRAMS", {0: 24})
    tally = contained_recall(ContainedMatcher(rows, 0.3, False), documents, 100)
    assert 0 < tally.found < 0.7 * tally.known


@pytest.mark.parametrize(("name", "every"), [("gsm8k_test", 1), ("mgsm_multilingual", 7)])
def test_benchmark_questions_among_their_like(real_data, name, every):
    rows, filler = (
        pl.read_csv(real_data / "text" / f"{each}.csv", infer_schema=False)["text"].to_list()
        for each in (name, "gsm8k_train")
    )
    chance, rows = random.Random(5), rows[::every]
    documents = [
        " ".join([chance.choice(filler), changed(row, 0.1, chance), chance.choice(filler)])
        for row in rows
    ]
    found = match(rows, documents)
    assert (found["row"] == found["other"]).sum() >= 0.99 * len(rows)
    assert_sound(found, rows, documents)
