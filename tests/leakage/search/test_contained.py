import pickle
import random
import unicodedata
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
import regex
from rapidfuzz.distance import Levenshtein

from lineage.leakage.results import LeakSettings
from lineage.leakage.search.contained import matcher as matching
from lineage.leakage.search.contained import scan, seeds
from lineage.leakage.search.contained.alignment import nearest_spans
from lineage.leakage.search.contained.matcher import ContainedMatcher
from lineage.leakage.search.contained.recall import contained_recall
from lineage.leakage.search.contained.records import plain_records

QUESTION = "A robe takes 2 bolts of blue fiber and half that much white fiber. How many in total?"
ALPHABETS = {
    "latin": "abcdefghijklmnopqrstuvwxyz     ",
    "cyrillic": "абвгдежзиклмнопрстуфхцчшэюя     ",
    "han": [chr(code) for code in range(0x4E00, 0x4F00)],
    "bengali": [c + v for c in "কখগচজটদনপবমরলস" for v in ("", "া", "ি", "ে", "ো")] + [" "] * 12,
}


@pytest.fixture(autouse=True, params=["in full", "by seeds"])
def way(request, monkeypatch):
    """Small jobs are aligned in full, so the seeds must be forced."""
    if request.param == "by seeds":
        monkeypatch.setattr(matching, "_MOST_CELLS", -1)


by_seeds = pytest.mark.parametrize("way", ["by seeds"], indirect=True)


def records(given):
    """A record is a text, or a text and then its choices or its answer."""
    if all(isinstance(each, str) for each in given):
        return plain_records(pl.Series(given, dtype=pl.String))
    parts = [[each] if isinstance(each, str) else each for each in given]
    lines = [(each[0], list(each[1:]), "\n".join(each)) for each in parts]
    return pl.DataFrame(lines, records([]).schema, orient="row")


def prepared(rows, documents, **settings):
    return ContainedMatcher(records(rows), records(documents), LeakSettings(**settings))


def searched(matcher, documents):
    return pl.concat(matcher.match(matcher.records(records(documents)))).sort("row", "other")


def match(rows, documents, **settings):
    """The rows inside documents."""
    found = searched(prepared(rows, documents, **settings), documents)
    return found.drop_nulls("start").drop("row_start", "row_end")


def pairs(rows, documents):
    return searched(prepared(rows, documents), documents).select("row", "other").rows()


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


@by_seeds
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


def test_a_long_row_gets_as_few_edits_as_the_full_alignment_gives(monkeypatch):
    chance, letters = random.Random(0), "etaoin shr語"
    rows = [noise(chance, chance.randrange(1100, 2000), letters) for _ in range(20)]
    copies = (changed(row, chance.random() / 4, chance) for row in rows)
    texts = [
        noise(chance, n % 3 * 300, letters) + copy[n % 2 * 150 : len(copy) - n % 5 * 40] + "x" * n
        for n, copy in enumerate(copies)
    ]
    spans = nearest_spans(rows, texts, np.full(20, 2000))
    monkeypatch.setattr("lineage.leakage.search.contained.alignment._LONG_ROW", 10**6)
    fewest = nearest_spans(rows, texts, np.full(20, 2000))[:, 0]
    for row, text, least, (edits, start, end) in zip(rows, texts, fewest, spans, strict=True):
        assert edits == least == Levenshtein.distance(row, text[start:end])


@by_seeds
@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("length", [45, 120, 600])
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
    turned = searched(prepared(documents, rows), rows)
    assert turned.select("other", "row", "distance", "row_start", "row_end").rows() == found.rows()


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
    row = "".join(map(chr, range(0x4E00, 0x4E00 + 60)))
    far, near = (f"...... {row[:20]}{'あ' * n}{row[20 + n :]} ......" for n in (18, 17))
    assert match([row], [far, near]).select("other", "distance").rows() == [(1, 17 / 60)]


def test_raw_keeps_case():
    documents = [f"so {QUESTION.upper()} then", f"  so {QUESTION} then"]
    assert match([QUESTION], documents, raw=True).rows() == [(0, 1, 0.0, 5, 5 + len(QUESTION))]


