"""Normalise texts for comparison."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import polars as pl
import pyarrow as pa

from lineage.leakage.arrays import Array, portions, utf8_of
from lineage.model.folding import NOT_PLAIN
from lineage.model.hashing import comparable

_CAPITAL = r"[\xc0-\xde\u0400-\u042f]"
# White space is as `str.split` knows it. NFKC makes plain spaces of all but these beyond ASCII.
_SPACE, _OTHER_SPACE = ord(" "), r"[\x85\u1680\u2028\u2029]"
_IS_SPACE = np.array([chr(code).isspace() for code in range(_SPACE)])
# So many stay in the processor's cache.
_BYTES_AT_ONCE = 1_000_000


def joined_text(batch: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """Each row's trimmed texts with a space between them; empty where it has none."""
    parts = [pl.col(name).str.strip_chars() for name in columns]
    if len(parts) > 1:
        filled = (pl.when(part != "").then(part) for part in parts)
        parts = [pl.concat_str(filled, separator=" ", ignore_nulls=True)]
    texts = batch.select(text=parts[0].fill_null(""))
    if texts["text"].str.contains("\r", literal=True).any():
        texts = texts.select(comparable(pl.col("text")))
    return texts["text"]


def normalized(texts: pl.Series) -> pl.Series:
    """After NFKC, case folding and collapsing white space."""
    folded, beyond_ascii = _as_ascii(texts)
    # Most texts need no more than that, and their few other characters tell which do.
    if len(places := beyond_ascii.str.contains(f"{NOT_PLAIN}|{_CAPITAL}").arg_true()):
        folded.scatter(places, _as_ascii(_folded(texts[places], beyond_ascii[places]))[0])
    if len(places := (folded.str.starts_with(" ") | folded.str.ends_with(" ")).arg_true()):
        folded.scatter(places, folded[places].str.strip_chars(" "))
    return folded.alias(texts.name)


def _as_ascii(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The texts with ASCII's capitals lowered and its white space collapsed; and all but ASCII."""
    lowered, others = [], []
    for some in portions(texts.str.len_bytes().cast(pl.Int64).to_numpy(), _BYTES_AT_ONCE):
        codes, edges = utf8_of(texts[some])
        places = np.flatnonzero(codes >= 0x80)
        others.append(_strings(codes[places], places.searchsorted(edges)))
        codes = codes + (codes - np.uint8(ord("A")) < 26).view(np.uint8) * np.uint8(32)
        controls = np.flatnonzero(codes < _SPACE)
        codes[controls[_IS_SPACE[codes[controls]]]] = _SPACE
        is_space = codes == _SPACE
        if len(extra := np.flatnonzero(is_space[:-1] & is_space[1:])):
            codes, edges = np.delete(codes, extra), edges - extra.searchsorted(edges)
        lowered.append(_strings(codes, edges))
    first, second = (pa.chunked_array(each, pa.large_string()) for each in (lowered, others))
    return pl.Series(first).rechunk(), pl.Series(second)


def _strings(codes: Array, edges: Array) -> pa.Array:
    return pa.LargeStringArray.from_buffers(len(edges) - 1, *map(pa.py_buffer, (edges, codes)))


def _folded(texts: pl.Series, beyond_ascii: pl.Series) -> pl.Series:
    folded, is_plain = texts.clone(), ~beyond_ascii.str.contains(NOT_PLAIN)
    if len(places := is_plain.arg_true()):
        folded.scatter(places, texts[places].str.to_lowercase())
    # polars cannot fold case, and takes five times as long as Python over NFKC.
    if len(places := (~is_plain).arg_true()):
        others = [unicodedata.normalize("NFKC", t).casefold() for t in texts[places].to_list()]
        folded.scatter(places, pl.Series(others).str.replace_all(_OTHER_SPACE, " "))
    return folded
