"""The pages show spans as words and chats as turns."""

import polars as pl

from tests.server.test_pages import Read


def test_spans_are_quoted_and_stay_text(repo, serve):
    for label in ("PER", "LOC"):
        spans = [{"start": 0, "end": 8, "label": label}]
        repo.commit(pl.DataFrame({"id": ["1"], "text": ["<b>CHINA won"], "label": [spans]}))
    client = serve(repo)
    for page in (Read(client, "/diff"), Read(client, "/row", id="1")):
        assert '"<b>CHINA" PER → LOC' in page.text
        assert '"start"' not in page.text
    assert '"<b>CHINA" LOC' in Read(client, "/rows").text


def test_a_chat_is_turns(repo, serve):
    for said in ("Hi you", "Hi all"):
        repo.commit(pl.DataFrame({"id": ["1"], "messages": [[{"role": "user", "content": said}]]}))
    client = serve(repo)
    assert "turn 1 (user): Hi youall" in Read(client, "/diff").text
    assert "user: Hi all" in Read(client, "/rows", search="all").text
    assert "user: Hi all" in Read(client, "/row", id="1").text
