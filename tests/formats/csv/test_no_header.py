"""A first row is never lost, and a broken line is named for what broke it."""

import re
import shlex

import pytest

import lineage
from lineage.formats.csv import reader as delimited

FILES = {
    "ids.csv": ("q1;pos;Works well\nq2;neg;It broke\nq3;neg;Too loud\n", "Works well", "pos"),
    "tabs.txt": ("Na, ja, gut\tOK\nNein\tBAD\nGanz nett\tOK\n", "Na, ja, gut", "OK"),
    "numbers.csv": ('4,"Fine, thanks"\n0,Not so good\n4,Quite all right\n', "Fine, thanks", "4"),
    "unique.csv": (
        "It fell apart at once,a\nIt is very good,b\nI like it,b\n",
        "It fell apart at once",
        "a",
    ),
    "usual.csv": ("Who is it,question\nGo on,order\nWhy so,question\n", "Who is it", "question"),
    "quote.tsv": ('"Hi" she said\tpos\nNo way\tneg\nSo be it\tpos\n', '"Hi" she said', "pos"),
}


@pytest.mark.parametrize("fast_from", [0, 10**6])
@pytest.mark.parametrize("name", FILES)
def test_the_advice_keeps_every_row(repo, cli, write, refused, monkeypatch, name, fast_from):
    monkeypatch.setattr(delimited, "FAST_FROM_BYTES", fast_from)
    content, text, label = FILES[name]
    message = refused(write(name, content))
    assert "has no header" in message
    assert "has no header" in refused(name, text=text, label=label)
    advice = re.search(r"as in (.*?)\.", message)[1]
    assert advice in refused(name, header=False)
    cli(["commit", name, "--no-header", *shlex.split(advice)])
    rows = repo.read()
    assert (rows.height, rows["text"][0], str(rows["label"][0])) == (3, text, label)


def test_a_short_text_is_not_taken_for_a_name(write, refused):
    path = write("a.csv", "Works well,pos\nIt broke,neg\n")
    assert "has no header" in refused(path, text="Works well", label="pos")


def test_a_row_of_small_numbers_is_not_taken_for_pandas_names(write, refused):
    assert "has no header" in refused(write("a.csv", "0,1\n1,0\n2,0\n"), id="0", label="1")


def test_other_columns_are_named_by_number_and_numbers_are_not_remembered(repo, write):
    repo.commit(write("a.csv", "1,2,one,x\n"), header=False, id="1", label="2", text="3")
    assert repo.read().to_dicts() == [{"id": "1", "label": 2, "text": "one", "column_4": "x"}]
    repo.commit(write("b.csv", "two,3,2\n"), header=False, id="3", text="1", attribute="2")
    assert repo.read()["label"].to_list() == [2, None]


def test_a_text_a_line(repo, write):
    repo.commit(write("a.txt", "Well, then\nNo commas\nOne, two, three\n"), header=False, text="1")
    assert repo.read()["text"].to_list() == ["Well, then", "No commas", "One, two, three"]


@pytest.mark.parametrize(
    "content",
    [
        "nr,words,spam\n1,Buy it now,spam\n2,See you soon,ham\n",
        "0,1\nBuy it now,1\nSee you soon,0\n",
        "Who,How did you like it?\nAnn,well\nBo,not\n",
        "Tag,Body Copy\npos,Buy it now\nneg,See you soon\n",
    ],
)
def test_unusual_names_are_a_header(cells, content):
    assert [row[0] for row in cells("a.csv", content)] == [2, 3]


def test_a_header_can_be_insisted_on_but_not_denied(cells, write, refused):
    assert len(cells("a.csv", "words,spam\nBuy it,spam\nHello,ham\n", header=True)) == 2
    path = write("b.csv", "id,text\n1,a\n")
    assert "has a header" in refused(path, header=False, text="2")


@pytest.mark.parametrize(
    ("second", "labels"),
    [("", ["a", "c"]), ("__label__b ", ['["a","b"]', '["c"]'])],
)
def test_fasttext(repo, write, second, labels):
    repo.commit(write("a.train", f"__label__a {second}Why, then?\r\n\n__label__c So\n"))
    assert repo.read()["text", "label"].rows() == list(
        zip(["Why, then?", "So"], labels, strict=True)
    )


@pytest.mark.parametrize("end", ["\r", "\n", "\r\n"])
def test_a_byte_of_another_encoding_is_found_on_its_line(write, refused, end):
    content = end.join(["label,text", "pos,Fine", "neg,Poor", "pos,café", ""]).encode("latin-1")
    assert "line 4: the text is not UTF-8" in refused(write("a.csv", content))


@pytest.mark.parametrize("row", ["1\t{}\ta", "1\ta\t{}"])
def test_a_stray_carriage_return_is_named(repo, write, refused, row):
    content = f"id\ttext\tlabel\n{row}\n2\tplain\tb\n"
    assert "stray carriage return" in refused(write("a.tsv", content.format("one \r two")))
    assert repo.commit(write("a.tsv", content.format('"one \r two"'))).rows == 2


def test_a_numbered_text_is_not_the_name_of_a_pairs_column(commit):
    with pytest.raises(lineage.InputError, match="has no header"):
        commit("1,text 1,good", "2,text 2,bad", "3,text 3,good")
