"""Cut texts into the tokens on which spans are compared."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lineage.quality.arrays import Array, Codes, Mask

_SPACE, _SIGN, _UNSPACED, _CAPITAL, _DIGIT, _LETTER = range(6)
_PATTERNS = {
    _SPACE: r"\s",
    _UNSPACED: r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]",
    _CAPITAL: r"\p{Lu}",
    _DIGIT: r"\p{N}",
    _LETTER: r"[\p{L}\p{M}]",
}
# A longer run of letters is taken for a script without spaces, whatever its characters.
_LONGEST_WORD = 32
_END = "\0"
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Tokens:
    """Text t has the tokens from `starts[t]` up to `starts[t + 1]`. Two stand for its ends.

    Equal tokens have the same `word`, and those that look alike the same `shape`.
    Span s covers the tokens from `first[s]` up to `stop[s]`.
    """

    starts: Codes
    word: Codes
    shape: Codes
    first: Codes
    stop: Codes


def tokens_of(texts: pl.Series, text: Codes, start: Codes, end: Codes) -> Tokens:
    """Words, signs, and the characters of scripts without spaces, cut again at each span's edges.

    Span s is on the text numbered `text[s]`.
    """
    texts = texts.fill_null("")
    lengths = texts.str.len_chars().to_numpy().astype(np.intp)
    start, end, texts = _within(texts, lengths, text, start, end)
    offsets = np.append(0, np.cumsum(texts.str.len_chars().to_numpy() + 2, dtype=np.intp))
    points = np.frombuffer("".join(_END + texts + _END).encode("utf-32-le"), np.uint32)
    start, end, sort = start + offsets[text] + 1, end + offsets[text] + 1, _sorts(points)

    solid = np.flatnonzero(sort != _SPACE)
    is_blank = np.searchsorted(solid, start) == np.searchsorted(solid, end)
    sort[start[is_blank]] = _SIGN  # or the span would have no token
    in_word = _in_words(sort >= _CAPITAL)
    begins = ~(in_word & np.roll(in_word, 1))
    begins[start] = begins[end] = True
    pieces = np.flatnonzero(begins)
    is_token = sort[pieces] != _SPACE
    at, size = pieces[is_token], np.diff(pieces, append=len(points))

    place = np.arange(len(points)) - np.repeat(pieces, size)
    powers = np.cumprod(np.full(size.max(), _MULTIPLIER))
    words = np.add.reduceat(points * powers[place], pieces)[is_token]
    # A capital says less where a text begins, or where all letters are capitals.
    starts = np.searchsorted(at, offsets)
    shape = 4 * sort[at] + 2 * (sort[at + size[is_token] - 1] == _CAPITAL)
    shape[starts[:-1] + 1] += 1
    word = np.unique(words, return_inverse=True)[1]
    first, stop = np.searchsorted(at, start), np.searchsorted(at, end)
    return Tokens(starts, word, shape.astype(np.intp), first, stop)


def _in_words(is_letter: Mask) -> Mask:
    runs = np.diff(np.flatnonzero(np.diff(is_letter)) + 1, prepend=0, append=len(is_letter))
    return np.asarray(is_letter & np.repeat(runs <= _LONGEST_WORD, runs))


def _within(
    texts: pl.Series, lengths: Codes, text: Codes, start: Codes, end: Codes
) -> tuple[Codes, Codes, pl.Series]:
    """Give a text one more character for each edge that lies beyond it, as after an edit."""
    edges = pl.DataFrame({"text": np.tile(text, 2), "at": np.append(start, end)})
    at, length = pl.col("at"), pl.col("length")
    beyond = pl.when(at > length).then(at).rank("dense").over("text").cast(pl.Int64)
    moved = edges.with_columns(length=lengths[edges["text"]]).select(
        pl.coalesce(length + beyond, at)
    )
    start, end = np.split(moved.to_series().to_numpy(), 2)
    needed = lengths.copy()
    np.maximum.at(needed, text, end)
    return start, end, texts.str.pad_end(pl.Series(needed), _END)


def _sorts(points: Array) -> Array:
    """What sort of character each is."""
    used = np.flatnonzero(np.bincount(points))
    character = pl.col("character")
    sort = pl.coalesce(
        *(pl.when(character.str.contains(pattern)).then(n) for n, pattern in _PATTERNS.items()),
        _SIGN,
    )
    table = np.zeros(used[-1] + 1, np.int8)
    table[used] = pl.DataFrame({"character": list(map(chr, used))}).select(sort).to_series()
    return table[points]
