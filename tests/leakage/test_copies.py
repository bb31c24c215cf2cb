"""What the default check takes for a copy, from files as their publishers shape them."""

import json
import random
from pathlib import Path
from string import ascii_lowercase

import polars as pl
import pytest

from lineage.reports.leak import leak_page

QUESTION = "A robe takes 2 bolts of blue fiber and half that much white fiber. How many in total?"
STOCK = "Which of these is true?"
CHOICES = [
    ["Whales are fish", "Bats lay eggs", "Owls hunt at night"],
    ["Iron floats on water", "Gold rusts quickly", "Copper conducts heat"],
]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def chat(*turns):
    roles = ("user", "assistant")
    return {"messages": [{"role": r, "content": c} for r, c in zip(roles, turns, strict=True)]}


def test_a_corpus_text_inside_a_row_has_its_span_in_the_row_as_it_stands(repo, write):
    row = f" \r\nWe begin with a few words.\r\n{QUESTION}\r\nAnd we end with many more than that."
    rows = write("rows.jsonl", lines([{"text": "Nothing to see in this one"}, {"text": row}]))
    report = repo.leak(rows, against=write("c.jsonl", lines([{"text": QUESTION}])))
    (pair,) = report.pairs_with_texts.iter_rows(named=True)
    assert (pair["kind"], pair["start"], pair["text"]) == ("contained", None, row)
    assert row[pair["row_start"] : pair["row_end"]] == QUESTION
    assert [band.name for band in report.bands if band.pairs] == ["contained, below 0.1"]
    assert "We begin with" in leak_page(report)


def test_a_question_in_a_reply_is_found_in_both_directions(repo, write):
    chats = write("chats.jsonl", lines([chat("Give me a riddle about cloth", f"Sure. {QUESTION}")]))
    plain = write("plain.jsonl", lines([{"question": QUESTION}]))
    found = repo.leak(plain, against=chats).pairs_with_texts.row(0, named=True)
    assert found["other_text"][found["start"] : found["end"]] == QUESTION
    assert repo.leak(chats, against=plain).pairs["row_start"].to_list() == [found["start"]]


def test_rows_with_one_stock_question_match_only_by_their_own_choices(repo, write):
    rows = write("rows.jsonl", lines({"question": STOCK, "choices": each} for each in CHOICES))
    asked = f"Quiz time. {STOCK} " + " ".join(f"({n}) {c}" for n, c in enumerate(CHOICES[1]))
    corpus = [chat(asked, "The last one."), {"question": STOCK, "choices": CHOICES[0][::-1]}]
    pairs = repo.leak(rows, against=write("c.jsonl", lines(corpus))).pairs
    assert pairs.select("id", "corpus_id", "kind").rows() == [
        ("1", "2", "exact"),
        ("2", "1", "contained"),
    ]


@pytest.mark.parametrize(("name", "count"), [("arc_1000", 1000), ("humaneval", 164)])
@pytest.mark.parametrize("order", [1, -1])
def test_every_copy_of_a_benchmark_is_found(repo, real_data, name, count, order):
    files = [real_data / "benchmarks" / f"{each}.jsonl.gz" for each in (name, f"{name}_in_chats")]
    rows, corpus = files[::order]
    report = repo.leak(rows, against=corpus)
    assert report.matched_rows == report.pairs["corpus_id"].n_unique() == count


def test_questions_on_the_same_subject_are_few_false_alarms(repo, real_data):
    folder = real_data / "benchmarks"
    rows, corpus = folder / "arc_test.jsonl.gz", folder / "science_train_chats.jsonl.gz"
    report = repo.leak(rows, against=corpus)
    chats = pl.read_ndjson(corpus)["messages"].list.first().struct.field("content").to_list()
    everything = "\n".join(chats)
    in_full = {
        row["id"]
        for row in pl.read_ndjson(rows).iter_rows(named=True)
        if row["question"] in everything
        for text in chats
        if all(part in text for part in (row["question"], *row["choices"]["text"]))
    }
    assert len(in_full) >= 4 and in_full <= set(report.pairs["id"])
    assert report.matched_rows <= 40
    assert report.pairs["corpus_id"].n_unique() <= 0.005 * len(chats)
    assert report.templates[0] == "please choose the correct answer to the question:"


def stories(count, words, seed):
    """Unrelated texts in one vocabulary."""
    chance = random.Random(0)
    known = ["".join(chance.choices(ascii_lowercase, k=chance.randint(3, 8))) for _ in range(2000)]
    chance.seed(seed)
    return [" ".join(chance.choices(known, k=words)) for _ in range(count)]


@pytest.mark.parametrize("order", [1, -1])
def test_each_question_of_a_chat_is_looked_for(repo, write, order):
    longer, before, after = stories(3, 40, 1)
    turns = [longer, QUESTION, "Can you explain that, please?"]
    chats = write("chats.jsonl", lines([{"turns": turns}]))
    documents = [{"text": f"{before} {turn} {after}"} for turn in turns[1:]]
    rows, corpus = [chats, write("web.jsonl", lines(documents))][::order]
    (pair,) = repo.leak(rows, against=corpus).pairs_with_texts.iter_rows(named=True)
    shown, holder = [pair["text"], pair["other_text"]][::order]
    start, end = (pair[name if order == 1 else f"row_{name}"] for name in ("start", "end"))
    assert shown == holder[start:end] == QUESTION


