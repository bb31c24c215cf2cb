import polars as pl
import pytest

from lineage.model.structured import Turn, cell_of, turns_of, value_of, words_of

CALL = {"id": "c1", "type": "function", "function": {"name": "f", "arguments": '{"q": "a\\nb"}'}}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (
            [{"role": "user", "content": 'Say "hi"', "ip": "x"}, {"from": "gpt", "value": "Hi"}],
            'Say "hi"\nHi',
        ),
        ([{"role": "user", "content": [{"type": "text", "text": "Look"}, IMAGE]}], "Look"),
        ([{"role": "assistant", "tool_calls": [CALL], "content": "Wait"}], "Wait\nf\na\nb"),
        ({"role": "assistant", "content": "So", "reasoning_content": "Hmm"}, "Hmm\nSo"),
        (
            {"role": "model", "content": [{"type": "tool_use", "name": "f", "input": {"n": 2}}]},
            "f\n2",
        ),
        ({"from": "observation", "value": '{"sky": "gr\\u00e5"}'}, "grå"),
        ({"role": "user", "content": '{"keep": "this"}'}, '{"keep": "this"}'),
        ({"text": ["red", "blue"], "label": ["A", "B"]}, "red\nblue"),
        ({"from": "ann", "subject": "Hi", "text": "Lunch?"}, "ann\nHi\nLunch?"),
        ([1.5, 20, True, None], "1.5\n20"),
        ("[not JSON", "[not JSON"),
        ("[1]", "[1]"),
    ],
)
def test_words_are_what_is_said(value, words):
    assert words_of(pl.Series([cell_of(value), None])).to_list() == [words, None]


def test_only_messages_are_turns():
    chat = value_of('[{"content":"Hi","role":"user"},{"content":null,"role":"assistant"}]')
    assert turns_of(chat) == [Turn("user", "Hi"), Turn("assistant", "")]
    assert [turns_of(each) for each in ([], "Hi", [*chat, 1], {"role": "admin"})] == [None] * 4
