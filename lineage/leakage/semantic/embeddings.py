"""Sentence embeddings from a model: a Hugging Face name, or a folder of the same layout."""

import hashlib
import importlib.util
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128

from lineage.errors import InputError, LineageError, NotFoundError, how_to_install, quoted
from lineage.leakage.arrays import Array
from lineage.leakage.semantic.bert import Bert, Weights
from lineage.leakage.semantic.scripts import known_scripts
from lineage.leakage.settings import DEFAULT_MODEL
from lineage.model import progress

Vectors = NDArray[np.float32]

_MOST_TOKENS = 256
_TOKENS_AT_ONCE = 2048
_NEEDS = "A model needs tokenizer.json, and onnx/model.onnx, model.onnx or model.safetensors"
_NETWORKS = ("onnx/model.onnx", "model.onnx", "model.safetensors")


class Embedder:
    """`identity` changes with anything that would change a vector. Long texts are cut short.

    `scripts` are those that the model can read.
    """

    def __init__(self, model: str) -> None:
        _require_extra("onnxruntime", "tokenizers")
        self._name = model
        find = _finder(model)
        vocabulary = find("tokenizer.json")
        network = vocabulary and next(filter(None, map(find, _NETWORKS)), None)
        if vocabulary is None or network is None:
            raise NotFoundError(
                f"no model was found at {quoted(model)}",
                f"{_NEEDS}. Name a folder, or a Hugging Face model such as {DEFAULT_MODEL}, "
                "which needs the network once.",
            )
        with self._blaming_model():
            pooling = _settings(find("1_Pooling/config.json"))
            self._first_token = bool(pooling.get("pooling_mode_cls_token"))
            most = _settings(find("sentence_bert_config.json")).get("max_seq_length")
            self._most_tokens = int(most or _MOST_TOKENS)
            self._tokenizer, self._pad = _tokenizer(vocabulary, self._most_tokens)
            self.scripts = known_scripts(_pieces(vocabulary, self._tokenizer))
            self._network: Callable[[Array, Array], Array] = (
                _Onnx(network)
                if network.suffix == ".onnx"
                else Bert(network, _settings(find("config.json")))
            )
            dense = _dense_layer(find)
            self._dense = Weights(dense) if dense else None
        files = filter(None, [vocabulary, network, dense])
        self.identity = _digest(list(files), f"{self._first_token} {self._most_tokens}")
        self.width = int(self._pooled([self._tokenizer.encode("a").ids]).shape[1])

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A vector of length 1 for each text; of length 0 for one that has no tokens."""
        with self._blaming_model():
            # Tokenizing all of a book to keep its first page would take longer than the model.
            starts = [text[: self._most_tokens * 32] for text in texts]
            tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(starts)]
        vectors = np.zeros((len(texts), self.width), np.float32)
        # Texts of one length go together, so that little of the work is padding.
        waiting = sorted((n for n, ids in enumerate(tokens) if ids), key=lambda n: -len(tokens[n]))
        while waiting:
            size = max(1, _TOKENS_AT_ONCE // len(tokens[waiting[0]]))
            batch, waiting = waiting[:size], waiting[size:]
            vectors[batch] = self._pooled([tokens[n] for n in batch])
        if not np.isfinite(vectors).all():
            raise InputError(f"the model {quoted(self._name)} gives values that are not numbers")
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    def _pooled(self, tokens: list[list[int]]) -> Vectors:
        lengths = np.array([len(ids) for ids in tokens])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self._pad, np.int64)
        ids[mask] = np.concatenate(tokens)
        with self._blaming_model():
            states = self._network(ids, mask)
            if states.ndim == 3:
                states = (
                    states[:, 0] if self._first_token else states.mean(1, where=mask[..., None])
                )
                if self._dense:
                    states = np.tanh(self._dense.linear("linear", states))
        return np.asarray(states, np.float32)

    @contextmanager
    def _blaming_model(self) -> Iterator[None]:
        try:
            yield
        except (MemoryError, LineageError):
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise InputError(
                f"the model {quoted(self._name)} cannot be used: {error}",
                f"{_NEEDS}, whole, and made for sentence embeddings as {DEFAULT_MODEL} is.",
            ) from None


class _Onnx:
    def __init__(self, network: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # failures are raised, and need not be printed too
        self._session = onnxruntime.InferenceSession(
            str(network), options, providers=["CPUExecutionProvider"]
        )
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def __call__(self, ids: Array, mask: Array) -> Array:
        """A vector for each token, or for each text if the network pools them itself."""
        known = {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": np.zeros_like(ids),
        }
        inputs = {i.name: known[i.name] for i in self._session.get_inputs() if i.name in known}
        return np.asarray(self._session.run([self._output], inputs)[0])


def _dense_layer(find: Callable[[str], Path | None]) -> Path | None:
    """The weights of the layer that some sentence-transformers models have after pooling."""
    activation = _settings(find("2_Dense/config.json")).get("activation_function", "")
    return find("2_Dense/model.safetensors") if activation.endswith("Tanh") else None


def _pieces(vocabulary: Path, tokenizer: Any) -> Iterator[str]:
    """Decoded, because some vocabularies spell their pieces as bytes."""
    count = len(_settings(vocabulary)["model"]["vocab"])
    return (tokenizer.decode([number]) for number in range(count))


def _tokenizer(vocabulary: Path, most_tokens: int) -> tuple[Any, int]:
    """A tokenizer that cuts texts short and does not pad them, and the id to pad with."""
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(vocabulary))
    padding = tokenizer.padding
    if not hasattr(tokenizer, "compile"):  # before 1.0, which transformers still asks for
        tokenizer.no_padding()
        tokenizer.enable_truncation(most_tokens)
        return tokenizer, padding["pad_id"] if padding else 0
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(max_length=most_tokens)
    return tokenizer.compile(), padding.pad_id if padding else 0


def _require_extra(*modules: str) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise LineageError(
                f"semantic matching needs {module}, which is not installed",
                how_to_install("semantic"),
            )


def _finder(model: str) -> Callable[[str], Path | None]:
    """A function from the name of one of the model's files to its path, if there is one."""
    folder = Path(model).expanduser()
    if folder.exists() or folder.is_absolute() or model.startswith((".", "~")):
        return lambda name: folder / name if (folder / name).is_file() else None
    _require_extra("huggingface_hub")
    from huggingface_hub import errors, hf_hub_download

    def download(name: str) -> Path | None:
        try:
            with progress.step(f"Fetching {model}"), _without_hub_bars():
                return Path(hf_hub_download(model, name))
        except (errors.EntryNotFoundError, errors.RepositoryNotFoundError, ValueError):
            return None
        except Exception as error:  # the client lets its HTTP library's own errors through
            raise InputError(
                f"the model {quoted(model)} cannot be fetched: {error}",
                "Check the network, or download the model and name its folder.",
            ) from None

    return download


@contextmanager
def _without_hub_bars() -> Iterator[None]:
    from huggingface_hub import utils

    were_shown = not utils.are_progress_bars_disabled()
    utils.disable_progress_bars()
    try:
        yield
    finally:
        if were_shown:
            utils.enable_progress_bars()


def _settings(path: Path | None) -> dict[str, Any]:
    return {} if path is None else dict(json.loads(path.read_bytes()))


def _digest(paths: Sequence[Path], settings: str) -> str:
    digest = xxh3_128(settings.encode())
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
