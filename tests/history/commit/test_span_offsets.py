import json
import random
from unicodedata import normalize

import polars as pl
import pytest

from lineage import InputError
from lineage.history.commit.labels.span_offsets import placed
from lineage.model.kinds.spans import Span

LF = "- Dear all,\n\nwe met at the café in Oslo today"
CRLF = LF.replace("\n", "\r\n")
COPIES = [CRLF, LF.replace("\n", "\r"), "'" + LF, normalize("NFD", LF), f"  {LF} "]


def line(text, counted_on=None, word="Oslo", quoted=False, **columns):
    start = (counted_on or text).index(word)
    span = {"start": start, "end": start + len(word), "label": "X"}
    label = json.dumps([span | {"text": word} if quoted else span])
    return pl.DataFrame([{"id": "1", "text": text, "label": label, **columns}]).cast(pl.String)


def text_alone(text):
    return pl.DataFrame({"id": ["1"], "text": [text]})


def covered(repo):
    text, label = repo.read().select("text", "label").row(0)
    return [text[span["start"] : span["end"]] for span in json.loads(label)]


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize("how", ["labels", "votes", "no ids", "copy stored"])
def test_spans_follow_their_words(repo, copy, how):
    stored, shown = (copy, LF) if how == "copy stored" else (LF, copy)
    repo.commit(text_alone(stored))
    given = line(shown).drop("id" if how == "no ids" else [])
    options = {"annotator": "rina"} if how == "votes" else {}
    repo.commit(given, **options)
    assert covered(repo) == ["Oslo"]
    assert repo.commit(given, **options).version is None


@pytest.mark.parametrize(("shown", "counted_on"), [(CRLF, LF), (LF, CRLF), (LF, "xx" + LF)])
def test_quoted_words_say_how_the_tool_counted(repo, shown, counted_on):
    repo.commit(line(shown, counted_on, quoted=True))
    assert covered(repo) == ["Oslo"]


def test_two_files_with_other_line_ends_agree(repo):
    repo.commit(line(CRLF, annotator="a"), line(LF, annotator="b"))
    assert covered(repo) == ["Oslo"]


@pytest.mark.parametrize("copy", [CRLF, "'" + LF])
def test_an_exports_own_spans_stay_when_its_text_is_damaged(repo, copy):
    repo.commit(line(LF))
    assert repo.commit(line(copy, counted_on=LF)).version is None


def test_spans_that_were_stored_astray_are_mended_by_their_file(repo):
    repo.commit(line(CRLF, counted_on=LF))
    repo.commit(line(LF))
    assert covered(repo) == ["Oslo"]


def test_words_that_cannot_be_placed_are_refused(repo):
    with pytest.raises(InputError, match="quotes 'Oslo' and points at 'café'"):
        repo.commit(line(LF, LF.replace("café", "Oslo"), quoted=True))
    repo.commit(text_alone(LF))
    edited = line(LF.replace("Oslo", "Rome"), word="Rome", annotator="a")
    with pytest.raises(InputError, match="covers 'Rome', which the stored text lacks"):
        repo.commit(edited)
    repo.commit(edited, update_text=True)
    assert covered(repo) == ["Rome"]


def test_a_vote_on_an_earlier_text_stays_the_same_vote(repo):
    vote = line(LF, annotator="a", time="2025-03-14")
    repo.commit(vote)
    repo.commit(text_alone("Rewritten"))
    assert repo.commit(vote).version is None


def test_spans_without_the_text_of_a_masked_row(repo):
    text, masked = "mail ann@example.com in Oslo today", "mail [EMAIL] in Oslo today"
    repo.commit(text_alone(text))
    repo.export("out.csv", mask_pii=True)
    with pytest.raises(InputError, match="Keep the text column"):
        repo.commit(line(masked).drop("text"))
    for given in (line(masked, quoted=True).drop("text"), line(text).drop("text"), line(masked)):
        repo.commit(given)
        assert covered(repo) == ["Oslo"]


def test_any_run_of_words_is_carried_to_any_copy():
    draw = random.Random(1)

    def copy(words):
        form, end = draw.choice(["NFC", "NFD"]), draw.choice(["\n", "\r\n", "\r", "_x000D_\n"])
        parts = [normalize(form, word).replace("\n", end) for word in words]
        return [draw.choice(["", "  ", "'", "\n"]), *parts, draw.choice(["", " "])]

    def span(parts, first, last):
        return Span(len("".join(parts[:first])), len("".join(parts[:last])), "X")

    for _ in range(500):
        words = ["-", *draw.choices(["a", "é", "が", "한", "😀", " ", "a\n", "\na"], k=12), "z"]
        one, other = copy(words), copy(words)
        run = sorted(draw.sample(range(1, len(words) + 2), 2))
        assert placed([span(one, *run)], "".join(one), "".join(other)) == [span(other, *run)]