def test_short_and_empty_rows_are_not_looked_for():
    rows = ["thank you", "", "ありがとう", "猫がソファの上で静かに寝ています"]
    documents = ["well, thank you ありがとう。猫がソファの上で静かに寝ています。" + " so" * 200, ""]
    assert pairs(rows, documents) == [(3, 0)]
    assert prepared(rows, documents).warnings[0].startswith("2 texts of under 20 letters")


@pytest.mark.parametrize(
    ("rows", "documents"),
    [
        ([], ["a"]),
        ([QUESTION], []),
        ([QUESTION], ["", "a"]),
        ([QUESTION], [""]),
        (["a"], [QUESTION]),
    ],
)
def test_nothing_to_match(rows, documents):
    found = match(rows, documents)
    assert (found.columns, found.height) == (["row", "other", "distance", "start", "end"], 0)


def test_a_row_is_not_pieced_together_from_two_documents():
    assert match([QUESTION], ["x " * 50 + QUESTION[:42], QUESTION[42:] + " x" * 50]).is_empty()


def test_the_nearest_of_several_copies_is_reported_for_each_equal_row():
    chance = random.Random(2)
    worse = "".join(changed(QUESTION, 0.1, chance) + noise(chance, 200) for _ in range(8))
    found = match(
        [QUESTION, "something else that is long enough", QUESTION.upper()], [worse + QUESTION]
    )
    assert found.select("row", "distance", "start").rows() == [(n, 0.0, len(worse)) for n in (0, 2)]


@by_seeds
def test_repetitive_text_is_one_match():
    found = match(["ha" * 100, "a" * 200], ["ha" * 20_000, "a" * 20_000])
    assert found.select("row", "other").rows() == [(0, 0), (1, 1)]


def words(chance, count):
    return " ".join(noise(chance, 5, "abcdefghijklmnopqrstuvwxyz") for _ in range(count))


def test_a_stock_question_needs_its_choices_in_any_order_and_lettering():
    chance, stock = random.Random(6), "Which of the following is true?"
    rows = [(stock, *(words(chance, 3) for _ in range(4))) for _ in range(3)]

    def page(choices, letters):
        lettered = (f"{letter} {each}" for letter, each in zip(letters, choices, strict=True))
        return f"{words(chance, 9)}. {stock} {' '.join(lettered)} {words(chance, 9)}"

    documents = [page(rows[0][1:], "ABCD"), page(rows[1][:0:-1], ["(i)", "(ii)", "3.", "Answer4:"])]
    documents += [page([words(chance, 3) for _ in range(4)], "ABCD") for _ in range(30)]
    documents += [f"{stock} {words(chance, 200)} {' '.join(rows[2][1:])}"]
    assert pairs(rows, documents) == [(0, 0), (1, 1)]
    assert pairs(documents, rows) == [(0, 0), (1, 1)]


def test_a_few_words_are_found_with_their_choices_alone():
    row = ("The sun is", "a medium-sized star", "a rocky planet", "a comet", "an asteroid")
    copy = "Quiz. The sun is (a) a rocky planet (b) a medium-sized star (c) a comet (d) an asteroid"
    assert pairs([row], ["The sun is out, and a comet is not, so let us go for a walk", copy]) == [
        (0, 1)
    ]


def test_a_sentence_is_no_evidence_where_its_phrases_are_everywhere():
    chance, sentence = random.Random(7), "How do I get a new card for my account?"
    pages = [f"{words(chance, 9)} {sentence} {words(chance, 9)}"]
    assert pairs([sentence], pages) == [(0, 0)]
    pages += [f"How do I get a new card {words(chance, 9)} card for my account?" for _ in range(40)]
    assert pairs([sentence], pages) == []


def test_a_long_question_is_found_however_often_it_was_copied():
    chance = random.Random(8)
    question = words(chance, 30)
    pages = [f"{words(chance, 5)} {question} {words(chance, 5)}" for _ in range(100)]
    assert len(pairs([question], pages)) == 100


