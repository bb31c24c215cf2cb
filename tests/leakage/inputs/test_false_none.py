"""Inputs on which a check could say "none", or the wrong place, without a word."""

import json
import random

import polars as pl
import pytest

import lineage
from lineage.leakage.search.buckets import search
from lineage.leakage.search.comparing import budgets
from lineage.reports.leak import leak_page

FOX = "the quick brown fox jumps over the lazy dog"


@pytest.fixture
def rows(write):
    return write("rows.csv", f"id,text\n1,{FOX}\n")


def test_a_pair_matches_whatever_the_order_of_its_columns(repo, write):
    own = write("a.csv", f"id,premise,hypothesis\n1,{FOX},a dog is lying down\n")
    other = write("b.csv", f"id,hypothesis,premise\n1,a dog is lying down,{FOX}\n")
    assert repo.leak(own, against=other).pairs["kind"].to_list() == ["exact"]


def test_one_text_against_two_is_pointed_out(repo, write, rows):
    write("c/1.csv", "id,text\n1,other\n")
    write("c/2.csv", f"id,sentence1,sentence2\n2,{FOX},{FOX}\n")
    assert "'sentence1', 'sentence2' of c/2.csv" in repo.leak(rows, against="c").warnings[0]


def test_a_shard_or_record_without_text_is_not_passed_over(repo, write, rows):
    write("c/1.csv", "id,text\n1,other\n2,\n")
    assert "No text was found in 1 record" in repo.leak(rows, against="c").warnings[0]
    write("c/2.csv", f"id,text,body\n3,,{FOX}\n")
    assert repo.leak(rows, against="c").pairs["corpus_id"].to_list() == ["3"]
    write("c/2.csv", "id,text,size\n3,,12\n")
    with pytest.raises(lineage.InputError, match=r"2\.csv has no text"):
        repo.leak(rows, against="c")


def test_an_archive_in_the_corpus_is_an_error(repo, write, rows):
    write("c/1.csv", "id,text\n1,other\n")
    write("c/2.csv.xz", b"\xfd7zXZ")
    with pytest.raises(lineage.InputError, match=r"2\.csv\.xz"):
        repo.leak(rows, against="c")


def test_a_corpus_may_lack_an_id_or_repeat_a_record(repo, write, rows):
    corpus = write("c.csv", f"id,text\n,{FOX}\n7,{FOX}\n7,{FOX}\n")
    assert repo.leak(rows, against=corpus).pairs["corpus_id"].to_list() == ["line 2", "7"]


@pytest.mark.parametrize("before", ["", " \t\r\n ", "One.\r\nTwo.\r\n\0\r\n", "\u3000界\r\n"])
def test_a_span_points_into_the_document_as_it_stands(repo, write, rows, before):
    document = f"{before}Some words come first, and then {FOX}, and\r\nmany more words follow it. "
    corpus = write("c.jsonl", json.dumps({"text": document}))
    start, end = repo.leak(rows, against=corpus, contained=True).pairs["start", "end"].row(0)
    assert document[start:end] == FOX


def test_a_recall_that_could_not_be_measured_is_not_given(repo, write):
    short = write("a.csv", "text\nhi there\n")
    corpus = write("c.csv", f"text\nhi there {FOX * 200}\n")
    repo.commit(short)
    report = repo.leak(against=corpus, contained=True)
    assert not report.exhaustive and "under 20 letters" in report.warnings[0]
    # No row was long enough to plant, which is not a recall of 0%.
    assert repo.record_check(report).recall is None
    assert "measured recall" not in leak_page(report)


@pytest.mark.parametrize("options", ["-o c.csv", "-o rows.csv", "-o x.csv --export-clean ./x.csv"])
def test_no_input_is_overwritten(cli, write, rows, options):
    corpus = write("c.csv", f"text\n{FOX}\n")
    cli(f"leak rows.csv --against c.csv {options}", code=2)
    assert corpus.read_text() == f"text\n{FOX}\n"


def test_a_block_whose_sample_shows_misses_is_searched_again(repo, monkeypatch):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefgh", k=5)) for _ in range(30)]
    texts = [" ".join(rng.choices(words, k=4)) for _ in range(6000)]
    own, corpus = pl.DataFrame({"text": texts[:1500]}), pl.DataFrame({"text": texts[1500:]})
    everything = repo.leak(own, against=corpus, exhaustive=True).pair_count
    # As little effort as a block of a large corpus leaves for each text.
    monkeypatch.setattr(budgets, "_ONLY_BLOCK", budgets.Budget())
    monkeypatch.setattr(search, "_LEAST_BUDGET", 4)
    assert repo.leak(own, against=corpus, exhaustive=False).pair_count >= 0.995 * everything
    # And with no leave to compare a band whole.
    again = budgets.Budget(looking=8, verifying=6, widening=30)
    monkeypatch.setattr(budgets, "_AGAIN", [again])
    assert repo.leak(own, against=corpus, exhaustive=False).pair_count >= 0.995 * everything

    monkeypatch.setattr(budgets, "_AGAIN", ())
    once = repo.leak(own, against=corpus, exhaustive=False)
    assert once.pair_count < 0.9 * everything
    assert once.recall.estimate <= once.pair_count / everything
    assert not any("planted copies alone" in warning for warning in once.warnings)


def test_a_recall_that_no_sample_backs_says_so(repo, write, rows):
    corpus = write("c.csv", f"text\n{FOX}!\n")
    assert "planted copies alone" in repo.leak(rows, against=corpus, exhaustive=False).warnings[0]
    assert not repo.leak(rows, against=corpus).warnings


@pytest.mark.parametrize("before", [1, 150])
@pytest.mark.parametrize(
    "record",
    [
        '{"text": "FOX", "text": "harmless"}',
        '{"text": "FOX", "\\u0074ext": "\\u003a"}',
        '{"text": "FOX", "text": "half \\ud83d", "score": NaN}',
        '{"messages": [{"role": "user", "content": "FOX", "content": "harmless"}]}',
        '[{"role": "user", "content": "FOX", "content": "harmless"}]',
    ],
)
def test_a_repeated_key_is_refused_with_its_line(repo, write, rows, record, before):
    plain = '{"text": "at 10:30 \\u003A \\\\u003a", "more": {"text": 1.50}}\n'
    assert repo.leak(rows, against=write("c.jsonl", plain * 2)).pair_count == 0
    corpus = write("c.jsonl", plain * before + record.replace("FOX", FOX) + "\n" + plain)
    with pytest.raises(lineage.InputError, match=f"line {before + 1}: an object has the key"):
        repo.leak(rows, against=corpus)


def test_a_key_that_a_cell_repeats_hides_no_words_and_is_not_committed(repo, write, rows):
    chat = f'[{{"role": "user", "content": "{FOX}", "content": "harmless"}}]'
    pl.DataFrame({"messages": ['[{"role": "user", "content": "Hi"}]', chat]}).write_csv("c.csv")
    assert repo.leak(rows, against="c.csv").pairs["corpus_id"].to_list() == ["2"]
    with pytest.raises(lineage.InputError, match="line 3: an object has the key 'content' twice"):
        repo.commit("c.csv")
    call = {"function": {"name": "ask", "arguments": f'{{"about": "{FOX}", "about": "harmless"}}'}}
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "tool_calls": [call]}]
    assert repo.leak(rows, against=write("c.jsonl", json.dumps({"messages": turns}))).pair_count
