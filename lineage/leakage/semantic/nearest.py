"""Each row's nearest corpus texts in meaning, by the cosine of their sentence embeddings."""

from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from lineage.errors import InputError, counted, quoted
from lineage.leakage.search.parallel.blocks import detached
from lineage.leakage.semantic.cache import EmbeddingCache, cache_folder
from lineage.leakage.semantic.embeddings import Embedder, Vectors
from lineage.leakage.semantic.scripts import script_of
from lineage.model import progress

_TEXTS_AT_ONCE = 1024
_ROWS_AT_ONCE = 4096
# A few stray rows in another script are left out with a warning. More than this share are refused.
_MOST_UNREAD_ROWS = 0.05
# Cosines are whole hundred-thousandths: finer digits change with how texts were batched.
_UNIT = 100_000
# A neighbour is one integer that grows with its cosine and, among equals, is larger for the earlier
# text. 0 is none.
_OTHER_BITS = 44
_LAST_OTHER = (1 << _OTHER_BITS) - 1


class SemanticMatcher:
    """Takes a corpus a batch at a time, and keeps only each row's `top_k` neighbours.

    Texts come in as stored; null and blank ones have no neighbours and are none. `model` is a
    Hugging Face name or a folder. `store` is the store's folder (`Repository.path`), which holds
    the cache if it exists. With `within`, the corpus is `rows`, and no row is its own neighbour.
    """

    def __init__(
        self,
        rows: pl.Series,
        model: str,
        top_k: int,
        store: Path | None = None,
        within: bool = False,
    ) -> None:
        self._embedder = embedder = Embedder(model)
        self._cache = EmbeddingCache(cache_folder(store), embedder.identity, embedder.width)
        self._top_k, self._within, self._seen = top_k, within, 0
        self._model, self._unread = model, Counter[str]()
        given = self._readable(_with_text(rows, 0), _MOST_UNREAD_ROWS)
        if within:
            self._unread.clear()  # they are counted when they come as the corpus
        self._rows = given["other"].to_numpy()
        self._vectors = np.empty((given.height, embedder.width), np.float32)
        with progress.step("Embedding rows", given.height) as advance:
            for start in range(0, given.height, _TEXTS_AT_ONCE):
                texts = given["text"].slice(start, _TEXTS_AT_ONCE)
                self._vectors[start : start + len(texts)] = self._embedded(texts)
                advance(len(texts))
        self._nearest = np.zeros((given.height, 0), np.int64)
        self._kept: pl.DataFrame | None = None

    @property
    def warnings(self) -> list[str]:
        if not self._unread:
            return []
        return [
            f"The model cannot read {_in_words(self._unread)}. "
            "They were compared by their characters only."
        ]

    def add(self, batch: pl.Series, carry: pl.DataFrame | None = None) -> None:
        """The corpus's next texts. `carry`, aligned with them, is what else `neighbours` should
        tell about one, such as its id and label; it has the same columns in every call."""
        given = self._readable(_with_text(batch, self._seen, carry), 1)
        self._seen += len(batch)
        with progress.step("Embedding the corpus", given.height) as advance:
            for part in given.iter_slices(_TEXTS_AT_ONCE) if len(self._rows) else ():
                self._rank(self._embedded(part["text"]), part["other"].to_numpy())
                advance(part.height)
        kept = given if self._kept is None else pl.concat([self._kept, given])
        wanted = pl.Series(np.unique(_others(self._nearest)))
        self._kept = detached(kept.filter(pl.col("other").is_in(wanted.implode())))

    def neighbours(self) -> pl.DataFrame:
        """`row`, `other`, `cosine`, the neighbour's `text` and its `carry`; by row, nearest first.

        `other` counts on through the batches. Of equally near texts the earlier comes first.
        """
        nearest = np.sort(self._nearest, axis=1)[:, ::-1]
        found = nearest[nearest > 0]
        pairs = pl.DataFrame(
            {
                "row": self._rows[np.nonzero(nearest)[0]],
                "other": _others(found),
                "cosine": ((found >> _OTHER_BITS) - 2 * _UNIT) / _UNIT,
            }
        )
        kept = _with_text(pl.Series(dtype=pl.String), 0) if self._kept is None else self._kept
        return pairs.join(kept, on="other", how="left", maintain_order="left")

    def _readable(self, given: pl.DataFrame, most_unread: float) -> pl.DataFrame:
        """Texts in a script that the model cannot read would all seem to mean the same."""
        scripts = pl.Series(map(script_of, given["text"]), dtype=pl.String)
        is_read = scripts.is_in(self._embedder.scripts).fill_null(True)
        unread = Counter(scripts.filter(~is_read))
        if unread.total() > most_unread * given.height:
            raise InputError(
                f"the model {quoted(self._model)} cannot read {_in_words(unread)}",
                "Its vocabulary has too little of that script. Name a model that knows it.",
            )
        self._unread += unread
        return given.filter(is_read)

    def _embedded(self, texts: pl.Series) -> Vectors:
        texts = texts.str.strip_chars()
        distinct = texts.unique().sort()
        vectors = self._cache.vectors(distinct.to_list(), self._embedder.embed)
        return np.take(vectors, distinct.search_sorted(texts).to_numpy(), axis=0)

    def _rank(self, vectors: Vectors, others: np.ndarray) -> None:
        width = min(self._top_k, self._nearest.shape[1] + len(others))
        nearest = np.empty((len(self._rows), width), np.int64)
        for start in range(0, len(self._rows), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            ranks = np.rint((self._vectors[block] @ vectors.T) * _UNIT).astype(np.int64)
            ranks = (ranks + 2 * _UNIT << _OTHER_BITS) + (_LAST_OTHER - others)
            if self._within:
                ranks[self._rows[block, None] == others] = 0
            ranks = np.hstack([self._nearest[block], ranks])
            ranks.partition(-width, axis=1)
            nearest[block] = ranks[:, -width:]
        self._nearest = nearest


def _in_words(unread: Counter[str]) -> str:
    scripts = ", ".join(script for script, _ in unread.most_common(3))
    return f"the script of {counted(unread.total(), 'text')} ({scripts})"


def _others(ranks: np.ndarray) -> np.ndarray:
    return np.asarray(_LAST_OTHER - (ranks & _LAST_OTHER))


def _with_text(texts: pl.Series, first: int, carry: pl.DataFrame | None = None) -> pl.DataFrame:
    frame = texts.cast(pl.String).to_frame("text")
    carried = [] if carry is None else carry.get_columns()
    frame = frame.with_columns(*carried, other=pl.int_range(pl.len()) + first)
    return frame.filter(pl.col("text").str.strip_chars() != "")
