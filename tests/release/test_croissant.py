import json
from pathlib import Path

import pytest

SPAN = {"end": 3, "label": "PER", "start": 0}
TURNS = [{"content": "Hi", "role": "user"}, {"content": "Hello", "role": "assistant"}]
FILES = {
    "spans": [{"text": "Ann left", "label": [SPAN]}, {"text": "So it goes", "label": []}],
    "sets": [{"text": "a", "label": ["x", "y"]}, {"text": "b", "label": []}],
    "tokens": [{"tokens": ["Ann", "left"], "ner_tags": ["B-PER", "O"]}],
    "chats": [{"messages": TURNS, "safe": True}, {"messages": TURNS[:1], "safe": False}],
    "objects": [{"text": "a", "label": "x", "about": {"a b": 1.5, "tags": ["p", "q"]}}],
}


def plain(value):
    if isinstance(value, dict):
        return {key.rpartition("/")[2].replace("a_b", "a b"): plain(v) for key, v in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.decode() if isinstance(value, bytes) else value


def loaded(repo, cli, write, records, name):
    import mlcroissant

    repo.commit(write("in.jsonl", "\n".join(map(json.dumps, records))))
    repo.export(name)
    said = cli(f"card --croissant -o c.json --data {name}").stderr
    assert "not the whole" not in said
    return [plain(record) for record in mlcroissant.Dataset("c.json").records("rows")]


@pytest.mark.parametrize("kind", FILES)
def test_a_loader_gives_the_records_of_json_lines(repo, cli, write, kind):
    found = loaded(repo, cli, write, FILES[kind], "out.jsonl")
    assert found == list(map(json.loads, Path("out.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("kind", ["tokens", "chats", "objects"])
def test_a_loader_gives_the_lists_and_objects_of_parquet(repo, cli, write, kind):
    found = loaded(repo, cli, write, FILES[kind], "out.parquet")
    assert all(given.items() <= got.items() for given, got in zip(FILES[kind], found, strict=True))


def test_what_croissant_cannot_describe_does_not_stop_the_rest(repo, cli, write):
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "add"}}]}
    [record] = loaded(repo, cli, write, [{"messages": [TURNS[0], call]}], "out.jsonl")
    assert record["messages"] == [TURNS[0], {"content": None, "role": "assistant"}]
