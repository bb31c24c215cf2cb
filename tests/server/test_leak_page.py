"""Leak checks show a corpus's texts only while it is the one that was checked."""

import json
import os
import shutil

import pytest

import lineage
from lineage.leakage.acting import rereading
from lineage.model.record_kinds import CHECK
from tests.server.stores import table
from tests.server.test_shown import seen

OURS = "The parcel came three days late and the box was <b>crushed"
THEIRS = "The parcel came four days late and the box was <b>crushed"
BOTH = "The parcel came three days late and the box was <b>crushed", "came {four} days late"
AROUND = "Nothing in this sentence bears on any row of the dataset, whatever it may say. " * 6


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    repo = lineage.open(tmp_path / "project", author="lead")
    repo.commit(table("id text", ("ours", OURS), ("other", "Quite another matter altogether")))
    return repo


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each) + "\n" for each in records), encoding="utf-8")
    return path


def checked(repo, against, **options):
    return repo.record_check(repo.leak(against=against, **options))


def texts(repo, check):
    return repo.matched_texts(repo.check_matches(check.id))


@pytest.mark.parametrize("folder", ["project/data", "else[where"])
@pytest.mark.parametrize("form", ["a.jsonl", "", "*.jsonl"])
def test_both_texts_are_shown_until_the_corpus_changes(project, tmp_path, serve, folder, form):
    corpus = write(tmp_path / folder / "a.jsonl", {"text": "First"}, {"text": THEIRS})
    write(tmp_path / folder / "b.jsonl", {"text": "Second"}, {"text": "Secret"})
    checked(project, str(tmp_path / folder / form))
    client = serve(project)
    assert all(words in seen(client, "/checks", whole=1) for words in BOTH)
    write(corpus, {"text": "Changed since"}, {"text": THEIRS})
    page = seen(client, "/checks", whole=1)
    assert "has changed since the check." in page and OURS in page and "four" not in page
    shutil.rmtree(corpus.parent)
    assert "is not where it was checked" in seen(client, "/checks", whole=1)


def test_the_corpus_is_read_as_it_was_for_the_check(project, tmp_path):
    lines = [{"key": "k", "text": "No", "body": body} for body in ("Unlike any row", THEIRS)]
    corpus = write(tmp_path / "project/c.jsonl", *lines)
    check = checked(project, corpus, corpus_text="body", corpus_id=["key"])
    assert [pair.other_text for pair in texts(project, check).pairs] == [THEIRS]
    assert checked(project, corpus, corpus_text="body", corpus_id=["key"]).id == check.id


def test_a_row_is_found_again_inside_a_document_a_chat_or_a_version(project, tmp_path):
    chat = [{"role": "user", "content": said} for said in (AROUND, THEIRS.upper())]
    write(tmp_path / "c/long.jsonl", {"text": f"{AROUND}{THEIRS} {AROUND}"})
    write(tmp_path / "c/chat.jsonl", {"messages": chat})
    pairs = texts(project, checked(project, tmp_path / "c")).pairs
    parts = {pair.other_text[slice(*pair.span or (None,))] for pair in pairs}
    assert parts == {THEIRS, THEIRS.upper()}
    project.commit(table("id text", ("ours", THEIRS)))
    pairs = texts(project, checked(project, "v1")).pairs
    assert (THEIRS, OURS) in {(pair.text, pair.other_text) for pair in pairs}


@pytest.mark.skipif(os.name == "nt", reason="needs a named pipe")
def test_a_record_cannot_name_a_path_outside_the_project(project, tmp_path):
    corpus = write(tmp_path / "outside.jsonl", {"text": THEIRS})
    checked(project, corpus)
    shutil.rmtree(project.path / "cache")
    os.mkfifo(tmp_path / "project/pipe.jsonl")
    body = project._catalog().records(CHECK)[0].body
    for name in (str(corpus), "../outside.jsonl", "../*.jsonl", "pipe.jsonl", "pip*", "-", ""):
        forged = body | {"corpora": [body["corpora"][0] | {"name": name}]}
        lines = table("id corpus corpus_id kind distance", ("ours", name, "1", "near", 0.1))
        made = project._write(lambda t: t.add(CHECK, forged, lines), None, False)  # noqa: B023
        found = texts(project, made)
        assert found.pairs == (None,) and len(found.unread) == 1


def test_a_large_or_unreadable_corpus_tells_nothing_of_itself(project, tmp_path, monkeypatch):
    corpus = write(tmp_path / "c.jsonl", {"text": THEIRS})
    check = checked(project, corpus)
    corpus.write_text('{"text": "Secret\n')
    assert texts(project, check).unread == (
        "'c.jsonl' can no longer be read as it was for the check.",
    )
    monkeypatch.setattr(rereading, "MOST_BYTES", 5)
    assert "too large" in texts(project, check).unread[0]