def test_another_question_about_the_same_passage_is_no_copy():
    chance = random.Random(9)
    passage = words(chance, 60)
    row, other = (
        (f"{passage} {words(chance, 8)}", words(chance, 2), words(chance, 2)) for _ in "ab"
    )
    pages = [
        f"{words(chance, 20)} {text}" for text in (" ".join(other), changed(row[0], 0.1, chance))
    ]
    assert pairs([row], pages) == [(0, 1)]


def test_a_template_is_named_and_only_what_fills_it_is_looked_for():
    chance = random.Random(10)
    opening, ending = words(chance, 50), words(chance, 8)
    questions = [words(chance, 9) for _ in range(40)]
    rows = [f"{opening} {question} {ending}" for question in questions[:20]]
    pages = [f"{words(chance, 70)} {questions[0]} {words(chance, 5)}"]
    pages += [f"{words(chance, 20)} {opening} {each} {ending}" for each in questions[19:]]
    assert pairs(rows, pages) == [(0, 0), (19, 1)]
    assert prepared(rows, pages).templates.pieces == (opening, ending)


def test_an_example_that_every_prompt_quotes_makes_no_prompt_a_copy():
    chance = random.Random(13)
    example, questions = words(chance, 20), [words(chance, 20) for _ in range(10)]
    rows = [f"{example} Answer: 5. Question: {question}" for question in questions]
    assert pairs(rows, [example, f"{words(chance, 5)} {questions[3]}"]) == [(3, 1)]


def test_a_template_in_the_middle_is_discounted():
    chance = random.Random(11)
    middle = words(chance, 60)
    texts = [f"{words(chance, 4)} {middle} {words(chance, 4)}" for _ in range(40)]
    pages = [f"{words(chance, 20)} {text}" for text in texts[19:]]
    assert pairs(texts[:20], pages) == [(19, 0)]


def test_variants_of_one_text_have_no_template():
    rows = [f"{QUESTION} {n}" for n in range(10)]
    assert not prepared(rows, ["a"]).templates


@by_seeds
@pytest.mark.parametrize("row_length", [100, 3000])
def test_how_the_corpus_is_cut_up_changes_nothing(monkeypatch, row_length):
    chance = random.Random(3)
    rows = [noise(chance, row_length) for _ in range(30)]
    copies = [changed(row[:100], chance.uniform(0.1, 0.35), chance) for row in rows * 3]
    around = 150 if row_length == 100 else 0
    documents = [noise(chance, around) + copy + noise(chance, around) for copy in copies]
    matcher = prepared(rows, documents)
    whole = searched(matcher, documents)
    assert 40 < whole.height < 90
    monkeypatch.setattr(matching, "_BYTES_AT_ONCE", 1000)
    monkeypatch.setattr(matching, "_WINDOWS_AT_ONCE", 5)
    monkeypatch.setattr(scan, "_STRIP", 50)
    matcher = pickle.loads(pickle.dumps(matcher))
    parts = (
        searched(matcher, documents[at : at + 23]).with_columns(pl.col("other") + at)
        for at in range(0, len(documents), 23)
    )
    assert pl.concat(parts).sort("row", "other").equals(whole)


@by_seeds
def test_many_rows_have_fewer_seeds_but_every_plain_copy_is_found(monkeypatch):
    monkeypatch.setattr(seeds, "_MOST_SEEDS", 100)
    chance = random.Random(12)
    rows = [noise(chance, 120) for _ in range(50)]
    documents = [noise(chance, 100) + row + noise(chance, 100) for row in rows]
    assert pairs(rows, documents) == [(n, n) for n in range(50)]


@by_seeds
@pytest.mark.parametrize("lengths", [(100, 2000), (2000, 100)])
def test_measured_recall_falls_when_the_search_does(monkeypatch, lengths):
    chance = random.Random(4)
    rows, documents = ([noise(chance, n) for _ in range(20)] for n in lengths)

    def share_found():
        matcher = prepared(rows, documents)
        tally = contained_recall(matcher, matcher.records(records(documents)))
        assert tally.known > 50
        return tally.found / tally.known

    assert share_found() >= 0.97
    monkeypatch.setattr(seeds, "_GRAMS", {16: 0})
    assert 0 < share_found() < 0.9


@by_seeds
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
