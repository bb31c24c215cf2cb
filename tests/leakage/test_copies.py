"""What the default check takes for a copy, from files as their publishers shape them."""

import json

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
