"""Whatever reads a text sees a structured cell's words, and not its keys or escapes."""

import json
from pathlib import Path

import pytest

SAID = 'Write to "me":\nbob@example.com\tor call\n+44 20 7946 0958 🙂'
MASKED = 'Write to "me":\n[EMAIL]\tor call\n[PHONE] 🙂'


def chat(said):
    return [{"role": "user", "content": said}, {"role": "assistant", "content": "Noted"}]


def lines_of(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


@pytest.fixture
def put(repo, write):
    def put(*rows, **options):
        return repo.commit(write("rows.jsonl", "\n".join(map(json.dumps, rows))), **options)

    return put


@pytest.fixture
def chats(put):
    rows = ({"id": n, "messages": chat(s), "label": "ok"} for n, s in enumerate([SAID, "Hi"]))
    put(*rows, text="messages")


def test_search_and_lengths_are_of_the_words(chats, repo):
    found = {word: repo.rows(search=word).total for word in ("role", "nbob", '"me"', "noted")}
    assert found == {"role": 0, "nbob": 0, '"me"': 1, "noted": 2}
    assert repo.stats().lengths["messages"].min == len("Hi\nNoted")


def test_the_length_of_keys_is_no_shortcut(put, repo):
    rows = (
        {"id": n, "doc": {"k" * (1 + n % 2 * 9): "the same"}, "label": "ab"[n % 2]}
        for n in range(60)
    )
    put(*rows, text="doc")
    for source in ("HEAD", "rows.jsonl"):
        [length] = (each for each in repo.shortcuts(source).predictors if each.kind == "length")
        assert not length.shortcut


def test_details_are_found_after_an_escape(chats, repo):
    for source in ("HEAD", "rows.jsonl"):
        assert repo.pii(source).findings["value"].to_list() == [
            "bob@example.com",
            "+44 20 7946 0958",
        ]


@pytest.mark.parametrize(
    ("value", "masked"),
    [
        (chat(SAID), chat(MASKED)),
        ({"arguments": json.dumps({"body": SAID})}, {"arguments": json.dumps({"body": MASKED})}),
        ({"a@x.org": 1, "b@x.org": 2}, {"[EMAIL]": 1, "[EMAIL] 2": 2}),
        ({"phone": 2025550143, "created": 1700000000}, {"phone": "[PHONE]", "created": 1700000000}),
        ({"score": 0.2025550143, "tags": [], "ok": True}, None),
        (SAID, MASKED),
    ],
)
def test_a_masked_value_keeps_its_shape(put, repo, value, masked):
    put(
        {"id": 1, "text": "t", "extra": value},
        {"id": 2, "text": "u", "extra": ["x"]},
        attribute="extra",
    )
    repo.export("masked.jsonl", mask_pii=True, columns=["text", "extra"])
    assert lines_of("masked.jsonl")[0]["extra"] == (masked or value)
    back = repo.commit("masked.jsonl")
    assert back.version is None
    # Masked keys are numbered and sort anew, so they read as an edit, which is left out.
    assert not back.warnings or "[EMAIL]" in masked


@pytest.mark.parametrize("mask_pii", [False, True])
def test_a_tool_shows_turns_and_its_round_comes_back(chats, repo, write, mask_pii):
    repo.export("tasks.jsonl", format="prodigy", mask_pii=mask_pii)
    tasks = lines_of("tasks.jsonl")
    assert tasks[0]["text"] == f"user: {MASKED if mask_pii else SAID}\nassistant: Noted"
    done = {"answer": "accept", "accept": ["ok"], "_annotator_id": "ann", "_view_id": "choice"}
    answers = (task | done | {"_input_hash": n, "_task_hash": n} for n, task in enumerate(tasks))
    result = repo.commit(write("done.jsonl", "\n".join(map(json.dumps, answers))), update_text=True)
    assert (result.votes, result.counts.text_edited, result.warnings) == (2, 0, ())
