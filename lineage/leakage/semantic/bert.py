"""Run a BERT or XLM-RoBERTa encoder from its published weights, for models that have no ONNX."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lineage.leakage.arrays import Array

# bfloat16 is the upper half of a float32, and numpy has no type for it.
_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_WORDS = "embeddings.word_embeddings.weight"


class Weights:
    """The tensors of a safetensors file. Most are words' vectors, which stay on disk until used."""

    def __init__(self, path: Path) -> None:
        content = np.memmap(path, np.uint8, "r")
        start = 8 + int(content[:8].view("<u8")[0])
        self._stored = {
            name: content[start:][slice(*tensor["data_offsets"])]
            .view(_TYPES[tensor["dtype"]])
            .reshape(tensor["shape"])
            for name, tensor in json.loads(content[8:start].tobytes()).items()
            if tensor.get("dtype") in _TYPES
        }
        self._loaded: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self._loaded:
            self._loaded[name] = self.rows(name, slice(None))
        return self._loaded[name]

    def rows(self, name: str, which: Array | slice) -> Array:
        stored = np.asarray(self._stored[name][which])
        if stored.dtype == np.uint16:
            return (stored.astype(np.uint32) << 16).view(np.float32)
        return np.require(stored, np.float32, "A")

    def linear(self, name: str, states: Array) -> Array:
        result: Array = states @ self[f"{name}.weight"].T
        result += self[f"{name}.bias"]
        return result


class Bert:
    """`config` is the model's config.json (Devlin et al. 2019)."""

    def __init__(self, weights: Path, config: Mapping[str, Any]) -> None:
        kind = config.get("model_type")
        design = config.get("hidden_act"), config.get("position_embedding_type", "absolute")
        if kind not in ("bert", "roberta", "xlm-roberta") or design != ("gelu", "absolute"):
            raise ValueError(f"this {kind} model can only be run as ONNX")
        self._weights, self._config = Weights(weights), config
        self._first_position = 0 if kind == "bert" else config["pad_token_id"] + 1

    def __call__(self, ids: Array, mask: Array) -> Array:
        """A vector for each token of each text. `mask` is false where a text is padded."""
        weights = self._weights
        states = weights.rows(_WORDS, ids) + weights["embeddings.token_type_embeddings.weight"][0]
        positions = np.arange(ids.shape[1]) + self._first_position
        states += weights["embeddings.position_embeddings.weight"][positions]
        states = self._normalized("embeddings", states.reshape(ids.size, -1))
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attended(f"{layer}.attention.self", states, mask)
            states = self._added(f"{layer}.attention.output", attended, states)
            inner = _gelu(weights.linear(f"{layer}.intermediate.dense", states))
            states = self._added(f"{layer}.output", inner, states)
        return states.reshape(*ids.shape, -1)

    def _attended(self, name: str, states: Array, mask: Array) -> Array:
        by_head = (*mask.shape, self._config["num_attention_heads"], -1)
        queries, keys, values = (
            self._weights.linear(f"{name}.{part}", states).reshape(by_head).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = (queries * keys.shape[-1] ** -0.5) @ keys.swapaxes(2, 3)
        scores += np.where(mask, np.float32(0), np.float32(-np.inf))[:, None, None]
        scores -= scores.max(axis=-1, keepdims=True)
        np.exp(scores, out=scores)
        attended: Array = (scores @ values) / scores.sum(axis=-1, keepdims=True)
        return attended.swapaxes(1, 2).reshape(states.shape)

    def _added(self, name: str, update: Array, states: Array) -> Array:
        return self._normalized(name, self._weights.linear(f"{name}.dense", update) + states)

    def _normalized(self, name: str, states: Array) -> Array:
        states -= states.mean(axis=1, keepdims=True)
        variance = np.einsum("ij,ij->i", states, states)[:, None] / states.shape[1]
        states /= np.sqrt(variance + self._config["layer_norm_eps"])
        states *= self._weights[f"{name}.LayerNorm.weight"]
        states += self._weights[f"{name}.LayerNorm.bias"]
        return states


def _gelu(values: Array) -> Array:
    """By tanh, which is within 0.001 of the error function's result and several times faster."""
    gate = values * values
    gate *= 0.0356774
    gate += 0.7978846
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    gate *= values
    gate *= 0.5
    return gate
