"""An embedding model small enough to make in a test: each word has a random vector."""

import json

import numpy as np

WORDS = ["[UNK]", *(f"w{number}" for number in range(40))]


def tiny_model(folder, seed=0):
    """Writes the model, and returns its words' vectors."""
    table = np.random.default_rng(seed).normal(size=(len(WORDS), 16)).astype("<f4")
    folder.mkdir(exist_ok=True)
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    # Field numbers are those of onnx.proto.
    node = _message((1, "table"), (1, "input_ids"), (2, "states"), (4, "Gather"))
    weights = _message((1, len(WORDS)), (1, 16), (2, 1), (8, "table"), (9, table.tobytes()))
    ends = (11, _tensor("input_ids", 7)), (12, _tensor("states", 1))
    graph = _message((1, node), (2, "tiny"), (5, weights), *ends)
    (folder / "model.onnx").write_bytes(_message((1, 8), (7, graph), (8, _message((2, 13)))))
    return table


def _tensor(name, element_type):
    return _message((1, name), (2, _message((1, _message((1, element_type))))))


def _message(*fields):
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += _varint(number << 3) + _varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += _varint(number << 3 | 2) + _varint(len(data)) + data
    return encoded


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
