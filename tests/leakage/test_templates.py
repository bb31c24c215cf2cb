"""A template that texts share does not make them duplicates, and hides none."""

import json

import polars as pl
import pytest

from lineage.errors import LineageError
from lineage.leakage.results import LeakSettings
from lineage.leakage.search import sample
from lineage.leakage.search.contained import matcher
from lineage.leakage.search.parallel import blocks
from tests.leakage.plain_search import ALPHABETS, Writer, compared, listed_pairs, plain_pairs, table

SHAPES = {
    "opening": "{0} {a} {b}",
    "ending": "{a} {b} {0}",
    "slots": "{0} {a} {1} {b} {2}",
    "middle": "{a} {0} {b}",
}


def prompts(writer, shape, messages):
    """The messages in a new template, and its first piece."""
    pieces = writer.text(40), writer.text(4), writer.text(12)
    halves = ((text[: len(text) // 2].strip(), text[len(text) // 2 :].strip()) for text in messages)
    return [SHAPES[shape].format(*pieces, a=a, b=b) for a, b in halves], compared(pieces[0])


def retyped(text, *places):
    return "".join("#" if at in places else letter for at, letter in enumerate(text))


@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("shape", SHAPES)
def test_only_copies_match_inside_several_templates(repo, script, shape):
    writer, texts, pieces = Writer(3, script), [], []
    for count in (30, 12):
        messages = writer.texts(count, (10, 12))
        some, piece = prompts(writer, shape, [*messages, retyped(messages[0], 2)])
        texts += [*some, retyped(some[1], *range(5, len(some[1]), 23))]
        pieces.append(piece)
    assert len(plain_pairs(texts, texts)) > 10 * len(texts)
    report = repo.dupes(table([*texts, *writer.texts(20, (12,))]))
    expected = [("31", "1"), ("32", "2"), ("45", "33"), ("46", "34")]
    assert report.pairs.select("id", "other_id").rows() == expected
    assert set(report.pairs["kind"]) == {"near"}
    assert all(any(piece[9:-9] in named for named in report.templates) for piece in pieces)


@pytest.mark.parametrize("contained", [True, False])
@pytest.mark.parametrize("rows", [2, 30])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_template_that_either_side_shows_is_set_aside_on_both(repo, contained, rows, shape):
    writer = Writer(4)
    texts, piece = prompts(writer, shape, writer.texts(31, (10,)))
    corpus = table([*texts[rows:], retyped(texts[0], len(texts[0]) - 5)])
    report = repo.leak(table(texts[:rows]), against=corpus, contained=contained)
    assert list(listed_pairs(report)) == [("1", str(corpus.height))]
    assert report.templates[0] == piece


def test_texts_that_share_no_template_are_compared_whole(repo):
    writer = Writer(5)
    opening, messages = writer.text(8), writer.texts(20, (80, 5))
    rows = [f"{opening} {message}" for message in messages]
    report = repo.leak(table(rows), against=table(messages), contained=False)
    assert report.templates == (opening,)
    assert listed_pairs(report) == pytest.approx(plain_pairs(rows, messages)) != {}


@pytest.mark.parametrize("share", [0.003, 0.02, 0.08])
@pytest.mark.parametrize("count", [6, 60])
def test_many_copies_of_one_text_are_no_template(repo, share, count):
    writer = Writer(count)
    original = writer.text(50)
    texts = [f"{writer.edited(original, share)} {number}" for number in range(count)]
    report = repo.dupes(table(texts))
    assert (report.templates, report.matched_rows) == ((), count)


def test_chats_with_one_system_prompt_are_split_and_the_prompt_is_named(cli, write):
    writer = Writer(6)
    system, questions = writer.text(60), writer.texts(20, (8,))
    chats = (
        [{"role": "system", "content": system}, {"role": "user", "content": question}]
        for question in [*questions, f"{questions[0]}!"]
    )
    lines = (json.dumps({"id": n, "messages": chat, "label": "a"}) for n, chat in enumerate(chats))
    write("chats.jsonl", "\n".join(lines))
    assert f"Set aside as a template: '{system[:20]}" in cli("dupes chats.jsonl").output
    assert cli.json("dupes chats.jsonl")["pair_count"] == 1
    cli("commit chats.jsonl")
    result = cli.json("split --test 0.25")
    assert (result["clustered"], result["templates"]) == (2, [system])


def test_recall_counts_the_pairs_that_there_was_no_room_for(repo):
    original = Writer(7).text(30)
    texts = pl.Series([f"{original} {number}" for number in range(200)])
    report = repo.dupes(table(texts), max_pairs=2000, exhaustive=False)
    assert report.truncated
    assert report.recall.estimate == pytest.approx(report.pair_count / (200 * 199 / 2), abs=0.07)


def past_the_sample(monkeypatch, writer, texts):
    """A corpus in which these texts come after all that is sampled."""
    monkeypatch.setattr(matcher, "SAMPLE_BYTES", 2000)
    monkeypatch.setattr(sample, "_TURN", 1e-4)
    return table([*writer.texts(100, (20,)), *texts])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("form", ["whole", "whole only", "in documents", "in the row"])
def test_a_template_past_the_sample_drops_no_good_record(repo, monkeypatch, tmp_path, shape, form):
    writer = Writer(8)
    (row, *others), piece = prompts(writer, shape, writer.texts(41, (8,)))
    texts = [*others, retyped(row, len(row) - 5)]
    if form == "in documents":
        texts = [f"{writer.text(60)} {text} {writer.text(60)}" for text in texts]
    if form == "in the row":
        row = f"{writer.text(60)} {row} {writer.text(60)}"
    past_the_sample(monkeypatch, writer, texts).write_csv(tmp_path / "corpus.csv")
    report = repo.leak(
        table([row, writer.text(20)]),
        against=tmp_path / "corpus.csv",
        contained=form != "whole only",
        clean_corpus=tmp_path / "clean",
        max_pairs=5,
    )
    assert list(listed_pairs(report)) == [("1", "141")] and not report.truncated
    assert any(piece[9:-9] in named for named in report.templates)
    assert pl.read_csv(tmp_path / "clean/corpus.csv").height == 140


@pytest.mark.parametrize("longer", ["record", "row"])
def test_a_template_past_the_sample_hides_no_copy_with_words_added(
    repo, monkeypatch, tmp_path, longer
):
    writer = Writer(8)
    (row, *others), _ = prompts(writer, "opening", writer.texts(41, (8,)))
    both = f"{row} {writer.text(6)}", retyped(row, len(row) - 5)
    copy, row = both if longer == "record" else both[::-1]
    past_the_sample(monkeypatch, writer, [*others, copy]).write_csv(tmp_path / "corpus.csv")
    report = repo.leak(
        table([row]), against=tmp_path / "corpus.csv", clean_corpus=tmp_path / "clean"
    )
    assert list(listed_pairs(report)) == [("1", "141")] and report.templates
    assert pl.read_csv(tmp_path / "clean/corpus.csv").height == 140


def test_a_template_past_the_sample_is_found_before_records_are_let_go(repo, monkeypatch, tmp_path):
    writer = Writer(8)
    (row, *others), _ = prompts(writer, next(iter(SHAPES)), writer.texts(301, (8,)))
    past_the_sample(monkeypatch, writer, others).write_csv(tmp_path / "corpus.csv")
    monkeypatch.setattr(LeakSettings, "max_pairs", 60)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 3000)
    report = repo.leak(
        table([row]), against=tmp_path / "corpus.csv", clean_corpus=tmp_path / "clean", max_pairs=60
    )
    assert (report.pair_count, report.truncated) == (0, False)
    assert report.nearest["distance"].to_list() == [None]
    assert pl.read_csv(tmp_path / "clean/corpus.csv").height == 400


@pytest.mark.parametrize("around", [0, 4, 60])
@pytest.mark.parametrize("share", [0, 0.05])
def test_a_row_that_is_often_copied_past_the_sample_is_no_template(
    repo, monkeypatch, around, share
):
    writer = Writer(9)
    row = writer.text(40)
    copies = (writer.edited(row, share) for _ in range(40))
    texts = [f"{writer.text(around)} {copy} {writer.text(around)}" for copy in copies]
    report = repo.leak(table([row]), against=past_the_sample(monkeypatch, writer, texts))
    assert (report.pair_count, report.templates) == (40, ())


def test_a_corpus_without_records_is_refused_before_templates_are_sought(repo, tmp_path):
    (tmp_path / "corpus.csv").write_text("text\n")
    with pytest.raises(LineageError, match="no text to compare with, in 0 records"):
        repo.leak(table(["where is my card"]), against=tmp_path / "corpus.csv")
