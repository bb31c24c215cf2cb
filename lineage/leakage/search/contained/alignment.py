"""The span of a text that is nearest to a row, for many pairs at once.

rapidfuzz aligns two whole texts, or a part of each, but not all of one with a part of the other.
This is Myers' bit-vector algorithm (J. ACM 46(3), 1999), with a numpy lane for each pair.
That is slow for a long row, so rapidfuzz pins its middle, and only its ends are aligned here.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein

from lineage.leakage.arrays import Array, ranges
from lineage.leakage.search.comparing.distances import is_below
from lineage.leakage.search.contained.letters import code_points
from lineage.leakage.search.contained.records import Records

_WORDS_AT_ONCE = 4096
_LONG_ROW = 1024
# Shorter runs are shared by chance, and so may this share of the longer ones be, at either end.
_SHORTEST_RUN, _STRAY_SHARE = 10, 0.05
_ONE, _TOP = np.uint64(1), np.uint64(63)


def spans_in(
    windows: pl.DataFrame, needles: Records, hosts: Records, threshold: float
) -> pl.DataFrame:
    """The windows that have a span near to their needle, narrowed to it, with its `edits`."""
    wanted, shift = needles.lines["needle"][windows["needle"]], windows["start"].to_numpy()
    texts = hosts.lines["document"][windows["host"]].str.slice(
        windows["start"], windows["end"] - windows["start"]
    )
    lengths = wanted.str.len_chars().to_numpy()
    # A span may be longer than its needle by as many characters as it has edits.
    most = lengths * threshold / max(1 - threshold, 0.01) + 1
    edits, starts, ends = nearest_spans(wanted.to_list(), texts.to_list(), most).T
    spans = windows.with_columns(edits=edits, start=starts + shift, end=ends + shift)
    return spans.filter(is_below(threshold, edits, np.maximum(lengths, ends - starts))).unique()


def nearest_spans(rows: Sequence[str], texts: Sequence[str], most: Array) -> Array:
    """A line of (edits, start, end) for each pair: the fewest edits that turn the row into a span
    of the text, and that span. The span is left empty where they are more than `most`."""
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    starts = np.fromiter(map(str.find, texts, rows), np.int64, len(rows))
    spans = np.column_stack([np.zeros_like(starts), starts, starts + lengths])
    sizes = np.ceil(np.log2((lengths + 63) // 64)).astype(np.int64)
    for size in np.unique(sizes[starts < 0]):
        alike = np.flatnonzero((sizes == size) & (starts < 0))
        lanes = max(1, _WORDS_AT_ONCE >> size)
        for batch in np.split(alike, range(lanes, len(alike), lanes)):
            pairs = [rows[n] for n in batch], [texts[n] for n in batch]
            align = _pinned if 64 << size > _LONG_ROW else _aligned
            spans[batch] = align(*pairs, most[batch])
    return spans


def _aligned(rows: list[str], texts: list[str], most: Array) -> Array:
    by_end = _edits_by_end(rows, texts, anywhere=True)
    edits, first = by_end.min(axis=0), by_end.argmin(axis=0)
    # Of equally near spans the longer has the smaller distance, which divides by its length.
    ends = ((by_end > edits) & (np.arange(len(by_end))[:, None] > first)).argmax(axis=0) - 1
    starts = ends.copy()
    if len(near := np.flatnonzero(edits <= most)):
        backwards = [texts[n][max(0, ends[n] - len(rows[n]) - edits[n]) : ends[n]] for n in near]
        starts[near] -= _reaches([rows[n][::-1] for n in near], [t[::-1] for t in backwards])
    return np.column_stack([edits, starts, ends])


def _pinned(rows: list[str], texts: list[str], most: Array) -> Array:
    """As `_aligned`, among the spans that keep the long runs which row and text share in order."""
    pins = np.array(list(map(_pins, rows, texts)))
    heads, befores, tails, afters = [], [], [], []
    for row, text, (first, at, last, to) in zip(rows, texts, pins.tolist(), strict=True):
        heads.append(row[:first][::-1])
        befores.append(text[max(0, at - 2 * first) : at][::-1])
        tails.append(row[last:])
        afters.append(text[to : to + 2 * (len(row) - last)])
    starts, ends = pins[:, 1] - _reaches(heads, befores), pins[:, 3] + _reaches(tails, afters)
    spans = map(str.__getitem__, texts, map(slice, starts, ends))
    edits = [Levenshtein.distance(*pair, score_hint=64) for pair in zip(rows, spans, strict=True)]
    return np.column_stack([edits, np.where(edits <= most, starts, ends), ends])


def _pins(row: str, text: str) -> tuple[int, int, int, int]:
    """The places in both after an early character that they share, and before a late one."""
    runs = Levenshtein.editops(row, text).as_matching_blocks()
    here, there, sizes = np.array([(run.a, run.b, run.size) for run in runs]).T
    if not sizes.any():
        return 1, 0, len(row) - 1, 0
    sizes[sizes < min(_SHORTEST_RUN, sizes.max())] = 0
    here, there = ranges(here, sizes), ranges(there, sizes)
    early = int(len(here) * _STRAY_SHARE)
    return here[early] + 1, there[early] + 1, here[-early - 1], there[-early - 1]


def _reaches(rows: list[str], texts: list[str]) -> Array:
    """The length of the beginning of each text that is nearest to its row; the longest if tied."""
    by_length = _edits_by_end(rows, texts, anywhere=False)
    reaches: Array = len(by_length) - 1 - by_length[::-1].argmin(axis=0)
    return reaches


def _edits_by_end(rows: list[str], texts: list[str], anywhere: bool) -> Array:
    """[end, pair]: the edits from the row to the nearest span that has this end and begins at 0, or
    `anywhere`. Past a text's end, as on the last line for every pair, they are out of reach."""
    lanes = np.arange(len(rows))
    lengths, widths = (np.fromiter(map(len, each), np.int64) for each in (rows, texts))
    words, columns = (int(lengths.max()) + 63) // 64, int(widths.max())
    matches, lookups = _match_table(rows, texts, lengths, widths, words)
    last = ((lengths - 1) // 64) * len(rows) + lanes

    # Each word of a row runs one column behind the word before, whose carry it needs.
    up = np.full((words, len(rows)), ~np.uint64(0))
    down, rise_in, fall_in = (np.zeros_like(up) for _ in range(3))
    rise_in[0] = not anywhere
    word = np.arange(words)[:, None]
    last_rises, last_falls = np.empty((2, columns + words, len(rows)), np.uint64)
    for step in range(columns + words):
        equal = matches.take(lookups[step : step + words][::-1] + word)
        vertical = equal | down
        equal |= fall_in
        level = (((equal & up) + up) ^ up) | equal
        rises, falls = down | ~(level | up), up & level
        last_rises[step], last_falls[step] = rises.take(last), falls.take(last)
        risen = rises << _ONE | rise_in
        up, down = falls << _ONE | fall_in | ~(vertical | risen), risen & vertical
        if words > 1:
            rise_in[1:], fall_in[1:] = rises[:-1] >> _TOP, falls[:-1] >> _TOP

    bit = _ONE << ((lengths - 1) % 64).astype(np.uint64)
    changes = ((last_rises & bit) > 0).view(np.int8) - ((last_falls & bit) > 0).view(np.int8)
    changes = np.take_along_axis(changes, np.arange(columns + 1)[:, None] + (lengths - 1) // 64, 0)
    edits: Array = np.vstack([lengths, changes], dtype=np.int32).cumsum(axis=0, dtype=np.int32)
    edits[np.arange(columns + 2)[:, None] > widths] = np.iinfo(np.int32).max
    return edits


def _match_table(
    rows: list[str], texts: list[str], lengths: Array, widths: Array, words: int
) -> tuple[Array, Array]:
    """For each pair and symbol, the words whose bits say where the row has that symbol; and for
    each column and pair, where in that table its character's words are. Symbol 0 is in no row."""
    lanes = np.arange(len(rows))
    of_rows, of_texts = code_points("".join(rows)), code_points("".join(texts))
    used = np.bincount(of_rows, minlength=int(of_texts.max(initial=0)) + 1) > 0
    symbols, count = used.cumsum() * used, int(used.sum()) + 1
    matches = np.zeros(len(rows) * count * words, np.uint64)
    places = ranges(np.zeros_like(lengths), lengths)
    cells = (np.repeat(lanes, lengths) * count + symbols[of_rows]) * words + places // 64
    np.add.at(matches, cells, _ONE << (places % 64).astype(np.uint64))
    lookups = np.zeros((int(widths.max()) + 2 * words, len(rows)), np.int64)
    columns, owners = ranges(np.full_like(widths, words - 1), widths), np.repeat(lanes, widths)
    lookups[columns, owners] = (owners * count + symbols[of_texts]) * words
    return matches, lookups