@pytest.mark.parametrize("words", [0, 20])
def test_a_form_with_other_numbers_is_no_copy(repo, write, words):
    chance = random.Random(1)

    def form():
        one, other = chance.sample(["Alice", "Emeka", "Kenji", "Lena"], 2)
        has, gives = chance.randint(1000, 9999), chance.randint(100, 999)
        return f"{one} has {has} coins and gives {gives} to {other}. How many has {one} left?"

    questions = [form() for _ in range(60)]
    planted = [*questions[:5], *(form() for _ in range(35))]
    around = zip(stories(40, words, 1), planted, strict=True)
    corpus = [{"text": f"{story} {question} {story}"} for story, question in around]
    rows = write("rows.jsonl", lines({"question": each, "answer": "1"} for each in questions))
    pairs = repo.leak(rows, against=write("c.jsonl", lines(corpus))).pairs
    assert pairs.select("id", "corpus_id").rows() == [(n, n) for n in "12345"]


def test_a_distinctive_question_needs_no_choices_if_it_is_verbatim(repo, write):
    asked = ["Skunks spray a strong-smelling liquid to ___.", STOCK]
    rows = write("rows.jsonl", lines({"question": q, "choices": CHOICES[0]} for q in asked))
    corpus = [{"text": f"{s} {q} {s}"} for s, q in zip(stories(2, 20, 1), asked, strict=True)]
    assert repo.leak(rows, against=write("c.jsonl", lines(corpus))).pairs["id"].to_list() == ["1"]


def test_a_tiny_question_matches_its_twin_with_the_same_choices(repo, write):
    rows = write("rows.jsonl", lines([{"question": "2+2?", "choices": ["3", "4", "5"]}]))
    corpus = [{"question": "2+2?", "choices": each} for each in (["0", "22"], ["5", "4", "3"])]
    pairs = repo.leak(rows, against=write("c.jsonl", lines(corpus))).pairs
    assert pairs.select("corpus_id", "kind").rows() == [("2", "exact")]


def test_a_question_that_many_rows_copy_is_not_taken_for_their_prompt(repo, write):
    around = zip(stories(12, 30, 1), stories(12, 30, 2), strict=True)
    rows = write("rows.jsonl", lines({"text": f"{a} {QUESTION} {b}"} for a, b in around))
    corpus = write("c.jsonl", lines([{"question": QUESTION}]))
    assert repo.leak(rows, against=corpus).matched_rows == 12


def test_a_phrase_that_long_documents_share_is_no_template(repo, write):
    phrase = "and that was the end of the matter for them"
    around = zip(stories(6, 800, 1), stories(6, 800, 2), strict=True)
    rows = write("rows.jsonl", lines({"text": f"{a} {phrase} {b}"} for a, b in around))
    assert repo.leak(rows, against=write("c.jsonl", lines([{"text": QUESTION}]))).templates == ()


def test_mmlus_files_need_no_header(repo, write):
    cells = [f"{STOCK},{','.join(each)},None of them,C\r\n" for each in CHOICES]
    write("mmlu/biology_test.csv", "".join(cells))
    asked = f"Quiz time. {STOCK} " + " ".join(f"({n}) {c}" for n, c in enumerate(CHOICES[0][::-1]))
    corpus = write("c.jsonl", lines([chat(asked, "The first one.")]))
    report = repo.leak("mmlu", against=corpus)
    assert (report.rows, report.pairs["id"].to_list()) == (2, ["1"])
    repo.leak(corpus, against="mmlu", clean_corpus="clean")
    assert Path("clean/biology_test.csv").read_bytes().decode() == cells[1]


def test_a_sentence_whose_blank_is_filled_in_is_a_copy(repo, write):
    sentence = "Ian ate all of the menudo because _ was fond of tripe."
    rows = write("rows.jsonl", lines([{"sentence": sentence, "option1": "Ian", "option2": "Ed"}]))
    (story,) = stories(1, 30, 1)
    corpus = [{"text": f"{story} {sentence.replace('_', 'Dennis')} {story}"}]
    assert repo.leak(rows, against=write("c.jsonl", lines(corpus))).matched_rows == 1


def test_a_form_is_told_by_its_own_digits_and_not_by_those_of_its_prompt(repo, write):
    chance = random.Random(2)
    sums = [f"What is {chance.randint(1000, 9999)} plus {n}17 in all?" for n in range(1, 60)]
    prompt = "Answer in under 200 words, by 31 December 2025, as rule 14 says: "
    asked = [*sums, *stories(30, 8, 3)]
    rows = write("rows.jsonl", lines({"question": prompt + each, "answer": "1"} for each in asked))
    corpus = [{"question": prompt + each} for each in (sums[0][:-1], sums[0].replace("117", "118"))]
    pairs = repo.leak(rows, against=write("c.jsonl", lines(corpus))).pairs
    assert pairs.select("id", "corpus_id").rows() == [("1", "1")]


@pytest.mark.parametrize("edited", [5, 60])
def test_a_question_is_found_however_often_and_with_whatever_slip_it_leaked(repo, write, edited):
    copies = [QUESTION.replace("blue", "bleu")] * edited + [QUESTION] * (60 - edited)
    around = zip(stories(60, 20, 1), copies, stories(60, 20, 2), strict=True)
    corpus = write("c.jsonl", lines({"text": " ".join(parts)} for parts in around))
    rows = write("rows.jsonl", lines([{"question": QUESTION, "answer": "3"}]))
    assert repo.leak(rows, against=corpus).pair_count == 60


def test_a_sentence_that_ends_every_letter_is_no_copy(repo, write):
    ending = "Please let me know if you have any other questions."
    corpus = write("c.jsonl", lines({"text": f"{each} {ending}"} for each in stories(60, 40, 1)))
    assert not repo.leak(write("rows.jsonl", lines([{"text": ending}])), against=corpus).pair_count
